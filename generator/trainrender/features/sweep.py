"""Give a trial's values to its training containers. inputs/sweep has made the trials."""

from trainrender.documents import Trial
from trainrender.kube.env import variable
from trainrender.kube.merge import upsert
from trainrender.plan.features import Feature
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD
from trainrender.plan.tracing import Overlay

_SET_BY_KUBERNETES = ("JOB_COMPLETION_INDEX",)


def apply(plan: Plan, feature: Feature) -> None:
    """Set the variables, over any of the same name that the job or its runtime has."""
    if not isinstance(plan.written, Trial):
        return  # a sweep with no name is not expanded, and gets that error
    values = plan.written.values
    for name in (name for name in values if name in plan.reserved_env or name in _SET_BY_KUBERNETES):
        plan.add_job_finding(
            "reserved-env", feature.path, f"{name} is set for the job's launcher", "sweep another name"
        )
    if not (jobs := plan.script_jobs):
        plan.add_job_finding(
            "invalid-value", feature.path, "the job has no training container, so all trials would be alike"
        )
    for job in jobs:
        upsert(job.main, "env", [variable(name, value) for name, value in values.items()])
        env = job.target(*POD, "containers", job.main_name, "env")
        plan.overlays += [
            Overlay(plan.source, feature.path, (*env, name, field)) for name in values for field in ("name", "value")
        ]


def check(plan: Plan, feature: Feature) -> None:
    """Warn if a patch template has replaced a value, which leaves the trials alike."""
    values = plan.written.values if isinstance(plan.written, Trial) else {}
    for job in plan.script_jobs:
        final = job.variables
        for name in (name for name, value in values.items() if final.get(name) != value):
            message = f"a patch template replaces {name}, so the trials don't differ in it"
            plan.add_job_finding("env-replaced", feature.path, message, "sweep another name")
