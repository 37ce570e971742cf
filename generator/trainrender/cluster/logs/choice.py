"""Choose the pods and containers whose logs matter. Nothing here calls the cluster."""

from collections.abc import Sequence
from typing import NamedTuple

from trainrender.cluster.live import (
    JOBSET_NAME,
    REPLICATED_JOB,
    Live,
    condition,
    container_statuses,
    created,
    label,
    name_of,
    short_name,
)
from trainrender.documents import Object, dig
from trainrender.plan.replicated_job import MAIN_CONTAINER, ROLE_LABEL, TRAINER

_LEADERS = ("launcher", "head", "chief", "master")  # the replicated jobs that hold rank 0, if there is one of them
_MAIN_CONTAINERS = (MAIN_CONTAINER, "pytorch", "tensorflow", "paddle", "xgboost", "jax")
_EXIT_CODES_OF_PEERS = (1, 137, 143)  # which a pod has when it loses another, or is stopped for that


class Log(NamedTuple):
    """A Log is the output of one container, from one start to its end."""

    pod: str
    short_name: str
    container: str
    restart: int  # how often the container had been started before
    is_previous: bool  # whether kubectl has it under --previous
    exit_code: int | None  # None while it runs

    @property
    def title(self) -> str:
        """Say whose log it is."""
        end = f", which exited with {self.exit_code}" if self.exit_code else ""
        return f"{self.short_name}, {'previous ' if self.is_previous else ''}container {self.container}{end}"


def chosen_pods(live: Live, *, all_pods: bool, name: str | None) -> Sequence[Object]:
    """Return all the pods, the one of this name, or else the one that matters."""
    if all_pods:
        return live.pods
    if name:
        namesakes = [pod for pod in live.pods if name in _names(pod)]
        return sorted(namesakes, key=created)[-1:]
    pod = first_failed(live) or leader(live) or _running_initializer(live)
    return [pod] if pod else []


def first_failed(live: Live) -> Object | None:
    """Return the pod that failed first, unless the job has succeeded after all."""
    if condition(live.jobset, "Completed"):
        return None
    failures = [(_order(end), index) for index, pod in enumerate(live.pods) for end in _crashes(pod).values()]
    return live.pods[min(failures)[1]] if failures else None


def leader(live: Live) -> Object | None:
    """Return the latest pod of rank 0 or the launcher."""
    deciding = dig(live.jobset, "spec", "successPolicy", "targetReplicatedJobs") or ()
    job = max(
        live.jobset["spec"]["replicatedJobs"],
        key=lambda job: (job["name"] in _LEADERS, job["name"] in deciding, _role(job) == TRAINER, not _role(job)),
    )
    pods = [pod for pod in live.pods if label(pod, REPLICATED_JOB) == job["name"]]
    return max((pod for pod in pods if short_name(pod) == f"{job['name']}-0-0"), key=created, default=None)


def logs_of(pod: Object) -> list[Log]:
    """List the logs that the pod's container which matters has so far, with the one before a crash first."""
    status = _container_that_matters(pod)
    count, state, last = status.get("restartCount", 0), status.get("state", {}), dig(status, "lastState", "terminated")
    has_started = "running" in state or "terminated" in state
    whose = name_of(pod), short_name(pod), status.get("name", "")
    # While it waits to restart, the count is still that of the container which has ended.
    previous = [Log(*whose, count - 1 if has_started else count, True, last.get("exitCode", 0))] if last else []
    return previous + ([Log(*whose, count, False, dig(state, "terminated", "exitCode"))] if has_started else [])


def _container_that_matters(pod: Object) -> Object:
    """Return the status of the container that crashed first, of an init container that runs, or of the main one."""
    statuses = _statuses(pod)
    if crashes := _crashes(pod):
        return statuses[min(crashes, key=lambda name: _order(crashes[name]))]
    initializing = (each["name"] for each in pod["spec"].get("initContainers", ()) if not _is_sidecar(each))
    running = [name for name in initializing if dig(statuses, name, "state", "running") is not None]
    names = [each["name"] for each in pod["spec"]["containers"]]
    preferred = (label(pod, "kubectl.kubernetes.io/default-container"), *_MAIN_CONTAINERS)
    return statuses.get(next(iter([*running, *(name for name in preferred if name in names), *names])), {})


def _crashes(pod: Object) -> dict[str, Object]:
    """Return the earliest known crash of each container that has not succeeded since, by the container's name."""
    crashes = {}
    sidecars = {each["name"] for each in pod["spec"].get("initContainers", ()) if _is_sidecar(each)}
    for name, status in _statuses(pod).items():
        last, now = dig(status, "lastState", "terminated"), dig(status, "state", "terminated")
        was_stopped = name in sidecars or "deletionTimestamp" in pod["metadata"]
        is_settled = (now and not now.get("exitCode")) or (name in sidecars and status.get("ready"))
        ends = [end for end in (last, None if was_stopped else now) if end and end.get("exitCode")]
        if ends and not is_settled:
            crashes[name] = ends[0]
    return crashes


def _order(crash: Object) -> tuple[bool, str, bool]:
    """Sort crashes as `status` does: a lack of memory first, and then by time.

    Times have whole seconds, so among equals a likely cause comes before its effects.
    """
    return crash.get("reason") != "OOMKilled", crash.get("finishedAt") or "9", crash["exitCode"] in _EXIT_CODES_OF_PEERS


def _running_initializer(live: Live) -> Object | None:
    names = {job["name"] for job in live.jobset["spec"]["replicatedJobs"] if _role(job).endswith("initializer")}
    pods = (pod for pod in live.pods if label(pod, REPLICATED_JOB) in names)
    return next((pod for pod in pods if dig(pod, "status", "phase") == "Running"), None)


def _statuses(pod: Object) -> dict[str, Object]:
    return {each["name"]: each for each in container_statuses(pod)}


def _is_sidecar(init_container: Object) -> bool:
    return init_container.get("restartPolicy") == "Always"


def _role(replicated_job: Object) -> str:
    return str(dig(replicated_job, "template", "metadata", "labels", ROLE_LABEL) or "")


def _names(pod: Object) -> tuple[str, ...]:
    return name_of(pod), short_name(pod), f"{label(pod, JOBSET_NAME)}-{short_name(pod)}"
