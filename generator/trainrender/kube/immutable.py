"""Know which edits the API server refuses to objects other than JobSets."""

from collections.abc import Callable, Mapping
from typing import Any

from trainrender.documents import Document, Object, dig
from trainrender.findings import FieldPath
from trainrender.kube import quantity
from trainrender.kube.normalize import normalize_leniently
from trainrender.kube.schema import ref

_Rule = Callable[[FieldPath, Object, Object], bool]  # of the changed field's path, and the old and the new object


def is_refused_edit(document: Document, path: FieldPath, old: Object, new: Object) -> bool:
    """Tell whether the server refuses to change this field of an object like the document. In doubt it doesn't."""
    rule = _RULES.get((document.group, document.kind))
    return bool(rule and rule(path, old, new))


def as_stored(document: Document) -> Object:
    """Return an object's data in the server's spelling, as far as a respelling would look like a refused edit."""
    spec_type = _SPEC_TYPES.get((document.group, document.kind))
    spec = spec_type and normalize_leniently(document.data.get("spec"), ref(spec_type))
    return document.data | {"spec": spec} if spec else document.data


def _fixed(*fields: str, **defaults: object) -> _Rule:
    """Make the rule that these dotted fields never change. One with a default may be left out or spelt out."""

    def rule(path: FieldPath, old: Object, new: Object) -> bool:
        within = (steps for steps in (tuple(field.split(".")) for field in fields) if path[: len(steps)] == steps)
        return any(_value(old, steps, defaults) != _value(new, steps, defaults) for steps in within)

    return rule


def _value(data: Object, steps: tuple[str, ...], defaults: Mapping[str, object]) -> Any:
    value = dig(data, *steps)
    return defaults.get(steps[-1]) if value in (None, {}, []) else value


_CONTENT = _fixed("data", "binaryData", "stringData", "immutable")
_SECRET_TYPE = _fixed("type", type="Opaque")
_CLAIM = _fixed(
    "spec.accessModes",
    "spec.selector",
    "spec.volumeMode",
    "spec.dataSource",
    "spec.dataSourceRef",
    "spec.resources.limits",
    volumeMode="Filesystem",
)
_JOB = _fixed(
    "spec.selector",
    "spec.completionMode",
    "spec.podFailurePolicy",
    "spec.backoffLimitPerIndex",
    "spec.managedBy",
    "spec.successPolicy",
    completionMode="NonIndexed",
)
_SCHEDULING = (
    ("metadata", "labels"),
    ("metadata", "annotations"),
    ("spec", "nodeSelector"),
    ("spec", "affinity"),
    ("spec", "tolerations"),
    ("spec", "schedulingGates"),
)
_FIXED_IN_A_TRAINJOB = ("trainer", "initializer", "runtimeRef.name", "managedBy", "activeDeadlineSeconds")
_MUTABLE_IN_A_POD = ("activeDeadlineSeconds", "tolerations", "terminationGracePeriodSeconds", "schedulingGates")


def _config_map(path: FieldPath, old: Object, new: Object) -> bool:
    return old.get("immutable") is True and _CONTENT(path, old, new)


def _secret(path: FieldPath, old: Object, new: Object) -> bool:
    return _config_map(path, old, new) or _SECRET_TYPE(path, old, new)


def _claim(path: FieldPath, old: Object, new: Object) -> bool:
    """Apply the rules for a bound claim, which may grow. What it leaves open, the cluster may have filled in alike."""
    if path[:3] == ("spec", "resources", "requests"):
        return _size(new) < _size(old)
    if path[:2] in (("spec", "storageClassName"), ("spec", "volumeName")):
        return dig(old, *path[:2]) is not None
    return _CLAIM(path, old, new)


def _size(claim: Object) -> int:
    try:
        return quantity.parse(dig(claim, "spec", "resources", "requests", "storage") or 0).nanos
    except (ValueError, TypeError):
        return 0


def _job(path: FieldPath, old: Object, new: Object) -> bool:
    if path[:2] == ("spec", "template"):
        return not (dig(old, "spec", "suspend") and path[2:4] in _SCHEDULING)
    if path[:2] == ("spec", "completions"):
        spec = new["spec"]
        is_resized = spec.get("completionMode") == "Indexed" and spec.get("completions") == spec.get("parallelism")
        return not is_resized and _completions(old) != _completions(new)
    return _JOB(path, old, new)


def _completions(job: Object) -> object:
    return dig(job, "spec", "completions") or (1 if dig(job, "spec", "parallelism") is None else None)


def _pod(path: FieldPath, old: Object, new: Object) -> bool:
    return path[0] == "spec" and len(path) > 1 and path[1] not in _MUTABLE_IN_A_POD and path[3:] != ("image",)


_RBAC, _DEVICES = "rbac.authorization.k8s.io", "resource.k8s.io"
_RULES: Mapping[tuple[str, str], _Rule] = {
    ("", "ConfigMap"): _config_map,
    ("", "Secret"): _secret,
    ("", "PersistentVolumeClaim"): _claim,
    ("", "Pod"): _pod,
    ("batch", "Job"): _job,
    ("trainer.kubeflow.org", "TrainJob"): _fixed(*(f"spec.{field}" for field in _FIXED_IN_A_TRAINJOB)),
    (_DEVICES, "ResourceClaim"): _fixed("spec"),
    (_DEVICES, "ResourceClaimTemplate"): _fixed("spec"),
    **{("apps", kind): _fixed("spec.selector") for kind in ("Deployment", "DaemonSet", "StatefulSet")},
    **{(_RBAC, kind): _fixed("roleRef") for kind in ("RoleBinding", "ClusterRoleBinding")},
    ("scheduling.k8s.io", "PriorityClass"): _fixed(
        "value", "preemptionPolicy", preemptionPolicy="PreemptLowerPriority"
    ),
    ("storage.k8s.io", "StorageClass"): _fixed(
        "provisioner",
        "parameters",
        "reclaimPolicy",
        "volumeBindingMode",
        reclaimPolicy="Delete",
        volumeBindingMode="Immediate",
    ),
}
_SPEC_TYPES = {
    ("", "PersistentVolumeClaim"): "PersistentVolumeClaimSpec",
    ("", "Pod"): "PodSpec",
    ("batch", "Job"): "JobSpec",
}
