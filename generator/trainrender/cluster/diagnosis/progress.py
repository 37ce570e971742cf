"""Say how far a job has come when nothing is in its way."""

from trainrender.cluster.diagnosis.crashes import crashes_of
from trainrender.cluster.diagnosis.words import amount, counted, quoted
from trainrender.cluster.live import REPLICATED_JOB, Live, condition, label, living
from trainrender.documents import Object, dig
from trainrender.kube.accelerators import TPU_CHIPS
from trainrender.kube.resources import gpus, requests

_EVICTION_RULE = "trainrender_eviction"  # which trainrender/max-restarts adds


def pods_wanted(live: Live) -> int:
    """Count the pods that the whole job has, less those of the Jobs that are complete."""
    planned = sum(job.get("replicas", 1) * _size(job["template"]) for job in _replicated_jobs(live))
    return int(planned - sum(_size(job) for job in live.jobs if condition(job, "Complete")))


def pods_up(live: Live) -> int:
    """Count the pods that run, and those that have done their part of a Job that goes on."""
    unfinished = (job for job in live.jobs if not condition(job, "Complete"))
    return len(_running(live)) + sum(dig(job, "status", "succeeded") or 0 for job in unfinished)


def restarts(live: Live) -> str:
    """Count the JobSet's restarts, as in `2 restarts (both evictions)`."""
    if not (total := dig(live.jobset, "status", "restarts")):
        return ""
    rules = dig(live.jobset, "spec", "failurePolicy", "rules") or ()
    free = [rule.get("name") for rule in rules if rule.get("action") == "RestartJobSetAndIgnoreMaxRestarts"]
    if _EVICTION_RULE not in free:  # so we don't know what its restarts were for
        return counted(total, "restart")
    crashes = dig(live.jobset, "status", "restartsCountTowardsMax") or 0
    if 0 < crashes < total:
        kinds = f"{counted(total - crashes, 'eviction')}, {counted(crashes, 'crash', 'crashes')}"
    else:
        one, several = ("a crash", "crashes") if crashes else ("an eviction", "evictions")
        kinds = {1: one, 2: f"both {several}"}.get(total, f"all {several}")
    return f"{counted(total, 'restart')} ({kinds})"


def dependencies(live: Live) -> str:
    """Tell of a replicated job that has not been started, as it waits for others."""
    if not (started := {label(job, REPLICATED_JOB) for job in live.jobs}):
        return ""  # those others have not been started either
    counts = {each["name"]: each for each in dig(live.jobset, "status", "replicatedJobsStatus") or ()}
    replicas = {job["name"]: job.get("replicas", 1) for job in _replicated_jobs(live)}
    for job in (each for each in _replicated_jobs(live) if each["name"] not in started):
        for status, count, goal in (("Complete", "succeeded", "finish"), ("Ready", "ready", "be ready")):
            names = [each["name"] for each in job.get("dependsOn") or () if each["status"] == status]
            if awaited := [name for name in names if (dig(counts, name, count) or 0) < replicas.get(name, 1)]:
                return _with_restarts(live, f"{job['name']} waits for {' and '.join(awaited)} to {goal}")
    return ""


def starting(live: Live) -> str:
    """Count the pods that have started, or tell that there is none to count."""
    if live.pods or live.jobs or dig(live.jobset, "status", "restarts"):
        return _with_restarts(live, f"starting: {pods_up(live)}/{pods_wanted(live)} pods are up")
    warnings = [event for event in live.events if event.get("type") == "Warning"]
    if warnings:
        return f"JobSet's controller has made no Jobs for it: {quoted(warnings[-1].get('message'))}"
    manager = dig(live.jobset, "spec", "managedBy")
    if manager and manager != "jobset.sigs.k8s.io/jobset-controller":
        return f"it has no Jobs in this cluster, as {manager} manages it"
    return "JobSet's controller has made no Jobs for it yet"


def never_completes(live: Live) -> str:
    """Tell of an MPI job whose launcher is done, while the JobSet waits for workers that only serve it."""
    policy = dig(live.jobset, "spec", "successPolicy") or {}
    unfinished = {label(pod, REPLICATED_JOB) for pod in _running(live)}
    is_done = any(label(job, REPLICATED_JOB) == "launcher" and condition(job, "Complete") for job in live.jobs)
    targets = set(policy.get("targetReplicatedJobs") or [*unfinished, "launcher"])
    if not (is_done and targets & unfinished) or (policy.get("operator") == "Any" and "launcher" in targets):
        return ""
    return (
        f"the launcher has finished, but the job never completes while its workers run ({_holdings(live)});"
        " delete its JobSet, and make the successPolicy target the launcher"
    )


def running(live: Live) -> str:
    """Count the pods, devices and restarts, and recall a crash that a pod has got over."""
    line = _with_restarts(live, _holdings(live)) if pods_wanted(live) else "all its pods have finished"
    if crash := next((each for each in crashes_of(living(live.pods)) if each.status.get("restartCount")), None):
        line += f"; {crash.cause}, and was started again ({counted(crash.status['restartCount'], 'time')} so far)"
    return line


def _holdings(live: Live) -> str:
    resources = [each.get("resources", {}) for pod in _running(live) for each in pod["spec"]["containers"]]
    gpu_count = sum(map(gpus, resources))
    chips = sum(requests(each)[TPU_CHIPS].ceiling for each in resources if dig(each, "limits", TPU_CHIPS))
    parts = [f"{pods_up(live)}/{pods_wanted(live)} pods"]
    parts += [counted(gpu_count, "GPU")] if gpu_count else []
    parts += [amount(str(chips), TPU_CHIPS)] if chips else []
    return ", ".join(parts)


def _with_restarts(live: Live, text: str) -> str:
    return ", ".join(filter(None, (text, restarts(live))))


def _running(live: Live) -> list[Object]:
    return [pod for pod in living(live.pods) if dig(pod, "status", "phase") == "Running"]


def _replicated_jobs(live: Live) -> list[Object]:
    return list(dig(live.jobset, "spec", "replicatedJobs") or ())


def _size(job: Object) -> int:
    """Count the pods that a Job runs at once."""
    parallelism, completions = dig(job, "spec", "parallelism"), dig(job, "spec", "completions")
    most = 1 if parallelism is None else int(parallelism)
    return most if completions is None else min(most, int(completions))
