"""Print the lines of pods' logs as plain text."""

import re
from collections.abc import Callable

from trainrender.cluster.logs.choice import Log
from trainrender.findings.terminal import with_controls_escaped, without_steering
from trainrender.findings.wording import printable


class Printer:
    """A Printer writes the pods' lines with `write`, and what it has to say about them with `tell`."""

    def __init__(self, write: Callable[[str], None], tell: Callable[[str], None], *, names_pods: bool) -> None:
        self._write = write
        self._tell = tell
        self._names_pods = names_pods
        self._told = ""
        self._introduced: set[tuple[str, str, int]] = set()

    def introduce(self, log: Log) -> None:
        """Say whose log comes next, unless that is known, or the name in front of each line says enough."""
        is_plain = self._names_pods and not (log.exit_code or log.restart)
        if not (is_plain or (log.pod, log.container, log.restart) in self._introduced):
            self._tell(f"==> {log.title}")
        self._introduced.add((log.pod, log.container, log.restart))

    def print_line(self, log: Log, line: bytes) -> None:
        """Print one line. Each state of a progress bar gets a line of its own, so that none can hide another."""
        text = without_steering(line.decode(errors="backslashreplace")).strip("\r\n")
        front = f"[{printable(log.short_name)}] " if self._names_pods else ""
        parts = (with_controls_escaped(part) for part in re.split("\r+", text))
        self._write("".join(f"{front}{part}\n" for part in parts))

    def remark(self, text: str) -> None:
        """Tell the user something, unless it was the last remark too."""
        if text != self._told:
            self._tell(text)
        self._told = text
