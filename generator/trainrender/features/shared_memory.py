"""Mount memory at /dev/shm. A container has only 64 MB there, which breaks NCCL and data loaders."""

from trainrender.documents import dig
from trainrender.findings.wording import shown
from trainrender.kube import quantity
from trainrender.kube.merge import index_of, upsert
from trainrender.plan.features import SHARED_MEMORY, Feature
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

_FOLDER = "/dev/shm"
_VOLUME = "trainrender-shm"
_DEFAULT_BYTES = 64 * 10**6


def mount(plan: Plan, feature: Feature) -> None:
    """Give each training container that much, in place of whatever it mounts there."""
    document, path, size = feature
    if _bytes(size) < _DEFAULT_BYTES:
        message = f"must be a size of at least the default 64M, not {shown(size)}"
        plan.add_finding(document, "invalid-value", path, message, "write it like 16Gi")
        return
    if not (jobs := _receiving_jobs(plan)):
        plan.add_finding(document, "field-unused", path, "has no effect, as the job has no training container")
    for job in jobs:
        _unmount(job)
        upsert(
            job.pod,
            "volumes",
            [{"name": _VOLUME, "emptyDir": {"medium": "Memory", "sizeLimit": quantity.canonical(size)}}],
        )
        upsert(job.main, "volumeMounts", [{"name": _VOLUME, "mountPath": _FOLDER}])


def warn_if_replaced(plan: Plan, feature: Feature) -> None:
    """Warn if a patch template has taken the mount away, or has put less memory there than the annotation asks for."""
    document, path, size = feature
    if (wanted := _bytes(size)) < _DEFAULT_BYTES:
        return  # `mount` has said why
    for job in _receiving_jobs(plan):
        mounted = {each["name"] for each in _mounts(job)}
        volumes = (volume for volume in job.pod.get("volumes", ()) if volume["name"] in mounted)
        limits = [_bytes(dig(volume, "emptyDir", "sizeLimit") or "0") for volume in volumes]
        if not mounted or any(0 < limit < wanted for limit in limits):
            message = f"has no effect, as a patch template leaves less than that in {_FOLDER}"
            fix = f"let the template skip the jobs that have {SHARED_MEMORY}, or remove it"
            plan.add_finding(document, "field-unused", path, message, fix)
            return


def note_if_missing(plan: Plan) -> None:
    """Add a note if a container with several GPUs has only the default. One note serves all of a runtime's jobs."""
    author = plan.runtime or plan.source
    if plan.log.times("shared-memory", author):
        return
    for job in plan.nodes:
        if job.pod.get("hostIPC") or _mounts(job):
            continue
        devices = job.devices
        # One process on other accelerators, as JAX has on a TPU host, has no NCCL and nobody to share with.
        is_shared = devices.units > 1 if devices.has_gpu else devices.processes > 1 and plan.procs_per_node > 1
        if is_shared and plan.log.count("shared-memory", author) == 1:
            what, user = ("GPUs", "NCCL") if devices.has_gpu else ("accelerators", "their processes")
            message = (
                f"has several {what} in a pod with only 64 MB in {_FOLDER}, too little for {user} and data loaders"
            )
            plan.add_job_finding("shared-memory", (), message, f"annotate it or its runtime {SHARED_MEMORY}: 16Gi")


def _bytes(size: str) -> int:
    """Read a size, or return 0 if it is none."""
    try:
        return quantity.parse(size).ceiling
    except ValueError:
        return 0


def _receiving_jobs(plan: Plan) -> list[ReplicatedJob]:
    return [job for job in plan.nodes or plan.training_jobs if job.main]


def _mounts(job: ReplicatedJob) -> list[dict[str, str]]:
    return [each for each in job.main.get("volumeMounts", ()) if each["mountPath"].rstrip("/") in (_FOLDER, "/dev")]


def _unmount(job: ReplicatedJob) -> None:
    """Remove the main container's own mount of the folder, and its volume unless another container uses that."""
    for old in (each for each in _mounts(job) if each["mountPath"].rstrip("/") == _FOLDER):
        job.main["volumeMounts"].remove(old)
        is_used = any(index_of(each.get("volumeMounts"), "name", old["name"]) is not None for each in job.containers)
        if not is_used and (index := index_of(job.pod.get("volumes"), "name", old["name"])) is not None:
            del job.pod["volumes"][index]
