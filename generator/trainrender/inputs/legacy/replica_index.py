"""Find a pod's index within its role, which the operator put in the label replica-index and in the pod's name."""

from typing import NamedTuple

from trainrender.documents import dig
from trainrender.inputs.legacy.pod_reads import field_refs
from trainrender.inputs.legacy.roles import LABELS
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

LABEL = f"{LABELS}replica-index"
FIELD_PATH = f"metadata.labels['{LABEL}']"
POD_INDEX = "batch.kubernetes.io/job-completion-index"
JOB_INDEX = "jobset.sigs.k8s.io/job-index"
_GLOBAL_INDEX = "jobset.sigs.k8s.io/job-global-index"


class Index(NamedTuple):
    """An Index says where the pods of one role find their number."""

    annotation: str | None  # the one that holds it, if any does
    advice: str


def in_name(plan: Plan, jobs: list[ReplicatedJob]) -> Index:
    """Return the index that ended the operator's names for the pods of these jobs, which are those of one role."""
    if len(jobs) == 1:
        annotation = JOB_INDEX if jobs[0].replicas > 1 else POD_INDEX
        return Index(annotation, f"use the annotation {annotation}")
    # The role's first pod is a job of its own, so the others count from 0 again.
    if jobs[0] is not plan.jobs[0]:
        return Index(None, "use the variable RANK minus 1")
    if jobs[1].pods == 1:
        return Index(_GLOBAL_INDEX, f"use the annotation {_GLOBAL_INDEX}")
    return Index(None, f"use the sum of the annotations {_GLOBAL_INDEX} and {POD_INDEX}")


def in_label(plan: Plan, jobs: list[ReplicatedJob]) -> Index:
    """Return the index in the operator's label. mpi-operator counts a launcher that is a worker as 0."""
    if jobs[0].origin == "worker" and plan.source.data["spec"].get("runLauncherAsWorker"):
        return Index(None, f"use the annotation {POD_INDEX} plus 1")
    return in_name(plan, jobs)


def map_field_refs(plan: Plan, jobs: list[ReplicatedJob]) -> bool:
    """Point each fieldRef to the label at the annotation with the same value. Return False if none has it.

    A pod that sets the label itself is left as it is.
    """
    first = jobs[0]
    if first.origin == "launcher" and first not in plan.nodes:
        return True  # it had no such label under the operator either
    if dig(first.spec, "template", "metadata", "labels", LABEL) is not None:
        return True
    annotation = in_label(plan, jobs).annotation
    if not annotation:
        return False
    for reference in (reference for job in jobs for reference in field_refs(job.pod)):
        if reference.get("fieldPath") == FIELD_PATH:
            reference["fieldPath"] = f"metadata.annotations['{annotation}']"
    return True
