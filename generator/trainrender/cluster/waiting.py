"""Look at the cluster again and again, until the chosen jobs have ended."""

import gc
import time
from collections.abc import Callable, Iterator, Sequence

from trainrender.cluster.diagnosis.states import FAILED, SUCCEEDED
from trainrender.cluster.folder import Folder, FolderJob
from trainrender.cluster.kubectl import Cause, ClusterError, Kubectl
from trainrender.cluster.survey import JobStatus, Survey, survey
from trainrender.findings import Finding, finding

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 10.0  # seconds between two looks
_LONGEST_LOSS = 300  # seconds without an answer
_LAST_LOOK = 10  # seconds past the timeout in which a look may still end
# A server that is starting may refuse a good login, or not yet know a CRD, so only these can't pass by themselves.
_LASTING = (Cause.NO_KUBECTL, Cause.NO_CONTEXT)


def has_ended_as(state: str, status: JobStatus) -> bool:
    """Tell whether the folder's version of the job has this outcome. Another version's says nothing about it."""
    return status.state == state and not status.outdated


def watch(
    kubectl: Kubectl,
    folder: Folder,
    chosen: Sequence[FolderJob],
    timeout: float | None,
    tell: Callable[[Sequence[Finding]], object],
) -> Iterator[Survey]:
    """Yield a survey at each look, until all the jobs have succeeded, one has failed, or the time is up.

    Raises ClusterError if the first look fails, or if the cluster stays out of reach.
    """
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    kubectl = kubectl._replace(deadline=deadline + _LAST_LOOK)
    found, pause, lost_at = survey(kubectl, folder, chosen), _FIRST_PAUSE, None
    yield found
    while not _is_over(found.jobs) and (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(pause * 1.5, _LONGEST_PAUSE)
        gc.collect()  # the command line has turned the collector off, for runs that are short
        try:
            found, lost_at = _with_successes(found, survey(kubectl, folder, chosen)), None
        except ClusterError as error:
            if error.cause in _LASTING or (lost_at is not None and time.monotonic() - lost_at > _LONGEST_LOSS):
                raise
            if lost_at is None:
                lost_at = time.monotonic()
                tell([finding("partly-read", error.findings[0].message, "trying again")])
        else:
            yield found


def _with_successes(earlier: Survey, later: Survey) -> Survey:
    """Remember the jobs that have succeeded, as a TTL or a prune may delete one while the others go on."""
    pairs = zip(earlier.jobs, later.jobs, strict=True)
    return later._replace(jobs=[old if has_ended_as(SUCCEEDED, old) and not new.live else new for old, new in pairs])


def _is_over(jobs: Sequence[JobStatus]) -> bool:
    return any(has_ended_as(FAILED, job) for job in jobs) or all(has_ended_as(SUCCEEDED, job) for job in jobs)
