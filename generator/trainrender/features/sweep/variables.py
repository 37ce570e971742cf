"""Give a trial's values to its training containers."""

from collections.abc import Mapping

from trainrender.features.sweep.values import PATH
from trainrender.kube.env import variable
from trainrender.kube.merge import upsert
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob
from trainrender.plan.tracing import Overlay

_SET_BY_KUBERNETES = ("JOB_COMPLETION_INDEX",)


def set_variables(plan: Plan, values: Mapping[str, str]) -> None:
    """Set the variables, over any of the same name that the job or its runtime has."""
    for name in (name for name in values if name in plan.reserved_env or name in _SET_BY_KUBERNETES):
        plan.add_job_finding("reserved-env", PATH, f"{name} is set for the job's launcher", "sweep another name")
    if not (jobs := _receiving_jobs(plan)):
        plan.add_job_finding("invalid-value", PATH, "the job has no training container, so all trials would be alike")
    for job in jobs:
        upsert(job.main, "env", [variable(name, value) for name, value in values.items()])
        env = job.target(*POD, "containers", job.main_name, "env")
        plan.overlays += [
            Overlay(plan.source, PATH, (*env, name, field)) for name in values for field in ("name", "value")
        ]


def warn_of_replaced_variables(plan: Plan, values: Mapping[str, str]) -> None:
    """Warn if a patch template has replaced a value, which leaves the trials alike."""
    for job in _receiving_jobs(plan):
        final = {entry["name"]: entry.get("value", "") for entry in job.main.get("env", ())}
        for name in (name for name, value in values.items() if final.get(name) != value):
            message = f"a patch template replaces {name}, so the trials don't differ in it"
            plan.add_job_finding("env-replaced", PATH, message, "sweep another name")


def _receiving_jobs(plan: Plan) -> list[ReplicatedJob]:
    """Return the jobs that get the values. A legacy kind's parameter servers and evaluators run its script too."""
    return [job for job in (plan.training_jobs if plan.runtime else plan.jobs) if job.main]
