"""Find the containers that have ended badly, and say how."""

from collections.abc import Iterable
from typing import NamedTuple

from trainrender.cluster.diagnosis.words import IN_SOURCE, SEE_LOGS, counted, quoted
from trainrender.cluster.live import Live, container_of, container_statuses, living, short_name
from trainrender.documents import Object, dig


class Crash(NamedTuple):
    """A Crash is the last bad end of one container."""

    pod: Object
    status: Object  # the container's
    end: Object  # its `terminated`

    @property
    def is_out_of_memory(self) -> bool:
        """Tell whether the kernel killed it for its memory."""
        return self.end.get("reason") == "OOMKilled"

    @property
    def cause(self) -> str:
        """Say what happened to which pod."""
        who, name = short_name(self.pod), self.status["name"]
        if name != dig(self.pod, "spec", "containers", 0, "name"):
            who = f"the container {name} of {who}"
        if self.is_out_of_memory:
            return f"{who} ran out of memory ({f'limit {self._limit}' if self._limit else 'it has no limit'})"
        if self._could_not_start:
            return f"{who} could not start: {quoted(self.end.get('message'))}"
        return f"{who} exited with code {self.end.get('exitCode')}"

    @property
    def advice(self) -> str:
        """Give the next step."""
        if self.is_out_of_memory:
            return f"raise it {IN_SOURCE}" if self._limit else f"ask for more memory {IN_SOURCE}"
        return f"check the command {IN_SOURCE}" if self._could_not_start else SEE_LOGS

    @property
    def _could_not_start(self) -> bool:
        return self.end.get("reason") in ("StartError", "ContainerCannotRun")

    @property
    def _limit(self) -> str:
        return str(dig(container_of(self.pod, self.status["name"]), "resources", "limits", "memory") or "")


def crashes_of(pods: Iterable[Object]) -> list[Crash]:
    """List the crashes, the likeliest cause first: a lack of memory, or else the earliest, as the others follow it."""
    found = []
    for pod in pods:
        for status in container_statuses(pod):
            end = dig(status, "state", "terminated") or dig(status, "lastState", "terminated") or {}
            if end.get("exitCode"):
                found.append(Crash(pod, status, end))
    return sorted(found, key=lambda crash: (not crash.is_out_of_memory, crash.end.get("finishedAt") or "9"))


def crash_loop(live: Live) -> str:
    """Tell of a container that has crashed, and that the kubelet has yet to start again."""
    for crash in crashes_of(living(live.pods)):
        if "running" not in crash.status.get("state", {}):
            if restarts := crash.status.get("restartCount"):
                return f"in a crash loop after {counted(restarts, 'restart')}: {crash.cause}; {crash.advice}"
            return f"{crash.cause}; {crash.advice}"
    return ""


def being_replaced(live: Live) -> str:
    """Tell of a pod that has crashed under `restartPolicy: Never`, and whose successor is not up yet."""
    up = {short_name(pod) for pod in live.pods if dig(pod, "status", "phase") in ("Running", "Succeeded")}
    down = [pod for pod in live.pods if short_name(pod) not in up and "deletionTimestamp" not in pod["metadata"]]
    crashes = crashes_of(pod for pod in down if dig(pod, "status", "phase") == "Failed")
    return f"a pod is being replaced: {crashes[0].cause}; {crashes[0].advice}" if crashes else ""
