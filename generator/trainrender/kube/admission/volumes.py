"""Apply the API server's rules for volumes and claims."""

from trainrender.documents import Object
from trainrender.findings import FieldPath
from trainrender.findings.wording import shown
from trainrender.kube import names
from trainrender.kube.admission.env import VOLUME_FIELDS, check_downward
from trainrender.kube.admission.faults import Faults
from trainrender.kube.quantity import parse

_NEEDED = {
    "secret": ("secretName",),
    "configMap": ("name",),
    "persistentVolumeClaim": ("claimName",),
    "hostPath": ("path",),
    "nfs": ("server", "path"),
    "csi": ("driver",),
    "image": ("reference",),
    "ephemeral": ("volumeClaimTemplate",),
}
_PROJECTIONS = ("secret", "configMap", "downwardAPI", "serviceAccountToken", "clusterTrustBundle", "podCertificate")


def check_volume(volume: Object, path: FieldPath, faults: Faults) -> None:
    """Check one volume of a pod."""
    faults.check_name(names.dns_label(volume["name"]), path, "name")
    kinds = [kind for kind, source in volume.items() if isinstance(source, dict)]
    if len(kinds) > 1:
        message = f"the volume {volume['name']} has two sources, {kinds[0]} and {kinds[1]}"
        faults.add(
            "conflicting-fields", path, message, "keep one; a patch merges with the runtime's volume of that name"
        )
    for kind in kinds:
        _check_source(kind, volume[kind], (*path, kind), faults)


def check_claim(claim: Object, path: FieldPath, faults: Faults) -> None:
    """Check the template of a PersistentVolumeClaim."""
    spec, at = claim.get("spec", {}), (*path, "spec")
    faults.check_metadata(claim.get("metadata", {}), (*path, "metadata"))
    faults.require(spec, at, "accessModes")
    if "ReadWriteOncePod" in spec.get("accessModes", ()) and len(set(spec["accessModes"])) > 1:
        faults.add("conflicting-fields", (*at, "accessModes"), "ReadWriteOncePod can't be used with other modes")
    if parse(spec.get("resources", {}).get("requests", {}).get("storage", 0)).nanos <= 0:
        faults.add("missing-field", (*at, "resources", "requests", "storage"), "a claim must ask for some storage")
    if spec.get("storageClassName"):
        faults.check_name(names.dns_subdomain(spec["storageClassName"]), at, "storageClassName")
    faults.check_selector(spec.get("selector", {}), (*at, "selector"))


def _check_source(kind: str, source: Object, path: FieldPath, faults: Faults) -> None:
    faults.require(source, path, *_NEEDED.get(kind, ()))
    if kind in ("secret", "configMap", "downwardAPI"):
        _check_files(kind, source, path, faults)
    elif kind == "projected":
        _check_projected(source, path, faults)
    elif kind == "hostPath" and ".." in source["path"].split("/"):
        faults.add("invalid-value", (*path, "path"), f"{shown(source['path'])} must not contain '..'")
    elif kind == "nfs" and source["path"] and not source["path"].startswith("/"):
        faults.add("invalid-value", (*path, "path"), f"{shown(source['path'])} must be an absolute path")
    elif kind == "emptyDir" and parse(source.get("sizeLimit", 0)).nanos < 0:
        faults.add("invalid-value", (*path, "sizeLimit"), f"{source['sizeLimit']} is negative")
    elif kind == "csi" and source["driver"]:
        faults.check_name(names.dns_subdomain(source["driver"].lower(), longest=63), path, "driver")
        if "nodePublishSecretRef" in source:
            faults.check_name(
                names.dns_subdomain(source["nodePublishSecretRef"].get("name", "")),
                path,
                "nodePublishSecretRef",
                "name",
            )
    elif kind == "ephemeral" and "volumeClaimTemplate" in source:
        check_claim(source["volumeClaimTemplate"], (*path, "volumeClaimTemplate"), faults)


def _check_files(kind: str, source: Object, path: FieldPath, faults: Faults) -> None:
    _check_mode(source, "defaultMode", path, faults)
    for index, item in enumerate(source.get("items", ())):
        at = (*path, "items", index)
        _check_mode(item, "mode", at, faults)
        _check_file_path(item, at, faults)
        if kind == "downwardAPI":
            faults.check_one_of(item, ("fieldRef", "resourceFieldRef"), at)
            check_downward(item, at, VOLUME_FIELDS, faults)
            if "resourceFieldRef" in item:
                faults.require(item["resourceFieldRef"], (*at, "resourceFieldRef"), "containerName")
        else:
            faults.require(item, at, "key")


def _check_file_path(item: Object, path: FieldPath, faults: Faults) -> None:
    faults.require(item, path, "path")
    reserved = f"{shown(item['path'])} must not start with '..'" if item["path"].startswith("..") else ""
    faults.check_name(names.relative_path(item["path"]) or reserved, path, "path")


def _check_mode(holder: Object, field: str, path: FieldPath, faults: Faults) -> None:
    if not 0 <= (mode := holder.get(field, 0)) <= 0o777:
        fix = f"did you mean 0{mode}?" if 0 < mode <= 777 else ""
        faults.add("invalid-value", (*path, field), f"{mode} is not a file mode between 0 and 0777", fix)


def _check_projected(projected: Object, path: FieldPath, faults: Faults) -> None:
    _check_mode(projected, "defaultMode", path, faults)
    files: list[tuple[object, FieldPath]] = []
    for index, entry in enumerate(projected.get("sources", ())):
        if len(entry) > 1:
            faults.check_one_of(entry, _PROJECTIONS, (*path, "sources", index))
        for kind in filter(entry.__contains__, _PROJECTIONS[:4]):
            source, at = entry[kind], (*path, "sources", index, kind)
            if kind == "serviceAccountToken":
                _check_file_path(source, at, faults)
                faults.check_range(source, at, "expirationSeconds", least=600, most=2**32)
                continue
            if kind != "downwardAPI":
                faults.require(source, at, "name")
            _check_files(kind, source, at, faults)
            files += (
                (item["path"], (*at, "items", position, "path"))
                for position, item in enumerate(source.get("items", ()))
            )
    faults.check_unique("path", files)
