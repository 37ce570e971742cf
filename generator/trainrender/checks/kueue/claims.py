"""Warn of a resource claim that keeps Kueue from admitting a job."""

from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD


def check(plan: Plan) -> None:
    """Report each ResourceClaim that a queued job's pods name. Kueue takes only claims made from a template."""
    for job in plan.jobs:
        for index, claim in enumerate(job.pod.get("resourceClaims", ())):
            if claim.get("resourceClaimName"):
                path = plan.path(job, *POD, "resourceClaims", index, "resourceClaimName")
                message = "Kueue never admits a job whose pods name a ResourceClaim"
                fix = "make it a ResourceClaimTemplate, and name that in resourceClaimTemplateName"
                plan.add_jobset_finding("kueue-named-claim", path, message, fix)
