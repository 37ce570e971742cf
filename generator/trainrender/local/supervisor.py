"""Start a job's processes, watch them until the job has succeeded or failed, and leave none behind."""

import os
import secrets
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from trainrender.findings import Finding, Refusal
from trainrender.findings.wording import shown
from trainrender.local.completion import has_succeeded, must_complete_first
from trainrender.local.family import MARK, Family, process_table
from trainrender.local.output import Output
from trainrender.local.processes import Process
from trainrender.plan.plan import Plan

_POLL_SECONDS = 0.02
_LINGER_SECONDS = 3  # for the other pods to end by themselves, once the job has succeeded
_LAST_WORDS_SECONDS = 1  # for what they printed after a signal, since a pager may never take it
_GRACE_SECONDS = 5  # between SIGTERM and SIGKILL


class _Started(NamedTuple):
    popen: subprocess.Popen[bytes]
    family: Family


class Supervisor:
    """A Supervisor does for one run what the kubelet and the controllers do, except that it restarts nothing."""

    def __init__(self, plan: Plan, environment: Mapping[str, str], output: Output, signals: Sequence[int]) -> None:
        self._plan = plan
        self._environment = environment  # the caller's, which has the Secrets' values
        self._output = output
        self._signals = signals
        self._running: dict[str, _Started] = {}  # by hostname
        self._exit_codes: dict[str, int] = {}  # in the order in which the pods ended
        self._readers: list[threading.Thread] = []
        self._is_over = threading.Event()

    def run(self, processes: Sequence[Process]) -> Finding | None:
        """Run the job until it ends or a signal comes, and return its failure. Raises Refusal, or BrokenPipeError."""
        try:
            failure = self._watch(processes)
        finally:
            self._stop()
        if self._output.error:
            raise self._output.error
        return failure

    def _watch(self, processes: Sequence[Process]) -> Finding | None:
        pods, waiting = [process.pod for process in processes], list(processes)
        while not self._is_interrupted():
            unfinished = {pod.job.name for pod in pods if pod.hostname not in self._exit_codes}
            for process in [each for each in waiting if not unfinished & must_complete_first(self._plan, each.pod.job)]:
                self._start(process)
                waiting.remove(process)
            time.sleep(_POLL_SECONDS)
            ended = self._reap()
            if failed := [hostname for hostname in ended if self._exit_codes[hostname]]:
                return self._failure(failed[0])
            if ended and has_succeeded(self._plan, pods, self._exit_codes):
                self._wait(self._have_all_ended, _LINGER_SECONDS, self._is_interrupted)
                break
        return None

    def _is_interrupted(self) -> bool:
        return bool(self._signals or self._output.error)

    def _start(self, process: Process) -> None:
        pod, command, variables, folder, _ = process.filled(self._environment.__getitem__)
        mark = secrets.token_hex(16)
        try:
            popen = subprocess.Popen(
                command,
                cwd=folder,
                env={**self._environment, "PWD": folder, **variables, MARK: mark},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # so that Ctrl-C reaches only us
            )
        except OSError as error:
            message = f"{shown(process.masked.program)} can't be started: {error.strerror}"
            fix = _how_to_start(process, error)
            raise Refusal(self._plan.source.finding("missing-program", (), message, fix)) from None
        self._running[pod.hostname] = _Started(popen, Family(popen.pid, mark))
        self._readers.append(threading.Thread(target=self._read, args=(pod.hostname, popen), daemon=True))
        self._readers[-1].start()

    def _read(self, hostname: str, popen: subprocess.Popen[bytes]) -> None:
        if popen.stdout:
            with popen.stdout as pipe:
                self._output.follow(hostname, pipe.fileno(), self._is_over)

    def _reap(self) -> list[str]:
        """Return the pods that have just ended. What they started ends with them, as in a container."""
        ended = [hostname for hostname, started in self._running.items() if started.popen.poll() is not None]
        for hostname in ended:
            popen, family = self._running.pop(hostname)
            self._exit_codes[hostname] = popen.returncode
            self._kill([family])
        return ended

    def _have_all_ended(self) -> bool:
        self._reap()
        return not self._running

    def _failure(self, hostname: str) -> Finding:
        code = self._exit_codes[hostname]
        how = f"{code}" if code > 0 else f"{128 - code} ({signal.strsignal(-code)})"
        return self._plan.source.finding("pod-failed", (), f"the pod {hostname} failed with exit code {how}")

    def _stop(self) -> None:
        """End all that still runs. A second Ctrl-C cuts its grace short."""
        families = [started.family for started in self._running.values()]
        _send(families, signal.SIGTERM)
        self._wait(lambda: not _send(families, 0), _GRACE_SECONDS, lambda: len(self._signals) > 1)
        self._kill(families)
        self._reap()
        self._is_over.set()
        while self._is_printing() and not self._signals:
            time.sleep(_POLL_SECONDS)
        self._wait(lambda: not self._is_printing(), _LAST_WORDS_SECONDS, lambda: False)

    def _is_printing(self) -> bool:
        return any(reader.is_alive() for reader in self._readers)

    def _kill(self, families: Sequence[Family]) -> None:
        """Kill until none is left, since a process may start another in the meantime."""
        self._wait(lambda: not _send(families, signal.SIGKILL), _GRACE_SECONDS, lambda: False)

    def _wait(self, is_done: Callable[[], bool], seconds: float, gives_up: Callable[[], bool]) -> None:
        deadline = time.monotonic() + seconds
        while not (is_done() or gives_up()) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)


def _how_to_start(process: Process, error: OSError) -> str:
    """Say what to do about a program that can't be started."""
    if isinstance(error, PermissionError):
        return "make the file executable with `chmod +x`, or name its interpreter first"
    if process.command[0] != process.program and not os.path.exists(process.command[0]):
        return "its path lies in a volume, so ship it with trainrender/files, or --mount a folder that has it"
    return "the image is not used here, so install the program, or activate the environment that has it"


def _send(families: Sequence[Family], number: int) -> bool:
    """Send the signal to every process of the families, and tell whether there was any. The signal 0 does nothing."""
    table = process_table()
    for family in families:
        family.update(table)
        family.send(number)
    return any(family.members for family in families)
