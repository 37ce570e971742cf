"""Apply the user's own Jinja to the JobSet."""

from typing import Any

from trainrender.documents import Document, Object, dig
from trainrender.findings import FieldPath, Refusal, shown
from trainrender.kube.env import expandable
from trainrender.kube.merge import merge
from trainrender.outputs.replaced_values import note_replaced_values
from trainrender.outputs.template_context import template_context
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD
from trainrender.plan.tracing import Overlay, trace
from trainrender.templating.templated import Templated
from trainrender.templating.templates import Templates

_FIXED = "can't be changed by a template, as the pods' addresses are fixed by now"


def apply_user_templates(plan: Plan, templates: Templates) -> None:
    """Evaluate a templated runtime's strings, and then merge each patch template. Raises Refusal."""
    runtime = plan.runtime if plan.has_templated_runtime else None
    if not runtime and not templates.patches:
        return
    names = template_context(plan)
    if runtime:
        _evaluate(plan, runtime, templates, names)
    if plan.main_job:  # so that a patch which gives GPUs to a job without any does the same when it is applied again
        names["gpus_per_node"] = plan.main_job.present_devices.units
    for name in templates.patches:
        for patch in templates.documents(name, names):
            _apply(plan, patch)
    if plan.tpu:
        from trainrender.frameworks.steps.tpu.conflicts import refuse_conflicts

        refuse_conflicts(plan, plan.tpu)


def _evaluate(plan: Plan, runtime: Document, templates: Templates, names: Object) -> None:
    for container in (container for job in plan.jobs for container in job.containers):
        for holder, key, _ in expandable(container):
            if isinstance(holder[key], Templated):
                holder[key] = templates.evaluate(holder[key], runtime, names)


def _apply(plan: Plan, patch: Document) -> None:
    _check_scope(plan, patch)
    note_replaced_values(plan, patch)
    before = _fixed_fields(plan)
    merge(
        plan.jobset,
        {field: patch.data[field] for field in ("metadata", "spec") if patch.data.get(field)},
        appended=("tolerations",),
    )
    plan.overlays.append(Overlay(patch, (), ()))
    after = _fixed_fields(plan)
    if changed := [path for path in before | after if before.get(path) != after.get(path)]:
        _, path = trace(plan.jobset, plan.overlays[-1:], changed[0], (), {})
        raise Refusal(patch.finding("template", path, _FIXED))
    plan.revalidate()


def _check_scope(plan: Plan, patch: Document) -> None:
    for field in patch.data.keys() - {"metadata", "spec"}:
        if patch.data[field] != plan.jobset.get(field):
            raise Refusal(patch.finding("unknown-field", (field,), "a patch has only metadata and spec"))
    jobs = dig(patch.data, "spec", "replicatedJobs")
    for index, job in enumerate(jobs if isinstance(jobs, list) else ()):
        if not plan.job(dig(job, "name")):
            message = (
                f"the job {plan.name} has no replicated job {shown(dig(job, 'name'))}, and a template can't add one"
            )
            raise Refusal(
                patch.finding(
                    "template", ("spec", "replicatedJobs", index, "name"), message, "loop over replicated_jobs"
                )
            )


def _fixed_fields(plan: Plan) -> dict[FieldPath, Any]:
    """Return the fields that a patch must leave as they are. The JobSet may be anything here."""
    jobset = plan.jobset
    jobs = dig(jobset, "spec", "replicatedJobs")
    jobs = jobs if isinstance(jobs, list) else []
    fixed: dict[FieldPath, Any] = {
        ("metadata", "name"): dig(jobset, "metadata", "name"),
        ("metadata", "namespace"): dig(jobset, "metadata", "namespace") or plan.namespace,
        ("spec", "network", "subdomain"): dig(jobset, "spec", "network", "subdomain") or plan.name,
        ("spec", "replicatedJobs"): [dig(job, "name") for job in jobs],
    }
    for index, job in enumerate(jobs):
        at, counts = ("spec", "replicatedJobs", index), dig(job, "template", "spec")
        counts = counts if isinstance(counts, dict) else {}
        fixed[(*at, "replicas")] = job.get("replicas", 1)
        fixed[(*at, "template", "spec", "parallelism")] = counts.get("parallelism", 1)
        fixed[(*at, "template", "spec", "completions")] = counts.get("completions", counts.get("parallelism", 1))
        fixed |= {(*at, *POD, field): dig(job, *POD, field) for field in ("hostname", "subdomain")}
        fixed[(*at, *POD, "containers")] = bool(dig(job, *POD, "containers"))
    return fixed
