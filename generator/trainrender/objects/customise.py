"""The user's own Jinja, on the JobSet: a templated runtime's strings, then the patch templates."""

from typing import Any

from trainrender.annotations import TEMPLATE, is_on
from trainrender.documents import Document, Object, dig
from trainrender.findings import Path, Refusal, shown
from trainrender.kube.env import expandable
from trainrender.kube.merge import merge
from trainrender.kube.provenance import Overlay, trace
from trainrender.objects.context import context
from trainrender.plan import POD, Plan
from trainrender.templating.templates import Templated, Templates

_FIXED = "can't be changed by a template, as the pods' addresses are fixed by now"


def customise(plan: Plan, templates: Templates) -> None:
    """Raises Refusal."""
    runtime = plan.runtime if plan.runtime and is_on(plan.runtime, TEMPLATE) else None
    if not runtime and not templates.patches:
        return
    names = context(plan)
    if runtime:
        _evaluate(plan, runtime, templates, names)
    for name in templates.patches:
        for patch in templates.documents(name, names):
            _apply(plan, patch)


def _evaluate(plan: Plan, runtime: Document, templates: Templates, names: Object) -> None:
    for container in (container for job in plan.jobs for container in job.containers):
        for holder, key, _ in expandable(container):
            if isinstance(holder[key], Templated):
                holder[key] = templates.evaluate(holder[key], runtime, names)


def _apply(plan: Plan, patch: Document) -> None:
    _check_scope(plan, patch)
    before = _fixed(plan)
    merge(
        plan.jobset,
        {field: patch.data[field] for field in ("metadata", "spec") if patch.data.get(field)},
        appended=("tolerations",),
    )
    plan.overlays.append(Overlay(patch, (), ()))
    after = _fixed(plan)
    if changed := [path for path in before | after if before.get(path) != after.get(path)]:
        _, path = trace(plan.jobset, plan.overlays[-1:], changed[0], (), {})
        raise Refusal(patch.finding("template", path, _FIXED))
    plan.recheck()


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


def _fixed(plan: Plan) -> dict[Path, Any]:
    """What a patch must leave as it is. The JobSet may be anything here."""
    jobset = plan.jobset
    jobs = dig(jobset, "spec", "replicatedJobs")
    jobs = jobs if isinstance(jobs, list) else []
    fixed: dict[Path, Any] = {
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
