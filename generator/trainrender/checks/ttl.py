"""Warn of a JobSet that deletes itself while it is still in git."""

from trainrender.plan.plan import Plan


def check(plan: Plan) -> None:
    """Warn at the job's ttlSecondsAfterFinished."""
    message = "once the JobSet is deleted, the next apply or sync trains again"
    fix = "remove it, and run `trainrender retire` once the job has finished"
    plan.add_jobset_finding("ttl", ("spec", "ttlSecondsAfterFinished"), message, fix)
