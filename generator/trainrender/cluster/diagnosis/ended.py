"""Say how a JobSet has ended. It says `FailedJobs` whatever the cause, so that comes from its Jobs and pods."""

from trainrender.cluster.diagnosis.crashes import crashes_of
from trainrender.cluster.diagnosis.progress import restarts
from trainrender.cluster.diagnosis.words import IN_SOURCE, duration, moment, quoted
from trainrender.cluster.live import Live, condition, created, name_of, pods_of, short_name
from trainrender.documents import Object, dig
from trainrender.plan.features import MAX_RESTARTS


def finished(live: Live) -> str:
    """Say how long the last attempt took."""
    start = min(filter(None, (dig(job, "status", "startTime") for job in live.jobs)), default=created(live.jobset))
    end = condition(live.jobset, "Completed").get("lastTransitionTime")
    took = f"finished in {duration(moment(end) - moment(start))}" if start and end else "finished"
    return ", after ".join(filter(None, (took, restarts(live))))


def past_deadline(live: Live) -> str:
    """Tell of a Job that took too long."""
    job = _failed_job(live)
    if _failure(job).get("reason") != "DeadlineExceeded":
        return ""
    deadline = duration(dig(job, "spec", "activeDeadlineSeconds") or 0)
    return f"{_short_name(live, job)} ran past its deadline of {deadline}; raise activeDeadlineSeconds {IN_SOURCE}"


def pod_failed(live: Live) -> str:
    """Tell of the pod that was evicted or has crashed, if it is still there."""
    job = _failed_job(live)
    pods = pods_of(job, live.pods) if job else live.pods
    failed = [pod for pod in pods if dig(pod, "status", "phase") == "Failed"]
    # The pods that the Job controller is deleting were only stopped because of the others.
    crash = next(iter(crashes_of(pod for pod in failed if "deletionTimestamp" not in pod["metadata"])), None)
    for pod in [crash.pod] if crash else failed:
        said = quoted(dig(pod, "status", "message") or condition(pod, "DisruptionTarget").get("message"))
        if condition(pod, "DisruptionTarget") or dig(pod, "status", "reason") == "Evicted":
            return ": ".join(filter(None, (f"{_out_of_restarts(live)}{short_name(pod)} was evicted", said)))
        if said and not crash:
            return f"{_out_of_restarts(live)}{short_name(pod)} failed: {said}"
    looping = (each for each in crashes_of(pods) if each.status.get("restartCount"))
    crash = crash or next(looping, None)
    return f"{_out_of_restarts(live)}{crash.cause}; {crash.advice}" if crash else ""


def pods_gone(live: Live) -> str:
    """Tell of crashes whose pods the Job controller has deleted, as it does under OnFailure."""
    job = _failed_job(live)
    if _failure(job).get("reason") != "BackoffLimitExceeded":
        return ""
    limit = dig(job, "spec", "backoffLimit")
    cause = f"{_out_of_restarts(live)}{_short_name(live, job)} crashed until it reached its backoff limit of {limit}"
    if dig(job, "spec", "template", "spec", "restartPolicy") == "Never":
        return f"{cause}, and the pods that failed are gone"
    return f"{cause}, and its pods and logs are gone; to keep them, set {MAX_RESTARTS} {IN_SOURCE}"


def last_word(live: Live) -> str:
    """Quote the failed Job, or else the JobSet."""
    job = _failed_job(live)
    if said := quoted(_failure(job).get("message")):
        return f"{_out_of_restarts(live)}{_short_name(live, job)} failed: {said}"
    return quoted(condition(live.jobset, "Failed").get("message")) or "the cluster gives no reason"


def stopping(live: Live) -> str:
    """Tell of a JobSet that has yet to act on a Job's failure, which it does once that Job's pods have stopped."""
    if not _failed_job(live):
        return ""
    return f"its pods are stopping: {past_deadline(live) or pod_failed(live) or last_word(live)}"


def _failure(job: Object) -> Object:
    return condition(job, "Failed") or condition(job, "FailureTarget")


def _failed_job(live: Live) -> Object:
    """Return the Job that the JobSet blames, or else the first to fail, or an empty mapping."""
    said = condition(live.jobset, "Failed").get("message", "")

    def order(job: Object) -> tuple[bool, str]:
        return f"job: {name_of(job)})" not in said, _failure(job).get("lastTransitionTime", "")

    return min(filter(_failure, live.jobs), key=order, default={})


def _short_name(live: Live, job: Object) -> str:
    return name_of(job).removeprefix(f"{name_of(live.jobset)}-")


def _out_of_restarts(live: Live) -> str:
    allowed = dig(live.jobset, "spec", "failurePolicy", "maxRestarts")
    is_out = allowed and condition(live.jobset, "Failed").get("reason") == "ReachedMaxRestarts"
    return f"out of restarts ({allowed} allowed): " if is_out else ""
