"""Mount memory at /dev/shm. A container has only 64 MB there, which breaks NCCL and data loaders."""

from trainrender.documents import dig
from trainrender.findings.wording import shown
from trainrender.kube import quantity
from trainrender.kube.merge import index_of, upsert
from trainrender.plan.features import SHARED_MEMORY, Feature
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, SHM, ReplicatedJob
from trainrender.plan.tracing import Overlay

_VOLUME = "trainrender-shm"
_DEFAULT_BYTES = 64 * 10**6


def apply(plan: Plan, feature: Feature) -> None:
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
        memory = {"medium": "Memory", "sizeLimit": quantity.canonical(size)}
        upsert(job.pod, "volumes", [{"name": _VOLUME, "emptyDir": memory}])
        upsert(job.main, "volumeMounts", [{"name": _VOLUME, "mountPath": SHM}])
        plan.overlays.append(Overlay(document, path, job.target(*POD, "volumes", _VOLUME, "emptyDir", "sizeLimit")))


def check(plan: Plan, feature: Feature) -> None:
    """Warn if a patch template has taken the mount away, or has put less memory there than the annotation asks for."""
    document, path, size = feature
    if (wanted := _bytes(size)) < _DEFAULT_BYTES:
        return  # `apply` has said why
    for job in _receiving_jobs(plan):
        mounted = {each["name"] for each in job.shm_mounts}
        volumes = (volume for volume in job.pod.get("volumes", ()) if volume["name"] in mounted)
        limits = [_bytes(dig(volume, "emptyDir", "sizeLimit") or "0") for volume in volumes]
        if not mounted or any(0 < limit < wanted for limit in limits):
            message = f"has no effect, as a patch template leaves less than that in {SHM}"
            fix = f"let the template skip the jobs that have {SHARED_MEMORY}, or remove it"
            plan.add_finding(document, "field-unused", path, message, fix)
            return


def _bytes(size: str) -> int:
    """Read a size, or return 0 if it is none."""
    try:
        return quantity.parse(size).ceiling
    except ValueError:
        return 0


def _receiving_jobs(plan: Plan) -> list[ReplicatedJob]:
    return [job for job in plan.nodes or plan.training_jobs if job.main]


def _unmount(job: ReplicatedJob) -> None:
    """Remove the main container's own mount of the folder, and its volume unless another container uses that."""
    for old in (each for each in job.shm_mounts if each["mountPath"].rstrip("/") == SHM):
        job.main["volumeMounts"].remove(old)
        is_used = any(index_of(each.get("volumeMounts"), "name", old["name"]) is not None for each in job.containers)
        if not is_used and (index := index_of(job.pod.get("volumes"), "name", old["name"])) is not None:
            del job.pod["volumes"][index]
