"""Read how the chosen jobs are doing, with at most five calls of kubectl for each namespace."""

from collections.abc import Sequence
from typing import NamedTuple

from trainrender.cluster.diagnosis import diagnose
from trainrender.cluster.diagnosis.states import NOT_APPLIED
from trainrender.cluster.folder import Folder, FolderJob
from trainrender.cluster.kubectl import Kubectl, Resource
from trainrender.cluster.live import JOBSET_NAME, Live, gather, name_of
from trainrender.cluster.outdated import is_outdated
from trainrender.findings import Finding


class JobStatus(NamedTuple):
    """A JobStatus is how one job of the folder is doing."""

    job: FolderJob
    state: str  # one of diagnosis/states.py
    reason: str  # may hold the cluster's own words, so print it through `printable`
    restarts: int
    outdated: bool
    live: Live | None  # None if it is not applied


class Survey(NamedTuple):
    """A Survey is one look at the cluster."""

    jobs: Sequence[JobStatus]
    notes: Sequence[Finding]  # on what could not be read


def survey(kubectl: Kubectl, folder: Folder, chosen: Sequence[FolderJob]) -> Survey:
    """Look at the chosen jobs of the folder. Raises ClusterError."""
    lives = {}
    for namespace in {job.namespace for job in chosen}:
        objects = kubectl.get(Resource.JOBSETS, namespace)
        objects += kubectl.get(Resource.JOBS, namespace, labels=JOBSET_NAME)
        objects += kubectl.get(Resource.PODS, namespace, labels=JOBSET_NAME)
        lives |= {(namespace, name_of(live.jobset)): live for live in gather(objects)}
    statuses = []
    for job in chosen:
        if live := lives.get((job.namespace, job.jobset.name)):
            statuses.append(JobStatus(job, *diagnose(live), is_outdated(job.jobset, live.jobset), live))
        else:
            statuses.append(JobStatus(job, NOT_APPLIED, "the cluster has no such JobSet", 0, False, None))
    return Survey(statuses, [])
