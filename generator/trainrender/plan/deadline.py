"""Enforce activeDeadlineSeconds without a controller to watch the clock."""

from trainrender.plan.plan import Plan


def set_deadline(plan: Plan, seconds: int) -> None:
    """Give each Job the deadline, since a JobSet has none of its own."""
    for job in plan.jobs:
        job.spec["activeDeadlineSeconds"] = min(seconds, job.spec.get("activeDeadlineSeconds", seconds))
    if (failure := plan.spec.get("failurePolicy")) is not None:  # it would restart the job at its deadline
        rule = {"name": "deadline", "action": "FailJobSet", "onJobFailureReasons": ["DeadlineExceeded"]}
        rules = [other for other in failure.get("rules", ()) if other != rule]
        if any(other["name"] == "deadline" for other in rules):
            rule["name"] = "trainrender_deadline"
        failure["rules"] = [rule, *rules]
