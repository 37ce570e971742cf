"""Find where a JobSet names other objects."""

from collections.abc import Iterator
from typing import NamedTuple

from trainrender.documents import Document, Object
from trainrender.findings import FieldPath

_GROUPS = {
    "ConfigMap": "",
    "Secret": "",
    "ServiceAccount": "",
    "PersistentVolumeClaim": "",
    "ResourceClaim": "resource.k8s.io",
    "ResourceClaimTemplate": "resource.k8s.io",
    "PriorityClass": "scheduling.k8s.io",
}
CLUSTER_SCOPED = ("PriorityClass",)  # an object of any other of these kinds is found only in the JobSet's namespace
# Each key is a field and its parent, lists aside. Where a JobSet has that pair, it holds a name of this kind.
_KINDS = {
    ("configMap", "name"): "ConfigMap",
    ("configMapRef", "name"): "ConfigMap",
    ("configMapKeyRef", "name"): "ConfigMap",
    ("secret", "name"): "Secret",
    ("secret", "secretName"): "Secret",
    ("secretRef", "name"): "Secret",
    ("secretKeyRef", "name"): "Secret",
    ("imagePullSecrets", "name"): "Secret",
    ("nodePublishSecretRef", "name"): "Secret",
    ("azureFile", "secretName"): "Secret",
    ("spec", "serviceAccountName"): "ServiceAccount",
    ("spec", "serviceAccount"): "ServiceAccount",
    ("spec", "priorityClassName"): "PriorityClass",
    ("persistentVolumeClaim", "claimName"): "PersistentVolumeClaim",
    ("resourceClaims", "resourceClaimName"): "ResourceClaim",
    ("resourceClaims", "resourceClaimTemplateName"): "ResourceClaimTemplate",
}
_TYPED = (("dataSource", "name"), ("dataSourceRef", "name"))  # these have the kind beside the name


class Reference(NamedTuple):
    """A Reference is a field of a JobSet that holds the name of another object."""

    kind: str
    name: str
    path: FieldPath


def is_referable(document: Document) -> bool:
    """Tell whether a JobSet can name an object of this kind."""
    return _GROUPS.get(document.kind) == document.group


def find_references(jobset: Object) -> Iterator[Reference]:
    """Yield every reference of a valid JobSet."""
    return _references(jobset["spec"], "spec", ("spec",))


def _references(value: object, parent: str, path: FieldPath) -> Iterator[Reference]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _references(item, parent, (*path, index))
    elif isinstance(value, dict):
        for field, item in value.items():
            if isinstance(item, dict | list):
                yield from _references(item, field, (*path, field))
            elif kind := _kind(parent, field, value):
                yield Reference(kind, str(item), (*path, field))


def _kind(parent: str, field: str, mapping: Object) -> str | None:
    if (parent, field) in _TYPED and "namespace" not in mapping:
        return mapping.get("kind")
    return _KINDS.get((parent, field))
