"""Read the groups that Kueue's topology annotations make of a JobSet's jobs, and mend those that our layout broke."""

from trainrender.findings import FieldPath
from trainrender.kube.admission.faults import Faults
from trainrender.kube.admission.topology import GROUP, check_topology
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob


def dissolve_lone_groups(plan: Plan) -> None:
    """Take a job out of its group if it is the only one left there, which Kueue would refuse."""
    for members in () if annotation_faults(plan) else pod_set_groups(plan):
        if len(members) == 1 and _is_left_alone(plan, members[0]):
            del members[0].pod_metadata("annotations")[GROUP]


def annotation_faults(plan: Plan) -> Faults:
    """Return what Kueue refuses in the topology annotations of any one job."""
    faults = Faults()
    for job in plan.jobs:
        check_topology(job.pod_metadata("annotations"), annotation_path(plan, job), faults)
    return faults


def pod_set_groups(plan: Plan) -> list[list[ReplicatedJob]]:
    """Return the members of each group."""
    groups: dict[str, list[ReplicatedJob]] = {}
    for job in plan.jobs:
        if GROUP in job.pod_metadata("annotations"):
            groups.setdefault(job.pod_metadata("annotations")[GROUP], []).append(job)
    return list(groups.values())


def _is_left_alone(plan: Plan, job: ReplicatedJob) -> bool:
    """Tell whether the job has no partner to share a group with, rather than one that the user forgot."""
    is_only_part = job.name != job.origin and not plan.job(job.origin)
    return is_only_part or all(other in (job, None) for other in (*plan.nodes, plan.job("launcher")))


def annotation_path(plan: Plan, job: ReplicatedJob, *key: str) -> FieldPath:
    """Return the path in the JobSet of the pods' annotations, or of one of them."""
    return plan.path(job, "template", "spec", "template", "metadata", "annotations", *key)
