"""Work out a job's state and its reason from the cluster's objects alone."""

from typing import NamedTuple

from trainrender.cluster.diagnosis.states import FAILED, PENDING, RUNNING, SUCCEEDED, SUSPENDED
from trainrender.cluster.live import Live, condition
from trainrender.documents import dig


class Diagnosis(NamedTuple):
    """A Diagnosis is a job's state, with its cause in one sentence."""

    state: str
    reason: str
    restarts: int = 0


def diagnose(live: Live) -> Diagnosis:
    """Return the JobSet's state and reason."""
    restarts = dig(live.jobset, "status", "restarts") or 0
    for kind, state in (("Completed", SUCCEEDED), ("Failed", FAILED), ("Suspended", SUSPENDED)):
        if found := condition(live.jobset, kind):
            return Diagnosis(state, found.get("message", ""), restarts)
    is_running = any(dig(pod, "status", "phase") == "Running" for pod in live.pods)
    return Diagnosis(RUNNING if is_running else PENDING, "", restarts)
