"""Find what contradicts a restart of the whole job: an eviction is free, and crash N + 1 fails it."""

from collections.abc import Iterator

from trainrender.documents import Object, dig
from trainrender.features.restarts import rules
from trainrender.findings import Fault, FieldPath, Finding
from trainrender.plan.features import MAX_RESTARTS, Feature
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob

_POLICY: FieldPath = ("spec", "failurePolicy")
_FIX = "remove it, or the annotation"
_FREE = "an eviction restarts the whole job for free"
_ALONE = "no pod restarts alone"


def of_source(plan: Plan, feature: Feature) -> list[Finding]:
    """Return the errors of a job that asks to be restarted in another way, which its JobSet no longer shows."""
    if field := elastic_field(plan):
        message = f"can't be used on an elastic job, which {field} lets train on when it loses a node"
        fix = "remove one of the two"
        return [feature.document.finding("conflicting-fields", feature.path, message, fix)]
    return [] if plan.runtime else list(map(plan.source.locate, _legacy_faults(plan.source.data["spec"])))


def refuse_own_eviction_rules(plan: Plan) -> None:
    """Refuse a runtime that already fails a Job on eviction, and then does anything but restart for free.

    This comes before our rules are written, as those would hide it.
    """
    for job in rules.restarting_jobs(plan):
        failing = [rule for rule in rules.pod_rules(job) if rule["action"] == "FailJob"]
        if failing and all(map(rules.is_on_eviction, failing)):
            index, rule = _first_rule(plan, job, rules.BY_POD_RULE)
            if rule.get("onJobFailureReasons") and rule["action"] != rules.FREE_RESTART:
                plan.add_jobset_finding(*_conflict((*_POLICY, "rules", index, "action"), _FREE))


def of_jobset(plan: Plan, limit: int) -> Iterator[Fault]:
    """Find the fields of the finished JobSet that contradict the annotation."""
    policy = plan.spec.get("failurePolicy", {})
    if policy.get("maxRestarts", 0) != limit:
        yield _conflict((*_POLICY, "maxRestarts"), f"the limit is {limit}")
    if policy.get("restartStrategy") != rules.STRATEGY:
        yield _conflict((*_POLICY, "restartStrategy"), f"it is {rules.STRATEGY}")
    if rules.jobset_rule(plan) not in policy.get("rules", ()):
        yield _conflict((*_POLICY, "rules"), _FREE, "keep the rule trainrender_eviction as it is")
    for job in rules.restarting_jobs(plan):
        yield from _job_faults(plan, job)
        yield from _pod_rule_faults(plan, job)
        yield from _jobset_rule_faults(plan, job, limit)


def elastic_field(plan: Plan) -> str | None:
    """Name the field that makes the job elastic, if one does."""
    spec = plan.source.data["spec"]
    if plan.runtime:
        is_elastic = dig(plan.runtime.data, "spec", "mlPolicy", "torch", "elasticPolicy") is not None
        return "its runtime's elasticPolicy" if is_elastic else None
    if plan.framework == "torch" and "elasticPolicy" in spec:  # a PaddleJob's has no effect
        return "elasticPolicy"
    return "enableDynamicWorker" if spec.get("enableDynamicWorker") else None


def _legacy_faults(spec: Object) -> Iterator[Fault]:
    if dig(spec, "runPolicy", "backoffLimit"):
        yield _conflict(("spec", "runPolicy", "backoffLimit"), _ALONE)
    for field in (field for field in spec if field.endswith("ReplicaSpecs")):
        for name, role in spec[field].items():
            # The peers of a lost node exit with 1, which ExitCode takes as final.
            if role.get("restartPolicy") == "ExitCode" and role.get("replicas") != 0:
                yield _conflict(("spec", field, name, "restartPolicy"), "a crash with any exit code restarts the job")


def _job_faults(plan: Plan, job: ReplicatedJob) -> Iterator[Fault]:
    if job.spec.get("backoffLimit") != 0:
        yield _conflict(plan.path(job, "template", "spec", "backoffLimit"), _ALONE)
    if "backoffLimitPerIndex" in job.spec:
        yield _conflict(plan.path(job, "template", "spec", "backoffLimitPerIndex"), "any failed pod fails its Job")
    if job.pod["restartPolicy"] != "Never":
        yield _conflict(plan.path(job, *POD, "restartPolicy"), _ALONE)
    if job.main.get("restartPolicy", "Never") != "Never":
        yield _conflict(plan.container_path(job, job.main, "restartPolicy"), _ALONE)
    if job.main.get("restartPolicyRules"):
        yield _conflict(plan.container_path(job, job.main, "restartPolicyRules"), _ALONE)


def _pod_rule_faults(plan: Plan, job: ReplicatedJob) -> Iterator[Fault]:
    path, own = plan.path(job, "template", "spec", "podFailurePolicy", "rules"), rules.pod_rules(job)
    if not any(map(rules.is_on_eviction, own)):
        yield _conflict(path, _FREE, f"keep the rule FailJob on the condition {rules.EVICTED}")
    for index, rule in enumerate(own):
        if rules.is_on_eviction(rule):
            if rule["action"] != "FailJob":
                yield _conflict((*path, index), _FREE)
        elif rule["action"] == "Ignore":
            yield _conflict((*path, index), _ALONE)
        elif rule["action"] == "FailJob" and not rules.has_patterns(plan):
            version = plan.options.jobset_version
            message = f"JobSet {version} can't tell this rule from an eviction, so {MAX_RESTARTS} would not count it"
            yield Fault("not-supported", (*path, index), message, "remove it, or use JobSet 0.10 or later")


def _jobset_rule_faults(plan: Plan, job: ReplicatedJob, limit: int) -> Iterator[Fault]:
    for index, rule in rules.jobset_rules(plan, job):
        names_evictions = any(rules.EVICTED in pattern for pattern in rule.get("onJobFailureMessagePatterns", ()))
        if names_evictions and rule["action"] != rules.FREE_RESTART:
            yield _conflict((*_POLICY, "rules", index, "action"), _FREE)
    index, rule = _first_rule(plan, job, "BackoffLimitExceeded")
    if rule and rule["action"] != "RestartJobSet" and (limit or rule["action"] != "FailJobSet"):
        promise = f"a crash in {job.name} restarts the whole job, and counts"
        yield _conflict((*_POLICY, "rules", index, "action"), promise, "narrow the rule to other jobs or reasons")


def _first_rule(plan: Plan, job: ReplicatedJob, reason: str) -> tuple[int, Object]:
    """Return the JobSet's first rule that takes every such failure of the job, or an empty one."""
    for index, rule in rules.jobset_rules(plan, job):
        if reason in (rule.get("onJobFailureReasons") or [reason]) and not rule.get("onJobFailureMessagePatterns"):
            return index, rule
    return -1, {}


def _conflict(path: FieldPath, promise: str, fix: str = _FIX) -> Fault:
    return Fault("conflicting-fields", path, f"contradicts {MAX_RESTARTS}, under which {promise}", fix)
