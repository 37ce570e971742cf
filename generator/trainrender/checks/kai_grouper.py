"""Warn of a job that KAI Scheduler's own grouper can't start."""

from trainrender.documents import dig
from trainrender.gangs.kai import SCHEDULER, SKIP_GROUPER
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD


def check(plan: Plan) -> None:
    """Warn if the job has dependsOn, and KAI's grouper will see any of its pods."""
    has_our_groups = plan.gang and plan.gang.scheduler == "kai"
    if has_our_groups or not any(job.data.get("dependsOn") for job in plan.jobs):
        return
    for job in plan.jobs:
        owners = (plan.jobset, job.data["template"], job.spec["template"])
        skips_grouper = any(dig(each, "metadata", "annotations", SKIP_GROUPER) == "true" for each in owners)
        if job.pod.get("schedulerName") == SCHEDULER and not skips_grouper:
            message = "KAI's grouper ignores dependsOn, so the job waits for ever, or under KAI 0.15 has no gang"
            fix = "give the runtime `podGroupPolicy: {kai: {}}`" if plan.runtime else "pass --gang-scheduler kai"
            plan.add_jobset_finding("kai-depends-on", plan.path(job, *POD, "schedulerName"), message, fix)
            return
