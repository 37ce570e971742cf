"""This is the process in which users' templates run.

Jinja's sandbox keeps a template from Python's internals, but not from filling the memory or never ending. A process can
be limited and killed, and this one has no seed in its memory or environment.
"""

import contextlib
import faulthandler
import json
import signal
import sys
import time
from collections.abc import Iterator

from trainrender.documents import Object
from trainrender.findings import Refusal
from trainrender.templating.sandbox import PastLimit, Sandbox
from trainrender.templating.stopped import Stopped, stopped

_MEMORY = 384 * 2**20
_LARGEST_ANSWER = 2 * 2**20
_WALL_SECONDS = 6  # for what a signal can't interrupt
_SECONDS_FOR_ONE = 2
_SECONDS_FOR_A_RUN = 120


class _Allowance:
    """An _Allowance starts full and gets only a little back at a time, so that many jobs can't multiply a near miss."""

    def __init__(self, most: float, refill: float) -> None:
        self.left = self._most = most
        self._refill = refill

    def refill(self) -> None:
        self.left = min(self.left + self._refill, self._most)


def serve() -> None:
    """Read the sandbox's arguments as a line of JSON, and then each line as a batch of questions.

    A question is [names, source or null, context], and with a null context the templates are only compiled. Each name
    is answered by a line of its own, so that the caller knows which template ended the process.
    """
    with contextlib.suppress(ImportError, ValueError, OSError):  # Linux has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    worker = _Worker(Sandbox(*json.loads(sys.stdin.buffer.readline())))
    if sys.platform != "win32":
        signal.signal(signal.SIGPROF, _stop)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)  # which ends the process, even if our caller ignores it
    for batch in sys.stdin.buffer:
        for names, source, context in json.loads(batch):
            for name in names:
                sys.stdout.buffer.write(f"{worker.answer(name, source, context)}\n".encode())
                sys.stdout.buffer.flush()


class _Worker:
    """A _Worker renders templates within the limits of one run."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._seconds, self._output = _Allowance(5, 0.02), _Allowance(32 * 2**20, 16 * 2**10)
        self._last_job: tuple[str, str] | None = None
        self._clock = time.process_time()  # processor time, so that a busy machine stops no honest template

    def answer(self, name: str, source: str | None, context: Object | None) -> str:
        if (job := (context["namespace"], context["name"]) if context else None) != self._last_job:
            self._last_job = job
            self._seconds.refill()
        self._output.refill()
        try:
            if self._seconds.left <= 0 or self._clock > _SECONDS_FOR_A_RUN:
                raise stopped("and the other templates of this run take too long together", name)
            room = int(min(self._output.left, _LARGEST_ANSWER))
            with _timed():
                draft = self._sandbox.draft(name, context, source, room) if context else self._sandbox.imports(name)
            answer = json.dumps({"draft": draft})
            self._output.left -= len(answer)
        except Refusal as refusal:
            answer = json.dumps({"finding": refusal.findings[0], "stopped": isinstance(refusal, Stopped)})
        before, self._clock = self._clock, time.process_time()
        self._seconds.left -= self._clock - before
        return answer


@contextlib.contextmanager
def _timed() -> Iterator[None]:
    """Stop the block when it has had its processor time, and end the process if it runs on all the same."""
    if sys.platform == "win32":  # which has no timers that send signals
        faulthandler.dump_traceback_later(_WALL_SECONDS, exit=True)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
        return
    signal.alarm(_WALL_SECONDS)
    signal.setitimer(signal.ITIMER_PROF, _SECONDS_FOR_ONE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.alarm(0)


def _stop(*_: object) -> None:
    raise PastLimit("runs too long")
