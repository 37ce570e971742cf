"""Say why a JobSet is suspended. Only Kueue's Workload knows."""

import re

from trainrender.cluster.diagnosis.words import IN_SOURCE, amount, duration, quoted
from trainrender.cluster.live import Live, condition, label, name_of
from trainrender.documents import Object, dig
from trainrender.kube.kueue import QUEUE
from trainrender.kube.quantity import parse

_AMOUNT = r"\d{1,12}(?:[mkM]|[KMGT]i|[GT])?"
_TOO_LARGE = (
    rf"insufficient quota for (\S+) in flavor (\S+), previously considered podsets requests \(({_AMOUNT})\)"
    rf" \+ current podset request \(({_AMOUNT})\) > maximum capacity \(({_AMOUNT})\)"
)
_IN_USE = r"insufficient unused quota for (\S+) in flavor (\S+), (\S+) more needed"


def unreadable(live: Live) -> str:
    """Tell of a queued job whose Workload we may not read."""
    if live.sees_workloads or not _queue(live):
        return ""
    return f"Kueue holds it in the queue {_queue(live)}, and you may not read the Workload that says why"


def no_workload(live: Live) -> str:
    """Tell of a job that Kueue has not taken, and so only its owner can resume."""
    if live.workload:
        return ""
    if queue := _queue(live):
        return f"it names the queue {queue}, but Kueue has made no Workload for it; check that Kueue manages JobSets"
    return f"it has `suspend: true`; to start it, remove that {IN_SOURCE}"


def past_time_limit(live: Live) -> str:
    """Tell of a job that Kueue has stopped for good, though it never counts as failed."""
    if _is_active(live) or "MaximumExecutionTime" not in _eviction(live).get("reason", ""):
        return ""
    limit = duration(dig(live.workload, "spec", "maximumExecutionTimeSeconds") or 0)
    return (
        f"Kueue stopped it at its time limit of {limit}; delete its JobSet, and raise max-exec-time-seconds {IN_SOURCE}"
    )


def deactivated(live: Live) -> str:
    """Tell of a job that someone has paused, or that Kueue has given up on."""
    if not live.workload or _is_active(live):
        return ""
    eviction = _eviction(live)
    cause = "it is paused, as its Workload is deactivated"
    if eviction.get("reason", "").startswith("DeactivatedDueTo"):
        cause = f"Kueue has stopped it: {quoted(eviction.get('message'))}"
    return f"{cause}; to queue it again, set spec.active to true in the Workload {name_of(live.workload)}"


def missing(live: Live) -> str:
    """Tell of a queue that is not there."""
    if not re.search(r"LocalQueue \S+ doesn't exist", _refusal(live)):
        return ""
    return f"the queue {_queue(live)} doesn't exist in this namespace; `kubectl get localqueues` lists those that do"


def never_fits(live: Live) -> str:
    """Tell of a job that is larger than every flavor that it could use."""
    too_large = re.findall(_TOO_LARGE, _refusal(live))
    only_busy = {flavor for _, flavor, _ in re.findall(_IN_USE, _refusal(live))} - {each[1] for each in too_large}
    if not too_large or only_busy:
        return ""
    of_one_resource = (each for each in too_large if each[0] == too_large[0][0])
    resource, _, earlier, own, most = max(of_one_resource, key=lambda each: parse(each[-1]).nanos)
    asked = amount(str(parse(earlier).plus(parse(own))), resource)
    return f"can never fit: it asks for {asked}, and the queue {_queue(live)} has at most {most}"


def admission_checks(live: Live) -> str:
    """Tell of a job that has its quota, and waits for something else, such as new nodes."""
    checks = dig(live.workload, "status", "admissionChecks") or ()
    check = next((each for each in checks if each.get("state") != "Ready"), None)
    if not (check and condition(live.workload, "QuotaReserved")):
        return ""
    waits = f"it has its quota, and waits for the admission check {check.get('name')}"
    return ": ".join(filter(None, (waits, quoted(check.get("message")))))


def admitted(live: Live) -> str:
    """Tell of a job that Kueue is about to resume."""
    return "Kueue has admitted it" if condition(live.workload, "Admitted") and not _eviction(live) else ""


def waiting(live: Live) -> str:
    """Say what the job waits for in its queue, and what sent it back there."""
    if in_use := re.search(_IN_USE, _refusal(live)):
        waits = f"waits for quota in the queue {_queue(live)}, which is {amount(in_use[3], in_use[1])} short"
    else:
        waits = ": ".join(filter(None, (f"waits in the queue {_queue(live)}", quoted(_refusal(live)))))
    if not (eviction := _eviction(live)):
        return waits
    if eviction.get("reason") == "Preempted":
        return f"was preempted by another job, and {waits}"
    return f"was evicted by Kueue ({quoted(eviction.get('message'))}), and {waits}"


def _queue(live: Live) -> str:
    return str(dig(live.workload, "spec", "queueName") or label(live.jobset, QUEUE))


def _is_active(live: Live) -> bool:
    return dig(live.workload, "spec", "active") is not False


def _eviction(live: Live) -> Object:
    return condition(live.workload, "Evicted")


def _refusal(live: Live) -> str:
    return str(condition(live.workload, "QuotaReserved", "False").get("message", ""))
