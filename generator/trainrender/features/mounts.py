"""Mount the volumes of `trainrender/mounts` in the nodes and an MPI launcher."""

import re
from collections.abc import Collection, Sequence
from itertools import count

from trainrender.documents import Document, Object
from trainrender.features.as_patch import read_annotation, receiving_jobs
from trainrender.findings import FieldPath
from trainrender.kube.schema import BOOLEAN, STRING, Schema, definitions, record
from trainrender.plan.features import MOUNTS, Feature
from trainrender.plan.patching import nodes_and_launcher, patch_pod
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob
from trainrender.plan.tracing import Overlay
from trainrender.yamlio.embedded import value_of

_CLAIM = "persistentVolumeClaim"
_OF_THE_MOUNT = {"readOnly": BOOLEAN, "subPath": STRING}
_MOST_MOUNTS = 128  # as in a runtime patch


def default(plan: Plan, feature: Feature) -> None:
    """Mount the runtime's volumes, except at the paths that the job has its own say on."""
    own = value_of(plan.source.annotation(MOUNTS))
    taken = {path.rstrip("/") for path in own} if isinstance(own, dict) else set()
    _mount_all(plan, plan.runtime, feature, nodes_and_launcher(plan), taken)


def patch(plan: Plan, feature: Feature) -> None:
    """Mount the job's volumes."""
    if jobs := receiving_jobs(plan, feature):
        _mount_all(plan, plan.source, feature, jobs, ())


def _mount_all(
    plan: Plan, holder: Document | None, feature: Feature, jobs: Sequence[ReplicatedJob], taken: Collection[str]
) -> None:
    author, mounts = read_annotation(plan, holder, MOUNTS, _schema(holder))
    for folder, wanted in sorted((mounts or {}).items()):
        path, entry = (*feature.path, folder), {_CLAIM: {"claimName": wanted}} if isinstance(wanted, str) else wanted
        source = {field: value for field, value in entry.items() if field not in _OF_THE_MOUNT}
        if not folder.startswith("/"):
            plan.add_finding(author, "invalid-value", path, "must be an absolute path", "write it like `/data: CLAIM`")
        elif len(source) != 1:
            message, fix = (
                f"must have one volume source, not {len(source)}",
                "write a claim's name, or one like `emptyDir: {}`",
            )
            plan.add_finding(author, "invalid-value", path, message, fix)
        elif folder.rstrip("/") not in taken:
            mount = {"mountPath": folder} | {field: entry[field] for field in _OF_THE_MOUNT if entry.get(field)}
            for job in jobs:
                _mount(plan, job, source, mount, author, path)


def _mount(plan: Plan, job: ReplicatedJob, source: Object, mount: Object, author: Document, path: FieldPath) -> None:
    name = _volume_name(job, source, mount["mountPath"])
    container = {"name": job.main_name, "volumeMounts": [{"name": name, **mount}]}
    if patch_pod(plan, job, {"volumes": [{"name": name, **source}], "containers": [container]}, author, path):
        targets = (("volumes", name), ("containers", job.main_name, "volumeMounts", name))
        plan.overlays += [Overlay(author, path, job.target(*POD, *target)) for target in targets]


def _volume_name(job: ReplicatedJob, source: Object, folder: str) -> str:
    """Name a volume after its path. A claim keeps the volume that it has, as a pod with two for one never starts."""
    volumes = {volume["name"]: volume for volume in job.pod.get("volumes", ())}
    if same := next(
        (name for name, each in volumes.items() if _CLAIM in source and each.get(_CLAIM) == source[_CLAIM]), None
    ):
        return str(same)
    stem = "-".join(("mount", *re.findall("[a-z0-9]+", folder.lower())))[:56].rstrip("-")
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in volumes)


def _schema(holder: Document | None) -> Schema:
    """Describe the holder's mounts. Each is held to the form that it was written in, so that a fault is named well."""
    sources = {field: schema for field, schema in definitions()["Volume"]["properties"].items() if field != "name"}
    volume, written = record(**sources, **_OF_THE_MOUNT), value_of(holder.annotation(MOUNTS)) if holder else None
    forms = (
        {path: volume if isinstance(each, dict) else STRING for path, each in written.items()}
        if isinstance(written, dict)
        else {}
    )
    return {"type": "object", "properties": forms, "additionalProperties": False, "maxProperties": _MOST_MOUNTS}
