"""Name the failure rules that a restart rests on, and read those that a runtime or template has written."""

from trainrender.documents import Object, dig
from trainrender.kube import jobset_versions
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import INITIALIZERS, ReplicatedJob

EVICTED = "DisruptionTarget"  # the condition that Kubernetes gives a pod which it evicts or preempts
BY_POD_RULE = "PodFailurePolicy"  # the reason of a Job that any FailJob rule has failed
FREE_RESTART = "RestartJobSetAndIgnoreMaxRestarts"
STRATEGY = "BlockingRecreate"  # or else a new pod could meet an old one at the rendezvous


def restarting_jobs(plan: Plan) -> list[ReplicatedJob]:
    """Return the jobs whose loss restarts all. Every role of a legacy kind is one, a parameter server too."""
    training = plan.training_jobs if plan.runtime else []
    return training or [job for job in plan.jobs if job.role not in INITIALIZERS]


def has_patterns(plan: Plan) -> bool:
    """Tell whether the cluster's JobSet can match a rule by the failed Job's message."""
    return jobset_versions.has(plan.options.jobset_version, "onJobFailureMessagePatterns")


def pod_rule() -> Object:
    """Return the Job's rule, which fails it when one of its pods is evicted."""
    return {"action": "FailJob", "onPodConditions": [{"type": EVICTED, "status": "True"}]}


def jobset_rule(plan: Plan) -> Object:
    """Return the JobSet's rule, which restarts it for free when a Job has failed in that way."""
    rule: Object = {"name": "trainrender_eviction", "action": FREE_RESTART, "onJobFailureReasons": [BY_POD_RULE]}
    if has_patterns(plan):
        return rule | {"onJobFailureMessagePatterns": [f"has condition {EVICTED}"]}
    return rule | {"targetReplicatedJobs": [job.name for job in restarting_jobs(plan)]}


def pod_rules(job: ReplicatedJob) -> list[Object]:
    """Return the rules of the job's podFailurePolicy."""
    return dig(job.spec, "podFailurePolicy", "rules") or []


def jobset_rules(plan: Plan, job: ReplicatedJob) -> list[tuple[int, Object]]:
    """Return the JobSet's rules that cover this job, each with its index."""
    rules = enumerate(dig(plan.spec, "failurePolicy", "rules") or ())
    return [(index, rule) for index, rule in rules if job.name in (rule.get("targetReplicatedJobs") or [job.name])]


def is_on_eviction(rule: Object) -> bool:
    """Tell whether a rule of a podFailurePolicy matches an evicted pod by its condition."""
    conditions = rule.get("onPodConditions", ())
    return any(each["type"] == EVICTED and (each.get("status") or "True") == "True" for each in conditions)
