"""Tell of a job that will probably run out of shared memory."""

from trainrender.documents import dig
from trainrender.kube.quantity import ONE, Quantity, parse
from trainrender.plan.features import SHARED_MEMORY
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, SHM, ReplicatedJob

_ADVISED = "16Gi"
_MEBIBYTE = 2**20 * ONE


def check(plan: Plan) -> None:
    """Look at the shared memory of each container that runs the user's program."""
    for job in plan.nodes if plan.runtime else plan.jobs:  # with a legacy kind's parameter servers
        if job.shm_mounts:
            _warn_above_limit(plan, job)
        elif job in plan.nodes and not (job.pod.get("hostIPC") or plan.feature(SHARED_MEMORY)):
            _note_default_size(plan, job)


def _warn_above_limit(plan: Plan, job: ReplicatedJob) -> None:
    limit, mounted = _memory_limit(job), {mount["name"] for mount in job.shm_mounts}
    for index, volume in enumerate(job.pod.get("volumes", ())):
        is_in_memory = volume["name"] in mounted and dig(volume, "emptyDir", "medium") == "Memory"
        if limit and is_in_memory and (size := parse(volume["emptyDir"].get("sizeLimit", 0))).nanos > limit.nanos:
            message = (
                f"{size} in {SHM} is above the memory limit of {limit} in {plan.written_name}, and counts towards it"
            )
            path = plan.path(job, *POD, "volumes", index, "emptyDir", "sizeLimit")
            plan.add_jobset_finding("shared-memory-limit", path, message, "lower it, or raise the limit")


def _note_default_size(plan: Plan, job: ReplicatedJob) -> None:
    """Add a note if a container with several GPUs has only the default. One note serves all of a runtime's jobs."""
    author = plan.runtime or plan.source
    if plan.log.times("shared-memory", author):
        return
    devices = job.devices
    # One process on other accelerators, as JAX has on a TPU host, has no NCCL and nobody to share with.
    has_several = devices.units > 1 if devices.has_gpu else min(devices.processes, plan.procs_per_node) > 1
    if has_several:
        plan.log.count("shared-memory", author)
        what, user = ("GPUs", "NCCL") if devices.has_gpu else ("accelerators", "their processes")
        message = f"has several {what} in a pod with only 64 MB in {SHM}, too little for {user} and data loaders"
        fix = f"annotate it or its runtime {SHARED_MEMORY}: {_advised_size(job)}"
        plan.add_job_finding("shared-memory", (), message, fix)


def _advised_size(job: ReplicatedJob) -> Quantity:
    """Return a size that leaves the program at least half of its memory."""
    size = parse(_ADVISED).nanos
    if limit := _memory_limit(job):
        size = min(size, max(limit.nanos // 2 // _MEBIBYTE, 64) * _MEBIBYTE)
    return Quantity(size, "binary")


def _memory_limit(job: ReplicatedJob) -> Quantity | None:
    """Return the limit of the container that trains, or else of its pod. One of zero is none."""
    limits = (parse(dig(holder, "resources", "limits", "memory") or 0) for holder in (job.main, job.pod))
    return next((limit for limit in limits if limit.nanos > 0), None)
