"""Restart the whole job when it loses a node, so that it resumes from its checkpoint.

One lost pod fails its Job, and one failed Job restarts the JobSet. Only a crash counts towards the limit.
"""

import re
from itertools import takewhile

from trainrender.documents import dig
from trainrender.features.restarts import conflicts, rules, sshd, startup
from trainrender.findings import FieldPath
from trainrender.findings.wording import shown
from trainrender.kube.limits import MAX_INT32
from trainrender.plan.deadline import DEADLINE_EXCEEDED, fail_at_deadline, finds_deadline, is_deadline_rule
from trainrender.plan.features import MAX_RESTARTS, Feature
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob


def apply(plan: Plan, feature: Feature) -> None:
    """Write the restart rules. A value that contradicts them stays, so that `check` can say who wrote it."""
    document, path, value = feature
    if (limit := _limit(value)) is None:
        message = f"must be a whole number from 0 to {MAX_INT32:,}, not {shown(value)}"
        plan.add_finding(document, "invalid-value", path, message, 'write the number of crashes to survive, like "3"')
        return
    if refusals := conflicts.of_source(plan, feature):
        plan.log.add(*refusals)
        return
    if not (jobs := rules.restarting_jobs(plan)):
        plan.add_finding(document, "field-unused", path, "has no effect, as the job has no training container")
        return
    conflicts.refuse_own_eviction_rules(plan)
    for job in jobs:
        _fail_with_any_pod(plan, job)
        sshd.fail_on_sigterm(plan, job)
    _restart_all(plan, limit)
    startup.wait_for_peers(plan)


def check(plan: Plan, feature: Feature) -> None:
    """Report what the runtime or a patch template has set against the restart rules."""
    limit = _limit(feature.value)
    if limit is None or conflicts.of_source(plan, feature) or not (jobs := rules.restarting_jobs(plan)):
        return  # `apply` has said why
    for fault in conflicts.of_jobset(plan, limit):
        plan.add_jobset_finding(*fault)
        plan.refused_fields.add(fault.path)
    for job in jobs:
        sshd.warn_if_unguarded(plan, job)


def _limit(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,10}", text) and int(text) <= MAX_INT32 else None


def _fail_with_any_pod(plan: Plan, job: ReplicatedJob) -> None:
    if not plan.runtime or "backoffLimit" not in job.spec:  # a legacy job's is only its operator's default
        job.spec["backoffLimit"] = 0
    _replace_default(plan, plan.path(job, *POD), "restartPolicy", "Never")
    _replace_default(plan, plan.path(job, "template", "spec"), "podReplacementPolicy", "Failed")
    # It comes first, as an evicted program may exit with any code.
    rule = rules.pod_rule()
    job.spec["podFailurePolicy"] = {"rules": [rule, *(other for other in rules.pod_rules(job) if other != rule)]}


def _replace_default(plan: Plan, path: FieldPath, field: str, value: str) -> None:
    """Set a field whose other value is its default. People write that out of habit, so it is no contradiction."""
    holder = dig(plan.jobset, *path)
    if plan.runtime and holder.get(field, value) != value:
        plan.add_jobset_finding("value-replaced", (*path, field), f"becomes {value} under {MAX_RESTARTS}")
    holder[field] = value


def _restart_all(plan: Plan, limit: int) -> None:
    policy, rule = plan.spec.setdefault("failurePolicy", {}), rules.jobset_rule(plan)
    timed = [job for job in plan.jobs if "activeDeadlineSeconds" in job.spec]
    if unruled := [job.name for job in timed if not _has_rule_for_deadline(plan, job)]:
        fail_at_deadline(policy, targets=unruled if len(unruled) < len(timed) else ())
    policy["maxRestarts"] = policy.get("maxRestarts") or limit
    if policy.get("restartStrategy", "Recreate") == "Recreate":
        policy["restartStrategy"] = rules.STRATEGY
    others = [other for other in policy.get("rules", ()) if other != rule]
    deadlines = list(takewhile(is_deadline_rule, others))
    policy["rules"] = [*deadlines, rule, *others[len(deadlines) :]]


def _has_rule_for_deadline(plan: Plan, job: ReplicatedJob) -> bool:
    """Tell whether a rule says what to do at this job's deadline. One for any reason does only if it names the job."""
    for _, rule in rules.jobset_rules(plan, job):
        reasons, patterns = rule.get("onJobFailureReasons", ()), rule.get("onJobFailureMessagePatterns", ())
        if not (reasons or patterns):  # so no later rule is reached
            return "targetReplicatedJobs" in rule
        fits_reason = DEADLINE_EXCEEDED in reasons or not reasons
        if fits_reason and (not patterns or any(finds_deadline(pattern, bool(reasons)) for pattern in patterns)):
            return True
    return False
