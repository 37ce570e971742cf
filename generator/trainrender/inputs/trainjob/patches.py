"""Apply a TrainJob's runtimePatches."""

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath
from trainrender.findings.wording import did_you_mean, shown
from trainrender.kube import names
from trainrender.plan.patching import patch_job
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD
from trainrender.plan.tracing import Overlay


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
    if patch_job(plan, job, patch, plan.source, (*path, *POD)):
        plan.overlays.append(Overlay(plan.source, path, job.target()))
