"""Apply the user's own Jinja to the JobSet."""

from typing import TYPE_CHECKING, Any

from trainrender.documents import Document, Object, as_mapping, dig
from trainrender.findings import FieldPath, Refusal
from trainrender.findings.wording import shown
from trainrender.house.replaced_values import note_replaced_values
from trainrender.kube.env import expandable
from trainrender.kube.merge import merge
from trainrender.outputs.template_context import template_context
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD
from trainrender.plan.tracing import Overlay, trace
from trainrender.templating.templated import Templated
from trainrender.templating.templates import Templates

if TYPE_CHECKING:
    from trainrender.templating.remote import Question

_FIXED = "can't be changed by a template, as the pods' addresses are fixed by now"


def ask_for_patches(plan: Plan, templates: Templates) -> "Question | None":
    """Have the patch templates rendered for the plan, if there are any. Raises Refusal."""
    if not templates.patches:
        return None
    names = template_context(plan)
    if plan.main_job:  # so that a patch which gives GPUs to a job without any does the same when it is applied again
        names["gpus_per_node"] = plan.main_job.present_devices.units
    return templates.ask(templates.patches, names)


def apply_user_templates(plan: Plan, templates: Templates, question: "Question | None") -> None:
    """Evaluate a templated runtime's strings, and then merge the patches that were asked for. Raises Refusal."""
    if plan.runtime and plan.has_templated_runtime:
        _evaluate(plan, plan.runtime, templates, template_context(plan))
    if question:
        answers = zip(question.names, templates.answers(question), strict=True)
        _apply(plan, [patch for key, answer in answers for patch in templates.patches_of(key, answer)])


def _evaluate(plan: Plan, runtime: Document, templates: Templates, names: Object) -> None:
    for container in (container for job in plan.jobs for container in job.containers):
        for holder, key, _ in expandable(container):
            if isinstance(holder[key], Templated):
                holder[key] = templates.evaluate(holder[key], runtime, names)


def _apply(plan: Plan, patches: list[Document]) -> None:
    """Merge the patches, and check the result once. A fault is then traced to the last patch that set its field."""
    if not patches:
        return
    before = _fixed_fields(plan)
    for patch in patches:
        _check_scope(plan, patch)
        note_replaced_values(plan, patch)
        fields = {field: patch.data[field] for field in ("metadata", "spec") if patch.data.get(field)}
        merge(plan.jobset, fields, appended=("tolerations",))
        plan.overlays.append(Overlay(patch, (), ()))
    if (after := _fixed_fields(plan)) != before:
        changed = next(path for path in before | after if before.get(path) != after.get(path))
        patch, path = trace(plan.jobset, plan.overlays[-len(patches) :], changed, (), {})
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
            path = ("spec", "replicatedJobs", index, "name")
            raise Refusal(patch.finding("template", path, message, "loop over replicated_jobs"))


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
        spec, pod = as_mapping(dig(job, "template", "spec")), as_mapping(dig(job, *POD))
        at, parallelism = ("spec", "replicatedJobs", index), spec.get("parallelism", 1)
        fixed |= {
            (*at, "replicas"): job.get("replicas", 1) if isinstance(job, dict) else None,
            (*at, "template", "spec", "parallelism"): parallelism,
            (*at, "template", "spec", "completions"): spec.get("completions", parallelism),
            (*at, *POD, "hostname"): pod.get("hostname"),
            (*at, *POD, "subdomain"): pod.get("subdomain"),
            (*at, *POD, "containers"): bool(pod.get("containers")),
        }
    return fixed
