"""Change the plan's set of jobs, and keep every reference to them true."""

from collections.abc import Iterable
from itertools import pairwise

from trainrender.documents import Object, clone, dig
from trainrender.findings import Refusal
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob


def remove(plan: Plan, job: ReplicatedJob, heir: ReplicatedJob) -> None:
    """Remove a job. Those that waited for it wait for what it did, and where it alone decided or led, the heir does."""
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


def split(plan: Plan, job: ReplicatedJob, parts: dict[str, int]) -> dict[str, ReplicatedJob]:
    """Take parts with these names and counts off the front of a job. Return them, and the rest if any is left."""
    for name in parts:
        if taken := plan.job(name):
            message = f"the name {name} is needed for a part of the job {job.name}"
            plan.add_jobset_finding("duplicate-entry", plan.path(taken, "name"), message, "rename this job")
            raise Refusal
    _spell_out_start_order(plan)
    counts = {**parts, job.name: job.count - sum(parts.values())}
    copies = {name: job.copy(name, count) for name, count in counts.items() if count > 0}
    for other in plan.jobs:
        if waits := other.data.get("dependsOn"):
            other.data["dependsOn"] = [
                {**entry, "name": name} for entry in waits for name in _covering(entry["name"], job, copies)
            ]
    for holder in _target_holders(plan):
        holder["targetReplicatedJobs"] = [
            name for old in holder["targetReplicatedJobs"] for name in _covering(old, job, copies)
        ]
    if dig(plan.spec, "coordinator", "replicatedJob") == job.name:
        plan.spec["coordinator"] = {"replicatedJob": next(iter(copies))}
    index = plan.jobs.index(job)
    plan.jobs[index : index + 1] = copies.values()
    plan.spec["replicatedJobs"] = [each.data for each in plan.jobs]
    plan.nodes = [node for old in plan.nodes for node in (copies.values() if old is job else [old])]
    plan.main_job = next(iter(copies.values())) if plan.main_job is job else plan.main_job
    return copies


def start_after(plan: Plan, job: ReplicatedJob, first: ReplicatedJob) -> None:
    """Make a job wait until another is ready. It moves to the end, as it may only wait for one listed before it."""
    job.data["dependsOn"] = [{"name": first.name, "status": "Ready"}]
    plan.jobs.sort(key=lambda each: each is job)
    plan.spec["replicatedJobs"] = [each.data for each in plan.jobs]


def succeed_with(plan: Plan, jobs: Iterable[ReplicatedJob]) -> None:
    """Let the JobSet succeed when all of these jobs have."""
    plan.spec["successPolicy"] = {"operator": "All", "targetReplicatedJobs": [job.name for job in jobs]}


def _covering(name: str, job: ReplicatedJob, copies: dict[str, ReplicatedJob]) -> list[str]:
    return list(copies) if name == job.name else [name]


def _spell_out_start_order(plan: Plan) -> None:
    """Turn an InOrder start into dependsOn. Otherwise each part of a split job would wait for the last."""
    if dig(plan.spec, "startupPolicy", "startupPolicyOrder") == "InOrder" and not any(
        "dependsOn" in job.data for job in plan.jobs
    ):
        del plan.spec["startupPolicy"]
        for earlier, job in pairwise(plan.jobs):
            job.data["dependsOn"] = [{"name": earlier.name, "status": "Ready"}]
