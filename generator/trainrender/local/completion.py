"""Decide when a pod may start and when the job has succeeded, as JobSet and the Job controller would."""

from collections.abc import Collection

from trainrender.documents import dig
from trainrender.kube.env import number
from trainrender.local.pods import Pod
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob


def must_complete_first(plan: Plan, job: ReplicatedJob) -> set[str]:
    """Name the jobs that must complete before this one starts. A job counts as ready once it has started."""
    names: set[str] = set()
    awaited = {job.name}
    for earlier in reversed(plan.jobs):  # each may wait only for those before it
        if earlier.name in awaited:
            awaited.update(plan.awaited(earlier))
            names.update(each["name"] for each in earlier.data.get("dependsOn", ()) if each["status"] == "Complete")
    return names


def has_succeeded(plan: Plan, pods: Collection[Pod], done: Collection[str]) -> bool:
    """Tell whether the success policy is met, once the pods with these hostnames have exited with 0.

    If it names only jobs that are left out, every pod must succeed.
    """
    policy = plan.spec.get("successPolicy", {})
    targets = {job for job in plan.jobs if job.name in policy.get("targetReplicatedJobs", ())}
    deciding = [pod for pod in pods if pod.job in targets or not targets]
    by_job: dict[tuple[str, int], list[Pod]] = {}
    for pod in deciding or pods:
        by_job.setdefault((pod.job.name, pod.replica), []).append(pod)
    complete = [_is_complete(own, done) for own in by_job.values()]
    return any(complete) if deciding and policy.get("operator") == "Any" else all(complete)


def _is_complete(pods: Collection[Pod], done: Collection[str]) -> bool:
    """Tell whether the Job with these pods has succeeded, by a rule of its own or because all of them have."""
    succeeded = {pod.position for pod in pods if pod.hostname in done}
    for rule in dig(next(iter(pods)).job.spec, "successPolicy", "rules") or ():
        listed = _indexes(rule.get("succeededIndexes", f"0-{len(pods) - 1}"))
        if len(listed & succeeded) >= rule.get("succeededCount", len(listed)):
            return True
    return len(succeeded) == len(pods)


def _indexes(text: str) -> set[int]:
    """Read a list such as `0,2-4`."""
    ranges = ([number(end) or 0 for end in part.split("-")] for part in text.split(","))
    return {index for ends in ranges for index in range(ends[0], ends[-1] + 1)}
