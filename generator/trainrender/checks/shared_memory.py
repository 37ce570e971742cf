"""Tell of a job that will probably run out of shared memory."""

from trainrender.plan.features import SHARED_MEMORY
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import SHM


def check(plan: Plan) -> None:
    """Add a note if a container with several GPUs has only the default. One note serves all of a runtime's jobs."""
    author = plan.runtime or plan.source
    if plan.log.times("shared-memory", author):
        return
    for job in plan.nodes:
        if job.pod.get("hostIPC") or job.shm_mounts:
            continue
        devices = job.devices
        # One process on other accelerators, as JAX has on a TPU host, has no NCCL and nobody to share with.
        is_shared = devices.units > 1 if devices.has_gpu else devices.processes > 1 and plan.procs_per_node > 1
        if is_shared and plan.log.count("shared-memory", author) == 1:
            what, user = ("GPUs", "NCCL") if devices.has_gpu else ("accelerators", "their processes")
            message = f"has several {what} in a pod with only 64 MB in {SHM}, too little for {user} and data loaders"
            plan.add_job_finding("shared-memory", (), message, f"annotate it or its runtime {SHARED_MEMORY}: 16Gi")
