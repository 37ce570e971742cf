"""Apply a TrainJob's dataset and model initializers."""

import re

from trainrender.documents import Object
from trainrender.findings import FieldPath
from trainrender.kube.env import variable
from trainrender.kube.merge import index_of, upsert
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ROLE_LABEL, ReplicatedJob
from trainrender.plan.tracing import Overlay


def apply_initializers(plan: Plan, initializers: Object) -> None:
    """Give each initializer's container its storage URI, variables and Secret."""
    for part in ("dataset", "model"):
        if part not in initializers:
            continue
        settings, name, path = initializers[part], f"{part}-initializer", ("spec", "initializer", part)
        _check_uri(plan, settings, (*path, "storageUri"))
        job = plan.job(name)
        if not job or index_of(job.pod["containers"], "name", name) is None:
            message = f"the runtime has no job {name} with a container of that name"
            plan.add_job_finding("unknown-reference", path, message, "use a runtime that has one, or remove this")
        elif not plan.with_role(name):
            fix = f"label the runtime's job {ROLE_LABEL}: {name}"
            plan.add_job_finding("field-unused", path, "has no effect, as no job is labelled as this initializer", fix)
        for job in plan.with_role(name):
            _configure(plan, job, name, settings, path)


def _check_uri(plan: Plan, settings: Object, path: FieldPath) -> None:
    uri = settings.get("storageUri")
    if not uri:
        return
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*://.+", uri):
        # It is not quoted, as it may hold a credential.
        plan.add_job_finding("invalid-value", path, "has no scheme", "start it with one, such as hf:// or s3://")
    elif uri.lower().startswith("cache://"):
        plan.add_job_finding(
            "not-supported", path, "cache:// needs a live TrainJob", "read the data from hf:// or s3://"
        )
    if index_of(settings.get("env"), "name", "STORAGE_URI") is not None:
        plan.add_job_finding(
            "storage-uri-shadowed", path, "has no effect, as STORAGE_URI in env wins", "remove one of the two"
        )


def _configure(plan: Plan, job: ReplicatedJob, name: str, settings: Object, path: FieldPath) -> None:
    if not (container := job.container(name)):
        return
    target = job.target(*POD, "containers", name)
    if "storageUri" in settings:
        upsert(container, "env", [variable("STORAGE_URI", settings["storageUri"])])
        plan.overlays.append(Overlay(plan.source, (*path, "storageUri"), (*target, "env", "STORAGE_URI", "value")))
    upsert(container, "env", settings.get("env", []))
    plan.overlays.append(Overlay(plan.source, (*path, "env"), (*target, "env")))
    if "secretRef" in settings:
        sources = container.setdefault("envFrom", [])
        plan.overlays.append(Overlay(plan.source, path, (*target, "envFrom", len(sources))))
        sources.append({"secretRef": dict(settings["secretRef"])})
    if index_of(container.get("volumeMounts"), "name", "initializer") is None:
        message = f"Trainer would refuse this: {name} mounts no volume named initializer, so its download may be lost"
        plan.add_jobset_finding("initializer-mount", plan.container_path(job, container, "volumeMounts"), message)
