"""Apply the API server's rules for environment variables, and for the downward API."""

import re

from trainrender.documents import Object
from trainrender.findings import FieldPath
from trainrender.kube import names
from trainrender.kube.admission.faults import Faults
from trainrender.kube.env import COMPLETION_INDEX

_SOURCES = ("fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef")
_METADATA = ("metadata.name", "metadata.namespace", "metadata.uid")
_ADDRESSES = ("status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs")
_ENV_FIELDS = (*_METADATA, "spec.nodeName", "spec.serviceAccountName", *_ADDRESSES)
VOLUME_FIELDS = (*_METADATA, "metadata.labels", "metadata.annotations")
_RESOURCES = tuple(
    f"{side}.{name}" for side in ("limits", "requests") for name in ("cpu", "memory", "ephemeral-storage")
)
_BYTE_DIVISORS = ("1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei")


def check_env(container: Object, path: FieldPath, faults: Faults) -> None:
    """Check a container's env and envFrom."""
    for index, entry in enumerate(container.get("env", ())):
        if problem := names.env_name(entry["name"]):
            faults.check_name(problem, path, "env", index, "name")
        if "valueFrom" in entry:
            _check_value_from(entry, (*path, "env", index), faults)
    for index, source in enumerate(container.get("envFrom", ())):
        at = (*path, "envFrom", index)
        faults.check_one_of(source, ("configMapRef", "secretRef"), at)
        if source.get("prefix"):
            faults.check_name(names.env_name(source["prefix"]), at, "prefix")
        for field in filter(source.__contains__, ("configMapRef", "secretRef")):
            faults.check_name(names.dns_subdomain(source[field].get("name", "")), at, field, "name")


def check_downward(source: Object, path: FieldPath, fields: tuple[str, ...], faults: Faults) -> None:
    """Check a fieldRef, which may name one of these fields, or a resourceFieldRef."""
    if (field := source.get("fieldRef")) and field != {"fieldPath": COMPLETION_INDEX}:
        faults.check_enum(field.get("apiVersion") or "v1", ("v1",), path, "fieldRef", "apiVersion")
        if match := re.fullmatch(r"metadata\.(labels|annotations)\['(.*)'\]", field["fieldPath"]):
            key = match[2] if match[1] == "labels" else match[2].lower()
            faults.check_name(names.qualified_name(key), path, "fieldRef", "fieldPath")
        else:
            faults.check_enum(field["fieldPath"], fields, path, "fieldRef", "fieldPath")
    if selector := source.get("resourceFieldRef"):
        resource = selector["resource"]
        if not resource.startswith(("limits.hugepages-", "requests.hugepages-")):
            faults.check_enum(resource, _RESOURCES, path, "resourceFieldRef", "resource")
        divisors = ("1m", "1") if resource.endswith(".cpu") else _BYTE_DIVISORS
        faults.check_enum(selector.get("divisor", "1"), divisors, path, "resourceFieldRef", "divisor")


def _check_value_from(entry: Object, path: FieldPath, faults: Faults) -> None:
    source, at = entry["valueFrom"], (*path, "valueFrom")
    if entry.get("value"):
        faults.add("conflicting-fields", path, f"{entry['name']} has both value and valueFrom", "keep one of them")
    if len(source) != 1:
        faults.check_one_of(source, _SOURCES, at)
    check_downward(source, at, _ENV_FIELDS, faults)
    for field in ("configMapKeyRef", "secretKeyRef"):
        if field in source:
            faults.check_name(names.dns_subdomain(source[field].get("name", "")), at, field, "name")
            faults.check_name(names.data_key(source[field]["key"]), at, field, "key")
