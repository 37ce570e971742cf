"""Change the plan's set of jobs, and keep every reference to them true."""

from __future__ import annotations

from trainrender.documents import Object, clone, dig
from trainrender.plan import Job, Plan


def remove(plan: Plan, job: Job, heir: Job) -> None:
    """Jobs that waited for it wait for what it did. Where it alone decided or coordinated, the heir does."""
    for other in plan.jobs:
        dependencies = other.data.get("dependsOn", [])
        if any(entry["name"] == job.name for entry in dependencies):
            kept = [entry for entry in dependencies if entry["name"] != job.name]
            _set_list(other.data, "dependsOn", _strictest(kept + clone(job.data.get("dependsOn", []))))
    if failure := plan.spec.get("failurePolicy"):
        rules = [rule for rule in failure.get("rules", ()) if set(rule.get("targetReplicatedJobs", ())) != {job.name}]
        _set_list(failure, "rules", rules)
    for holder in _target_holders(plan):
        holder["targetReplicatedJobs"] = [name for name in holder["targetReplicatedJobs"] if name != job.name] or [
            heir.name
        ]
    if dig(plan.spec, "coordinator", "replicatedJob") == job.name:
        plan.spec["coordinator"] = {"replicatedJob": heir.name}
    del plan.spec["replicatedJobs"][plan.jobs.index(job)]
    plan.jobs.remove(job)


def _target_holders(plan: Plan) -> list[Object]:
    holders = [plan.spec.get("successPolicy", {}), *plan.spec.get("failurePolicy", {}).get("rules", ())]
    return [holder for holder in holders if "targetReplicatedJobs" in holder]


def _strictest(dependencies: list[Object]) -> list[Object]:
    by_name: dict[str, Object] = {}
    for entry in dependencies:
        if entry["name"] not in by_name or entry["status"] == "Complete":
            by_name[entry["name"]] = entry
    return list(by_name.values())


def _set_list(holder: Object, field: str, entries: list[Object]) -> None:
    holder[field] = entries
    if not entries:
        del holder[field]
