"""Work out a job's state and its reason from the cluster's objects alone. Start with `_TABLE`."""

from collections.abc import Callable
from typing import NamedTuple

from trainrender.cluster.diagnosis import crashes, ended, progress, queue, stuck
from trainrender.cluster.diagnosis.states import FAILED, PENDING, QUEUED, RUNNING, SUCCEEDED, SUSPENDED
from trainrender.cluster.live import RESTART_ATTEMPT, Live, condition, created, label
from trainrender.documents import Object, dig


class Diagnosis(NamedTuple):
    """A Diagnosis is a job's state, with its cause in one sentence."""

    state: str
    reason: str
    restarts: int  # of the whole JobSet
    since: str  # when it ended, was suspended, or last started


class _Row(NamedTuple):
    when: Callable[[Live], bool]
    state: str
    why: Callable[[Live], str]  # gives a sentence, or nothing if this is not the cause


def _has_completed(live: Live) -> bool:
    return bool(condition(live.jobset, "Completed"))


def _has_failed(live: Live) -> bool:
    return bool(condition(live.jobset, "Failed"))


def _is_suspended(live: Live) -> bool:
    return bool(dig(live.jobset, "spec", "suspend"))


def _lacks_pods(live: Live) -> bool:
    return progress.pods_up(live) < progress.pods_wanted(live)


def _otherwise(_: Live) -> bool:
    return True


# The first row that applies and has a sentence wins. The last row of each group always has one.
_TABLE = (
    _Row(_has_completed, SUCCEEDED, ended.finished),
    _Row(_has_failed, FAILED, ended.past_deadline),
    _Row(_has_failed, FAILED, ended.pod_failed),
    _Row(_has_failed, FAILED, ended.pods_gone),
    _Row(_has_failed, FAILED, ended.last_word),
    _Row(_is_suspended, QUEUED, queue.unreadable),
    _Row(_is_suspended, SUSPENDED, queue.no_workload),
    _Row(_is_suspended, SUSPENDED, queue.past_time_limit),
    _Row(_is_suspended, SUSPENDED, queue.deactivated),
    _Row(_is_suspended, QUEUED, queue.missing),
    _Row(_is_suspended, QUEUED, queue.never_fits),
    _Row(_is_suspended, QUEUED, queue.admission_checks),
    _Row(_is_suspended, PENDING, queue.admitted),
    _Row(_is_suspended, QUEUED, queue.waiting),
    _Row(_otherwise, RUNNING, ended.stopping),
    _Row(_lacks_pods, PENDING, stuck.missing_object),
    _Row(_lacks_pods, PENDING, stuck.bad_image),
    _Row(_lacks_pods, PENDING, stuck.unbound_claim),
    _Row(_lacks_pods, PENDING, stuck.gang_waits),
    _Row(_lacks_pods, PENDING, stuck.slice_without_pool),
    _Row(_lacks_pods, PENDING, stuck.unschedulable),
    _Row(_lacks_pods, PENDING, stuck.pods_refused),
    _Row(_lacks_pods, PENDING, crashes.crash_loop),
    _Row(_lacks_pods, PENDING, stuck.last_word),
    _Row(_lacks_pods, PENDING, crashes.being_replaced),
    _Row(_lacks_pods, PENDING, progress.dependencies),
    _Row(_lacks_pods, PENDING, progress.starting),
    _Row(_otherwise, RUNNING, crashes.crash_loop),
    _Row(_otherwise, RUNNING, progress.never_completes),
    _Row(_otherwise, RUNNING, progress.running),
)


def diagnose(live: Live) -> Diagnosis:
    """Return the JobSet's state and reason. A reason that calls for an edit ends with `words.IN_SOURCE`."""
    restarts = dig(live.jobset, "status", "restarts") or 0

    def is_current(item: Object) -> bool:
        attempt = label(item, RESTART_ATTEMPT)
        return not attempt.isdecimal() or int(attempt) >= restarts

    live = live._replace(jobs=list(filter(is_current, live.jobs)), pods=list(filter(is_current, live.pods)))
    state, reason = next((row.state, reason) for row in _TABLE if row.when(live) and (reason := row.why(live)))
    return Diagnosis(state, reason, restarts, _since(live))


def _since(live: Live) -> str:
    for kind in ("Completed", "Failed", "Suspended"):
        if time := condition(live.jobset, kind).get("lastTransitionTime"):
            return str(time)
    return min((dig(job, "status", "startTime") or created(job) for job in live.jobs), default=created(live.jobset))
