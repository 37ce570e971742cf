"""Check that Kueue's topology annotations still say what the user meant, now that the jobs are laid out.

Kueue places each replicated job on its own, unless two of them form a group. The user wrote the annotations for the
jobs of the source, and we may since have split one of those into parts, or left one out.
"""

from trainrender.documents import dig
from trainrender.features.tpu.sub_slices import required_levels
from trainrender.kube.admission.faults import Faults
from trainrender.kube.admission.topology import GROUP, PREFERRED, REQUIRED, SLICE_LEVEL, SLICE_SIZE, slice_sizes
from trainrender.kube.kueue import is_queued
from trainrender.kube.tpu import chips_of_pod
from trainrender.outputs.pod_set_groups import annotation_faults, annotation_path, pod_set_groups
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob


def check(plan: Plan) -> None:
    """Report what Kueue would refuse or would place apart.

    A job that names no queue may be running in a cluster without Kueue, so it gets no error.
    """
    if not (faults := annotation_faults(plan)):
        origins: dict[str, list[ReplicatedJob]] = {}
        for job in plan.jobs:
            origins.setdefault(job.origin, []).append(job)
        for members in pod_set_groups(plan):
            _check_group(plan, members, faults)
        for parts in origins.values():
            _check_slices(plan, parts, faults)
            _check_together(plan, parts, faults)
        for job in plan.jobs if is_queued(plan.jobset) else ():
            _check_sub_slices(plan, job, faults)
    for fault in faults:
        plan.add_jobset_finding(*(fault if is_queued(plan.jobset) else fault._replace(code="kueue-topology")))


def _check_group(plan: Plan, members: list[ReplicatedJob], faults: Faults) -> None:
    path = annotation_path(plan, members[0], GROUP)
    if not _can_be_grouped(members):
        message = (
            "Kueue takes only a group of two jobs that ask for the same topology, one of them with a single pod, "
            f"and this one has {_listed(members)}"
        )
        if len({job.origin for job in members}) < len(members):
            faults.add("kueue-topology", path, message, f"remove it, and {_pin(members)}")
        else:
            faults.add("invalid-value", path, message, "make it such a pair, or remove this annotation")


def _check_slices(plan: Plan, parts: list[ReplicatedJob], faults: Faults) -> None:
    for job in parts:
        for key, size in slice_sizes(job.pod_metadata("annotations")).items():
            if size <= job.pods:
                continue
            if len(parts) == 1:
                message = f"Kueue refuses a slice of {size} pods, as the job {job.name} has only {job.pods}"
                faults.add("invalid-value", annotation_path(plan, job, key), message)
            else:
                message = f"Kueue refuses a slice of {size} pods, as {job.origin} is split into {_listed(parts)}"
                fix = f"remove the slice annotations, and ask for one domain with {REQUIRED} and {GROUP}"
                faults.add("kueue-topology", annotation_path(plan, job, key), message, fix)
            return


def _check_together(plan: Plan, parts: list[ReplicatedJob], faults: Faults) -> None:
    """Warn if the parts of a job that asks for one domain may each get their own."""
    asking = next((job for job in parts if _request(job)), None)
    if len(parts) == 1 or not asking or all(GROUP in job.pod_metadata("annotations") for job in parts):
        return
    key, level = _request(asking)
    domains = {dig(job.pod, "nodeSelector", level) for job in parts}
    if len(domains) > 1 or None in domains:
        message = f"{asking.origin} is split into {_listed(parts)}, which Kueue may place in different domains"
        fix = f"add the annotation {GROUP}: {asking.origin} beside it" if _can_be_grouped(parts) else _pin(parts)
        faults.add("kueue-topology", annotation_path(plan, asking, key), message, fix)


def _check_sub_slices(plan: Plan, job: ReplicatedJob, faults: Faults) -> None:
    """Warn if the pods that Kueue keeps in one TPU sub-slice are too many for it, or are not one whole slice."""
    levels, tpu = required_levels(job), plan.tpu if job is plan.main_job else None
    for level in levels:
        pods = job.pods if level.annotation == REQUIRED else slice_sizes(job.pod_metadata("annotations"))[SLICE_SIZE]
        chips = pods * chips_of_pod(job.pod)
        must_be_the_slice = level is levels[-1] and not level.is_partition
        if tpu and must_be_the_slice and (level.topology, pods) != (tpu.topology, job.count):
            message = f"puts {pods} pods in a sub-slice of {level.topology}, but a slice of {tpu} has {job.count} hosts"
            fix = f"set {SLICE_LEVEL}: cloud.google.com/gke-tpu-slice-{tpu.topology}-id and {SLICE_SIZE}: '{job.count}'"
        elif chips > level.chips:
            message = f"Kueue can't fit {pods} pods with {chips} chips into one sub-slice of {level.topology}"
            fix = f"name the level in {SLICE_LEVEL}, and give the hosts of one sub-slice in {SLICE_SIZE}"
        else:
            continue
        if level.annotation == REQUIRED:
            fix = f"remove it, and {fix}"
        faults.add("kueue-topology", annotation_path(plan, job, level.annotation), message, fix)


def _can_be_grouped(jobs: list[ReplicatedJob]) -> bool:
    is_pair = len(jobs) == 2 and _request(jobs[0]) == _request(jobs[1]) and any(job.pods == 1 for job in jobs)
    return is_pair and not any(size for job in jobs for size in slice_sizes(job.pod_metadata("annotations")).values())


def _pin(jobs: list[ReplicatedJob]) -> str:
    """Word the fix for jobs that no group can hold."""
    _, level = next(filter(None, map(_request, jobs)))
    return f"choose the domain yourself, with a nodeSelector on {level} for all of these pods"


def _request(job: ReplicatedJob) -> tuple[str, ...]:
    """Return the annotation that asks for one domain and the node label that it names, or nothing."""
    annotations = job.pod_metadata("annotations")
    return next(((key, annotations[key]) for key in (REQUIRED, PREFERRED) if key in annotations), ())


def _listed(jobs: list[ReplicatedJob]) -> str:
    return " and ".join(job.name for job in jobs)
