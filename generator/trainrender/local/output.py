"""Print the pods' output as it comes, with each line's pod in front."""

import codecs
import os
import re
import select
import threading
import time
from collections.abc import Callable

from trainrender.findings import Refusal
from trainrender.findings.terminal import with_controls_escaped, without_steering

_PATIENCE = 0.2  # seconds for which the start of a line waits for its end
_CHUNK = 2**16


class Output:
    """An Output merges the text of several pods, so that no line has that of two, and none steers the terminal."""

    def __init__(self, write: Callable[[str], None], is_terminal: bool) -> None:
        self._write = write
        self._is_terminal = is_terminal
        self._lock = threading.Lock()
        self._open: str | None = None  # the pod whose line the cursor is on
        self._unfinished: set[str] = set()  # the pods that are in the middle of a line
        self._returned: set[str] = set()  # those that went back to its start, as a progress bar does
        self.error: BrokenPipeError | Refusal | None = None  # why nothing more can be printed

    def follow(self, pod: str, pipe: int, is_over: threading.Event) -> None:
        """Print what comes through the pipe, until it closes, or falls silent when the run is over."""
        decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        held, due = "", 0.0
        while True:
            if select.select([pipe], [], [], _PATIENCE)[0]:
                if not (data := os.read(pipe, _CHUNK)):
                    break
                lines, newline, rest = (held + decoder.decode(data)).rpartition("\n")
                due = time.monotonic() + _PATIENCE if newline or not held else due
                self._print(pod, lines + newline)
                held = rest
            elif is_over.is_set():
                break
            if time.monotonic() >= due or len(held) > _CHUNK:
                self._print(pod, held)
                held = ""
        self._print(pod, held + decoder.decode(b"", final=True), is_last=True)

    def _print(self, pod: str, text: str, is_last: bool = False) -> None:
        with self._lock:
            shown = "".join(self._show(pod, piece) for piece in re.split("([\r\n])", without_steering(text)) if piece)
            shown += self._show(pod, "\n") if is_last and pod in self._unfinished else ""
            try:
                if shown and not self.error:
                    self._write(shown)
            except (BrokenPipeError, Refusal) as error:
                self.error = error

    def _show(self, pod: str, piece: str) -> str:
        """Return what to print for a line end, a carriage return, or the text between two of those."""
        if piece == "\r":
            self._returned.add(pod)
            return ""
        if piece == "\n":
            blank_line = "" if pod in self._unfinished else self._start(pod)
            self._unfinished.discard(pod)
            if self._open != pod:  # another pod has ended the line already
                return ""
            self._open = None
            return f"{blank_line}\n"
        start = self._start(pod) if self._open != pod or pod in self._returned else ""
        return start + with_controls_escaped(piece)

    def _start(self, pod: str) -> str:
        """Start a line of the pod's. On a terminal, one that it went back on is drawn over."""
        end = "\r\x1b[K" if self._open == pod and self._is_terminal else "\n" if self._open else ""
        self._open = pod
        self._unfinished.add(pod)
        self._returned.discard(pod)
        return f"{end}[{pod}] "
