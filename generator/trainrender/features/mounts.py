"""Mount the volumes of `trainrender/mounts` in the nodes and an MPI launcher."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count

from trainrender.documents import Document, Object, dig
from trainrender.features.as_patch import read_annotation, receiving_jobs, written_mapping
from trainrender.findings import Fault, FieldPath
from trainrender.findings.wording import shown
from trainrender.kube import names
from trainrender.kube.schema import BOOLEAN, STRING, Schema, definitions, record
from trainrender.plan.features import MOUNTS, Feature
from trainrender.plan.patching import nodes_and_launcher, patch_pod
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob
from trainrender.plan.tracing import Overlay

_CLAIM = "persistentVolumeClaim"
_OF_THE_MOUNT = {"readOnly": BOOLEAN, "subPath": STRING}
_MOST_MOUNTS = 128  # as in a runtime patch
_EXAMPLE = "/data: CLAIM"


def default(plan: Plan, feature: Feature) -> None:
    """Mount the runtime's volumes, except at the paths that the job has its own say on."""
    _mount_all(plan, plan.runtime, feature, nodes_and_launcher(plan), taken=_folders_of(plan.source))


def patch(plan: Plan, feature: Feature) -> None:
    """Mount the job's volumes."""
    if jobs := receiving_jobs(plan, feature):
        _mount_all(plan, plan.source, feature, jobs, taken=())


def _folders_of(holder: Document | None) -> set[str]:
    return {folder.rstrip("/") for folder in written_mapping(holder, MOUNTS)}


def _mount_all(
    plan: Plan, holder: Document | None, feature: Feature, jobs: Sequence[ReplicatedJob], taken: Collection[str]
) -> None:
    written = written_mapping(holder, MOUNTS)
    author, mounts = read_annotation(plan, holder, MOUNTS, _schema(written), _EXAMPLE)
    droppable = _folders_of(plan.runtime) if holder is plan.source else set()
    for folder in (each for each in written if written[each] is None and each.rstrip("/") not in droppable):
        message = "names no volume, and the runtime's annotation has none there to drop"
        plan.add_finding(author, "field-unused", (*feature.path, folder), message, f"write it like `{_EXAMPLE}`")
    for folder, wanted in sorted(mounts.items()):
        path = (*feature.path, folder)
        entry = {_CLAIM: {"claimName": wanted}} if isinstance(wanted, str) else wanted
        source = {field: value for field, value in entry.items() if field not in _OF_THE_MOUNT}
        mount = {"mountPath": folder} | {field: entry[field] for field in _OF_THE_MOUNT if entry.get(field)}
        if fault := next(_faults(path, folder, source, mounts), None):
            plan.add_finding(author, fault.code, fault.path, fault.message, fault.fix)
        elif folder.rstrip("/") not in taken:
            for job in jobs:
                _mount(plan, job, source, mount, author, path)


def _faults(path: FieldPath, folder: str, source: Object, folders: Collection[str]) -> Iterator[Fault]:
    if not folder.startswith("/"):
        yield Fault("invalid-value", path, "must be an absolute path", f"write it like `{_EXAMPLE}`")
    if folder.endswith("/") and folder.rstrip("/") in folders:
        yield Fault("duplicate-entry", path, "is listed twice", "remove one")
    if len(source) != 1:
        fix = "write a claim's name, or one like `emptyDir: {}`"
        yield Fault("invalid-value", path, f"must have one volume source, not {len(source)}", fix)
    if (claim := dig(source, _CLAIM, "claimName")) and names.dns_subdomain(claim):
        fix = f"use lower-case letters, digits and '-'; readOnly and subPath go beside {_CLAIM}: {{claimName: NAME}}"
        yield Fault("invalid-name", path, f"no claim can be named {shown(claim)}", fix)


def _mount(plan: Plan, job: ReplicatedJob, source: Object, mount: Object, author: Document, path: FieldPath) -> None:
    name = _volume_name(job, source, mount["mountPath"])
    container = {"name": job.main_name, "volumeMounts": [{"name": name, **mount}]}
    if patch_pod(plan, job, {"volumes": [{"name": name, **source}], "containers": [container]}, author, path):
        targets = (("volumes", name), ("containers", job.main_name, "volumeMounts", name))
        plan.overlays += [Overlay(author, path, job.target(*POD, *target)) for target in targets]


def _volume_name(job: ReplicatedJob, source: Object, folder: str) -> str:
    """Name a volume after its path. A claim keeps the volume that it has, as a pod with two for one never starts."""
    volumes: dict[str, Object] = {volume["name"]: volume for volume in job.pod.get("volumes", ())}
    for name, volume in volumes.items():
        if _CLAIM in source and volume.get(_CLAIM) == source[_CLAIM]:
            return name
    stem = "-".join(("mount", *re.findall("[a-z0-9]+", folder.lower())))[:56].rstrip("-")
    candidates = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in candidates if name not in volumes)


def _schema(written: Object) -> Schema:
    """Describe these mounts. Each is held to the form that it was written in, so that a fault is named well."""
    sources = {field: schema for field, schema in definitions()["Volume"]["properties"].items() if field != "name"}
    volume = record(**sources, **_OF_THE_MOUNT)
    forms = {folder: volume if isinstance(each, dict) else STRING for folder, each in written.items()}
    return {"type": "object", "properties": forms, "additionalProperties": False, "maxProperties": _MOST_MOUNTS}
