"""Warn of a job that counts on SageMaker HyperPod to resume it, which does that only through the training operator."""

from trainrender.documents import dig
from trainrender.features.restarts.conflicts import elastic_field
from trainrender.kube.env import number
from trainrender.plan.features import MAX_RESTARTS
from trainrender.plan.plan import Plan

_ENABLED = "sagemaker.amazonaws.com/enable-job-auto-resume"
_RETRIES = "sagemaker.amazonaws.com/job-max-retry-count"


def check(plan: Plan) -> None:
    """Warn at the annotation, unless the JobSet restarts itself."""
    annotations = plan.jobset["metadata"]["annotations"]
    restarts = plan.feature(MAX_RESTARTS) or dig(plan.spec, "failurePolicy", "maxRestarts")
    if annotations.get(_ENABLED, "").lower() == "true" and not restarts:
        code = "field-unused" if plan.runtime else "legacy-field"
        message = "has no effect on a JobSet, as HyperPod resumes only the training operator's jobs"
        fix = f'annotate the job {MAX_RESTARTS}: "{number(annotations.get(_RETRIES, "")) or 1}"'
        if elastic_field(plan):
            fix = "remove it, as an elastic job replaces the workers that it loses"
        plan.add_jobset_finding(code, ("metadata", "annotations", _ENABLED), message, fix)
