"""Run a job on TPU slices of GKE, as the annotation `trainrender/tpu` asks."""

from trainrender.features.tpu.conflicts import refuse_conflicts
from trainrender.features.tpu.slices import place
from trainrender.findings import Refusal
from trainrender.frameworks.steps import trainer
from trainrender.kube.accelerators import TPU_CHIPS
from trainrender.kube.tpu import EXAMPLE, Slice, parse_slice
from trainrender.plan.features import TPU, Feature
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ROLE_LABEL, TRAINER


def prepare(plan: Plan, feature: Feature) -> None:
    """Place the trainer on its slices, so that the framework finds the final counts. Raises Refusal."""
    if not feature.value:
        if feature.document is plan.runtime:
            message = "its runtime is for TPUs, but the job names no slice"
            fix = f"annotate the job like {TPU}: {EXAMPLE}"
            raise Refusal(plan.source.finding("missing-field", feature.path, message, fix))
    elif not plan.runtime:
        fix = f"write a TrainJob on the runtime jax-tpu, or set the node selectors and {TPU_CHIPS} yourself"
        plan.add_job_finding("not-supported", feature.path, f"is for TrainJobs, and not for a {plan.source.kind}", fix)
    else:
        plan.tpu, request = _requested_slice(plan, feature), trainer.request_of(plan)
        if job := trainer.assign(plan, request):
            place(plan, request, job, plan.tpu)


def verify(plan: Plan, feature: Feature) -> None:
    """Refuse what the job, its runtime or a template sets against the slices."""
    if plan.tpu:
        refuse_conflicts(plan, plan.tpu)


def _requested_slice(plan: Plan, feature: Feature) -> Slice:
    document, path, text = feature
    if plan.ml_policy not in (None, "jax"):
        message = f"works with the jax policy or with none, and not with {plan.ml_policy}"
        fix = f"use the runtime jax-tpu, or remove it and set the node selectors and {TPU_CHIPS} yourself"
        raise Refusal(document.finding("not-supported", path, message, fix))
    if not plan.with_role(TRAINER):
        fix = f"label the runtime's training job {ROLE_LABEL}: {TRAINER}"
        raise Refusal(document.finding("invalid-value", path, "the runtime has no trainer job to run there", fix))
    try:
        return parse_slice(text)
    except ValueError as error:
        raise Refusal(document.finding("invalid-value", path, *error.args)) from None
