"""Apply a TrainJob's runtimePatches."""

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath
from trainrender.findings.wording import did_you_mean, shown
from trainrender.kube import names
from trainrender.kube.merge import merge
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import INITIALIZERS, MAIN_CONTAINER, POD, ReplicatedJob
from trainrender.plan.tracing import Overlay

_ENV_FIELDS = {
    MAIN_CONTAINER: "spec.trainer.env",
    **{name: f"spec.initializer.{name.partition('-')[0]}.env" for name in INITIALIZERS},
}


def apply_patches(plan: Plan, patches: list[Object]) -> None:
    """Merge each patch into the plan, in order."""
    for index, patch in enumerate(patches):
        path = ("spec", "runtimePatches", index)
        if problem := names.domain_path(patch["manager"]):
            plan.add_job_finding("patch-manager", (*path, "manager"), f"Trainer would refuse this: {problem}")
        template, source = (
            dig(patch, "trainingRuntimeSpec", "template") or {},
            (*path, "trainingRuntimeSpec", "template"),
        )
        plan.merge_metadata(plan.source, (*source, "metadata"))
        for position, job_patch in enumerate(dig(template, "spec", "replicatedJobs") or ()):
            _patch_job(plan, job_patch, (*source, "spec", "replicatedJobs", position))


def _patch_job(plan: Plan, patch: Object, path: FieldPath) -> None:
    if not (job := plan.job(patch["name"])):
        fix = did_you_mean(patch["name"], (job.name for job in plan.jobs))
        plan.add_job_finding(
            "unknown-reference", (*path, "name"), f"the runtime has no job {shown(patch['name'])}", fix
        )
        return
    pod = dig(patch, *POD) or {}
    if not _containers_exist(plan, job, pod, (*path, *POD)):
        return
    if "tolerations" in pod and (
        lost := [old for old in job.pod.get("tolerations", ()) if old not in pod["tolerations"]]
    ):
        keys = ", ".join(toleration.get("key", "every taint") for toleration in lost)
        message = f"replaces the whole list, so the job {job.name} no longer tolerates {keys}"
        plan.add_job_finding("tolerations-replaced", (*path, *POD, "tolerations"), message, "repeat the ones to keep")
    merge(job.data, patch)
    if job.pod.get("serviceAccountName") == "":
        del job.pod["serviceAccountName"]
    plan.overlays.append(Overlay(plan.source, path, job.target()))


def _containers_exist(plan: Plan, job: ReplicatedJob, pod: Object, path: FieldPath) -> bool:
    exist = True
    for field, noun in (("containers", "container"), ("initContainers", "init container")):
        known = [container["name"] for container in job.pod.get(field, ())]
        for index, container in enumerate(pod.get(field, ())):
            name = container["name"]
            if name not in known:
                exist, message = False, f"the runtime's job {job.name} has no {noun} {shown(name)}"
                plan.add_job_finding(
                    "unknown-reference", (*path, field, index, "name"), message, did_you_mean(name, known)
                )
            elif field == "containers" and name in _ENV_FIELDS and "env" in container:
                message = f"a patch may not set env on the container {name}"
                plan.add_job_finding("reserved-env", (*path, field, index, "env"), message, f"use {_ENV_FIELDS[name]}")
    return exist
