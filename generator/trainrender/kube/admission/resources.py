"""Apply the API server's rules for requests and limits."""

from collections.abc import Collection
from functools import lru_cache

from trainrender.documents import Object
from trainrender.findings import FieldPath
from trainrender.findings.wording import nearest, shown
from trainrender.kube import names
from trainrender.kube.admission.faults import Faults
from trainrender.kube.quantity import ONE, parse
from trainrender.kube.resources import is_extended, pod_requests

_STANDARD = ("cpu", "memory", "ephemeral-storage")
_HUGE_PAGES = "hugepages-"


def check_resources(resources: Object, path: FieldPath, claims: Collection[str], faults: Faults) -> None:
    """Check a container's resources. The claims are those of its pod."""
    limits, requests = resources.get("limits", {}), resources.get("requests", {})
    for side, amounts in (("limits", limits), ("requests", requests)):
        for name, amount in amounts.items():
            if problem := _problem(name, amount):
                faults.add(problem[0], (*path, side, name), *problem[1:])
            elif name.startswith(_HUGE_PAGES) and not {"cpu", "memory"} & {*limits, *requests}:
                faults.add("missing-field", (*path, side, name), "huge pages need a request or limit of cpu or memory")
    for name, request in requests.items():
        if (limit := limits.get(name)) == request:
            continue
        at, rival = (*path, "requests", name), (*path, "limits", name)
        if (is_extended(name) or name.startswith(_HUGE_PAGES)) and (
            limit is None or parse(limit)[0] != parse(request)[0]
        ):
            message = f"the request for {name} is {request}, and it needs an equal limit, not {limit or 'none'}"
            faults.add("conflicting-fields", at, message, "set both to the same amount", rival)
        elif limit is not None and parse(request).nanos > parse(limit).nanos:
            message = f"the request for {name} ({request}) is above its limit ({limit})"
            faults.add("conflicting-fields", at, message, "raise the limit or lower the request", rival)
    for index, claim in enumerate(resources.get("claims", ())):
        faults.check_reference(
            "entry in the pod's resourceClaims named", claim["name"], claims, path, "claims", index, "name"
        )


def check_pod_resources(pod: Object, path: FieldPath, faults: Faults) -> None:
    """Check the resources and the overhead of a pod as a whole."""
    for name, amount in pod.get("overhead", {}).items():
        if problem := _problem(name, amount):
            faults.add(problem[0], (*path, "overhead", name), *problem[1:])
    own, at = pod.get("resources", {}), (*path, "resources")
    check_resources(own, at, (), faults)
    summed = pod_requests({**pod, "resources": {}, "overhead": {}})
    for side in ("requests", "limits"):
        for name, amount in own.get(side, {}).items():
            if not name.startswith(_HUGE_PAGES):
                faults.check_enum(name, ("cpu", "memory"), at, side, name)
            limits = (container.get("resources", {}).get("limits", {}).get(name, 0) for container in pod["containers"])
            needed = [summed.get(name, parse(0)), *(map(parse, limits) if side == "limits" else ())]
            if parse(amount).nanos < max(needed).nanos:
                faults.add(
                    "conflicting-fields", (*at, side, name), f"{amount} is less than its containers' {max(needed)}"
                )


@lru_cache(maxsize=1024)
def _problem(name: str, amount: str) -> tuple[str, str, str] | None:
    nanos = parse(amount).nanos
    if problem := names.qualified_name(name):
        return "invalid-name", problem, ""
    if name.startswith("requests.") or ("/" not in name and name not in _STANDARD and not name.startswith(_HUGE_PAGES)):
        meant = "nvidia.com/gpu" if "gpu" in name.lower() else nearest(name, _STANDARD, 0.6)
        fix = f"did you mean {meant}?" if meant else "a device's name starts with its vendor's domain"
        return "invalid-name", f"{shown(name)} is not a resource that a container can ask for", fix
    if nanos < 0:
        return "invalid-value", f"{amount} is negative", ""
    if is_extended(name) and nanos % ONE:
        return "invalid-value", f"{name} comes in whole numbers, not {amount}", ""
    if name.startswith(_HUGE_PAGES) and not _is_whole_pages(nanos, name.removeprefix(_HUGE_PAGES)):
        return "invalid-value", f"{amount} is not a whole number of {name}", ""
    return None


def _is_whole_pages(nanos: int, page_size: str) -> bool:
    try:
        return nanos % parse(page_size).nanos == 0
    except (ValueError, ZeroDivisionError):
        return False
