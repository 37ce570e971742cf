"""This is the process in which users' templates run.

Jinja's sandbox keeps a template from Python's internals, but not from filling the memory or never ending. A process can
be limited and killed, and this one has no seed in its memory or environment.
"""

import contextlib
import faulthandler
import json
import signal
import sys
from collections.abc import Iterator

from trainrender.findings import Refusal
from trainrender.templating.sandbox import PastLimit, Sandbox
from trainrender.templating.stopped import Stopped

_MEMORY = 384 * 2**20
_LARGEST_ANSWER = 2 * 2**20
_WALL_SECONDS = 6  # for what a signal can't interrupt


class _Allowance:
    """An _Allowance starts full and each template adds a little back, so that many jobs can't multiply a near miss."""

    def __init__(self, most: float, refill: float) -> None:
        self.left = self._most = most
        self._refill = refill

    def spend(self, amount: float) -> None:
        self.left = min(max(self.left - amount, 0) + self._refill, self._most)


def serve() -> None:
    """Read the sources as a line of JSON, and then answer each line [name, source or null, context] with one."""
    with contextlib.suppress(ImportError, ValueError, OSError):  # Linux has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    sandbox = Sandbox(json.loads(sys.stdin.buffer.readline()))
    seconds, output = _Allowance(2, 0.1), _Allowance(32 * 2**20, 16 * 2**10)
    for request in sys.stdin.buffer:
        name, source, context = json.loads(request)
        faulthandler.dump_traceback_later(_WALL_SECONDS, exit=True)
        try:
            with _timed(seconds):
                answer = json.dumps(
                    {"draft": sandbox.draft(name, context, source, int(min(output.left, _LARGEST_ANSWER)))}
                )
            output.spend(len(answer))
        except Refusal as refusal:
            answer = json.dumps({"finding": refusal.findings[0], "stopped": isinstance(refusal, Stopped)})
        faulthandler.cancel_dump_traceback_later()
        print(answer, flush=True)


@contextlib.contextmanager
def _timed(seconds: _Allowance) -> Iterator[None]:
    """Stop the block when its allowance is spent.

    This is processor time, so a busy machine stops no honest template.
    """
    if not hasattr(signal, "setitimer"):
        yield
        return
    signal.signal(signal.SIGPROF, _stop)
    signal.setitimer(signal.ITIMER_PROF, seconds.left)
    try:
        yield
    finally:
        seconds.spend(seconds.left - signal.setitimer(signal.ITIMER_PROF, 0)[0])


def _stop(*_: object) -> None:
    raise PastLimit("runs too long")
