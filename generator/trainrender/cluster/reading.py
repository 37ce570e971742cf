"""Read a namespace's JobSets and what belongs to them, with at most five calls of kubectl."""

from typing import NamedTuple

from trainrender.cluster.kubectl import Cause, ClusterError, Kubectl, Resource
from trainrender.cluster.live import JOBSET_NAME, Live, gather
from trainrender.documents import SOURCE, dig
from trainrender.findings import Finding, finding
from trainrender.kube.kueue import is_queued

# These are most of a namespace's events, and explain nothing.
_ROUTINE = ("Scheduled", "SuccessfulCreate", "SuccessfulDelete", "Pulling", "Pulled", "Created", "Started", "Killing")


class Reading(NamedTuple):
    """A Reading is what one namespace holds."""

    lives: list[Live]
    notes: list[Finding]  # on what could not be read


def read_namespace(kubectl: Kubectl, namespace: str) -> Reading:
    """Read the namespace. Raises ClusterError, unless only events or Workloads are out of reach."""
    jobsets = kubectl.get(Resource.JOBSETS, namespace)
    if not jobsets:
        return Reading([], [])
    objects = [*jobsets, *kubectl.get(Resource.JOBS, namespace, labels=JOBSET_NAME)]
    objects += kubectl.get(Resource.PODS, namespace, labels=JOBSET_NAME)
    place, gaps, sees_workloads = jobsets[0]["metadata"]["namespace"], [], True
    try:
        objects += kubectl.get(Resource.EVENTS, namespace, fields=",".join(f"reason!={each}" for each in _ROUTINE))
    except ClusterError as error:
        if error.cause is not Cause.FORBIDDEN:
            raise
        gaps.append(f"you may not read events in {place}, so refused pods and missing volumes go unexplained")
    try:
        objects += kubectl.get(Resource.WORKLOADS, namespace)
    except ClusterError as error:
        ours = [each for each in jobsets if dig(each, "metadata", "annotations", SOURCE)]
        if error.cause is Cause.FORBIDDEN:
            sees_workloads = False
            gaps.append(f"you may not read Kueue's Workloads in {place}, so queued jobs go unexplained")
        elif error.cause is not Cause.NO_CRD:
            raise
        elif any(is_queued(each) for each in ours):  # otherwise the answer is none the poorer
            gaps.append("the cluster has no Kueue, so no queue holds or explains the jobs that name one")
    return Reading(gather(objects, sees_workloads=sees_workloads), [finding("partly-read", gap) for gap in gaps])
