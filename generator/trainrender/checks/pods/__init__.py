"""Go through a JobSet's pods and claims for values that can't work, whatever the rest of the job says."""

from collections.abc import Iterator

from trainrender.checks.pods.amounts import amount_fault, resource_faults
from trainrender.checks.pods.images import image_fault
from trainrender.checks.pods.unsplit import unsplit_fault
from trainrender.documents import Object, dig
from trainrender.findings import Fault, FieldPath
from trainrender.frameworks.steps.containers import AWAIT_WORKERS
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD

_HANDLERS = (
    ("livenessProbe",),
    ("readinessProbe",),
    ("startupProbe",),
    ("lifecycle", "postStart"),
    ("lifecycle", "preStop"),
)
_HANDLER_FIELDS = frozenset(path[0] for path in _HANDLERS)


def check(plan: Plan) -> None:
    """Warn of each such image, command, resource name and amount, unless its field is refused already."""
    for fault in _faults(plan):
        if fault.path not in plan.refused_fields:
            plan.add_jobset_finding(*fault)


def _faults(plan: Plan) -> Iterator[Fault]:
    for index, job in enumerate(plan.jobs):
        for fault in _pod_faults(job.pod):
            yield _under(("spec", "replicatedJobs", index, *POD), fault)
    for outer, policy in enumerate(plan.spec.get("volumeClaimPolicies", ())):
        for inner, claim in enumerate(policy.get("templates", ())):
            for fault in _claim_faults(claim):
                yield _under(("spec", "volumeClaimPolicies", outer, "templates", inner), fault)


def _pod_faults(pod: Object) -> Iterator[Fault]:
    for field in ("initContainers", "containers"):
        for index, container in enumerate(pod.get(field, ())):
            if container["name"] != AWAIT_WORKERS:  # it is ours, and has only copies of the main container's values
                for fault in _container_faults(container):
                    yield _under((field, index), fault)
    if "resources" in pod:
        yield from resource_faults(pod["resources"])
    for index, volume in enumerate(pod.get("volumes", ())):
        for fault in _volume_faults(volume):
            yield _under(("volumes", index), fault)


def _container_faults(container: Object) -> Iterator[Fault]:
    if fault := image_fault(container.get("image", "")):
        yield _under(("image",), fault)
    if "resources" in container:
        yield from resource_faults(container["resources"])
    if container.get("command") and (fault := unsplit_fault(container)):
        yield fault
    if not _HANDLER_FIELDS.isdisjoint(container):
        for path in _HANDLERS:
            if dig(container, *path, "exec", "command") and (fault := unsplit_fault(dig(container, *path, "exec"))):
                yield _under((*path, "exec"), fault)


def _volume_faults(volume: Object) -> Iterator[Fault]:
    if "emptyDir" in volume and (fault := amount_fault("limits", "storage", volume["emptyDir"].get("sizeLimit", "0"))):
        yield _under(("emptyDir", "sizeLimit"), fault)
    if "image" in volume and (fault := image_fault(volume["image"].get("reference", ""))):
        yield _under(("image", "reference"), fault)
    if "ephemeral" in volume:
        for fault in _claim_faults(volume["ephemeral"].get("volumeClaimTemplate", {})):
            yield _under(("ephemeral", "volumeClaimTemplate"), fault)


def _claim_faults(claim: Object) -> Iterator[Fault]:
    for fault in resource_faults(dig(claim, "spec", "resources") or {}):
        yield _under(("spec",), fault)


def _under(path: FieldPath, fault: Fault) -> Fault:
    return fault._replace(path=(*path, *fault.path))
