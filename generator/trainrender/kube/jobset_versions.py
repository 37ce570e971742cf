"""Say which JobSet version first has each field and value. A test holds this table against the CRDs."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from trainrender.documents import Object
from trainrender.findings import FieldPath
from trainrender.options import JOBSET_VERSIONS

_JOB = "replicatedJobs.*.template.spec"
_POD = f"{_JOB}.template.spec"
_CERTIFICATE = f"{_POD}.volumes.*.projected.sources.*.podCertificate"


class Addition(NamedTuple):
    """An Addition is something that JobSet has taken only since some version."""

    version: str
    places: tuple[str, ...]  # under spec, with * for each item of a list
    kind: str = "field"  # or a `value` there, a `list` of several entries, or an `omission` of the last field


def _in_containers(field: str) -> tuple[str, ...]:
    return tuple(f"{_POD}.{kind}.*.{field}" for kind in ("initContainers", "containers", "ephemeralContainers"))


# Each goes by the name of its field, or by its value.
ADDITIONS = {
    "groupName": Addition("0.9", ("replicatedJobs.*.groupName",)),
    "dependsOn": Addition("0.9", ("replicatedJobs.*.dependsOn",), "list"),
    "stopSignal": Addition("0.9", _in_containers("lifecycle.stopSignal")),
    "onJobFailureMessagePatterns": Addition("0.10", ("failurePolicy.rules.*.onJobFailureMessagePatterns",)),
    "fileKeyRef": Addition("0.10", _in_containers("env.*.valueFrom.fileKeyRef")),
    "restartPolicyRules": Addition("0.10", _in_containers("restartPolicyRules")),
    "hostnameOverride": Addition("0.10", (f"{_POD}.hostnameOverride",)),
    "podCertificate": Addition("0.10", (_CERTIFICATE,)),
    "volumeClaimPolicies": Addition("0.11", ("volumeClaimPolicies",)),
    "InPlaceRestart": Addition("0.11", ("failurePolicy.restartStrategy",), "value"),
    "userAnnotations": Addition("0.11", (f"{_CERTIFICATE}.userAnnotations",)),
    "status": Addition("0.11", (f"{_JOB}.podFailurePolicy.rules.*.onPodConditions.*.status",), "omission"),
    "RestartJob": Addition("0.12", ("failurePolicy.rules.*.action",), "value"),
    "RestartJobAndIgnoreMaxRestarts": Addition("0.12", ("failurePolicy.rules.*.action",), "value"),
    "schedulingGroup": Addition("0.12", (f"{_POD}.schedulingGroup",)),
}


def has(version: str, field: str) -> bool:
    """Tell whether this version has one of the ADDITIONS. Raises KeyError for another name, which may be a slip."""
    return JOBSET_VERSIONS.index(version) >= JOBSET_VERSIONS.index(ADDITIONS[field].version)


def lacking(version: str, spec: Object) -> Iterator[tuple[str, FieldPath]]:
    """Yield the name and the path of each addition that a JobSet's spec uses, and that this version lacks."""
    for name, addition in ADDITIONS.items():
        for place in () if has(version, name) else addition.places:
            *steps, field = place.split(".")
            for path, holder in _holders(spec, steps):
                if _uses(holder.get(field), name, addition.kind):
                    yield name, (*path, field)


def _holders(spec: Object, steps: list[str]) -> list[tuple[FieldPath, Any]]:
    found: list[tuple[FieldPath, Any]] = [(("spec",), spec)]
    for step in steps:
        if step == "*":
            found = [((*path, index), item) for path, items in found for index, item in enumerate(items)]
        else:
            found = [((*path, step), holder[step]) for path, holder in found if step in holder]
    return found


def _uses(value: Any, name: str, kind: str) -> bool:
    if value is None:
        return kind == "omission"
    return kind == "field" or (kind == "value" and value == name) or (kind == "list" and len(value) > 1)
