"""Put off the signals that would end a run, until it has cleaned up."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


@contextmanager
def deferred_signals() -> Iterator[Sequence[int]]:
    """Only list the signals that would end us, and act on the first once the block has cleaned up."""
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]  # as under nohup
    handlers = {number: signal.signal(number, lambda number, _: received.append(number)) for number in heeded}
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received and threading.active_count() > 1:  # Python can't exit while a thread is stuck in a write
            signal.signal(received[0], signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
