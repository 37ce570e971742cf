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
    """Read the sources as a line of JSON, and then answer each line [name, source or null, context] with one."""
    with contextlib.suppress(ImportError, ValueError, OSError):  # Linux has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    sandbox = Sandbox(json.loads(sys.stdin.buffer.readline()))
    seconds, output = _Allowance(5, 0.02), _Allowance(32 * 2**20, 16 * 2**10)
    last_job, clock = None, time.process_time()  # processor time, so that a busy machine stops no honest template
    for request in sys.stdin.buffer:
        name, source, context = json.loads(request)
        if (job := (context["namespace"], context["name"])) != last_job:
            last_job = job
            seconds.refill()
        output.refill()
        faulthandler.dump_traceback_later(_WALL_SECONDS, exit=True)
        try:
            if seconds.left <= 0 or clock > _SECONDS_FOR_A_RUN:
                raise stopped("and the other templates of this run take too long together", name)
            with _timed(_SECONDS_FOR_ONE):
                draft = sandbox.draft(name, context, source, int(min(output.left, _LARGEST_ANSWER)))
            answer = json.dumps({"draft": draft})
            output.left -= len(answer)
        except Refusal as refusal:
            answer = json.dumps({"finding": refusal.findings[0], "stopped": isinstance(refusal, Stopped)})
        faulthandler.cancel_dump_traceback_later()
        print(answer, flush=True)
        before, clock = clock, time.process_time()
        seconds.left -= clock - before


@contextlib.contextmanager
def _timed(seconds: float) -> Iterator[None]:
    """Stop the block after this much processor time."""
    if not hasattr(signal, "setitimer"):
        yield
        return
    signal.signal(signal.SIGPROF, _stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _stop(*_: object) -> None:
    raise PastLimit("runs too long")
