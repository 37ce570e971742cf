"""Find requests and limits with a misspelt name, or with a size that lacks its unit."""

from functools import lru_cache

from trainrender.documents import Object
from trainrender.findings import Fault
from trainrender.kube.quantity import ONE, parse
from trainrender.kube.resources import WELL_KNOWN, is_extended

# crun starts a container in this much. Docker wants 6Mi, and CRI-O with runc 12Mi.
_LEAST_MEMORY = 500 * 1024
_LEAST_LIMITS = {"memory": _LEAST_MEMORY, "ephemeral-storage": 1024, "storage": 1024}


def resource_faults(resources: Object) -> tuple[Fault, ...]:
    """Return the faults in the `resources` of a container, a pod or a claim."""
    return _resource_faults(tuple(resources.get("limits", {}).items()), tuple(resources.get("requests", {}).items()))


@lru_cache(maxsize=256)
def _resource_faults(limits: tuple[tuple[str, str], ...], requests: tuple[tuple[str, str], ...]) -> tuple[Fault, ...]:
    return tuple(
        fault._replace(path=("resources", side, name))
        for side, amounts in (("limits", limits), ("requests", requests))
        for name, amount in amounts
        if (fault := amount_fault(side, name, amount) or _name_fault(name, amount))
    )


def amount_fault(side: str, name: str, amount: str) -> Fault | None:
    """Return the fault of a size in millibytes, or of a limit that nothing fits in.

    The suffix alone tells nothing, as Kubernetes spells 1.1Gi in millibytes too. A small request does no harm.
    """
    if name not in _LEAST_LIMITS or not 0 < (size := parse(amount)).nanos < _LEAST_MEMORY * ONE:
        return None
    if size.nanos % ONE:
        message = f"{amount} is {size.nanos / ONE:g} bytes, as m stands for a thousandth"
        fix = f"did you mean {amount[:-1]}Mi?" if amount.endswith("m") else "use a unit such as Mi or Gi"
    elif side == "limits" and size.ceiling < _LEAST_LIMITS[name]:
        purpose = "start a container" if name == "memory" else "hold the pod's files"
        message = f"a limit of {size.ceiling:,} bytes is too small to {purpose}"
        fix = f"did you mean {amount}Mi or {amount}Gi?" if amount.isdigit() else "use a unit such as Mi or Gi"
    else:
        return None
    return Fault("amount-too-small", (), message, fix)


def _name_fault(name: str, amount: str) -> Fault | None:
    if name in WELL_KNOWN or not is_extended(name) or not parse(amount).nanos:
        return None
    from trainrender.checks.pods.misspellings import meant_resource  # most jobs have only well-known names

    if not (meant := meant_resource(name)):
        return None
    message = f"{name} is nearly a well-known resource, and the pod waits for ever if no node has it"
    return Fault("misspelt-resource", (), message, f"did you mean {meant}?")
