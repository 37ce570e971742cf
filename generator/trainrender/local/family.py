"""Find and signal all that a pod's process has started.

No container holds them together. torchrun's workers start sessions of their own, and outlive a torchrun that is
killed. So a process belongs if it has the pod's mark among its variables, or its group, or a parent that belongs.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

MARK = "TRAINRENDER_POD"


class Entry(NamedTuple):
    """An Entry is one live process of this machine."""

    pid: int
    parent: int
    group: int
    environment: bytes


class Family:
    """A Family is a process that leads a group, and its descendants."""

    def __init__(self, leader: int, mark: str) -> None:
        self._leader = leader
        self._mark = f"{MARK}={mark}".encode()
        self.members = {leader}

    def update(self, table: Sequence[Entry]) -> None:
        """Add the new members, and forget those that have ended."""
        members: set[int] = set()
        found = {
            each.pid
            for each in table
            if each.pid in self.members or each.group == self._leader or self._mark in each.environment
        }
        while found:
            members |= found
            found = {each.pid for each in table if each.parent in found} - members
        self.members = members

    def send(self, signal: int) -> None:
        """Send the signal to each member. One that has become another user's is beyond reach, and is forgotten."""
        for pid in sorted(self.members):
            try:
                os.kill(pid, signal)
            except (ProcessLookupError, PermissionError):
                self.members.discard(pid)


def process_table() -> list[Entry]:
    """List the live processes. A Linux may have no ps, and macOS has no /proc."""
    return list(from_proc() if sys.platform == "linux" else from_ps())


def from_proc() -> Iterator[Entry]:
    """Yield the live processes as Linux lists them."""
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has just ended
            state, parent, group = (folder / "stat").read_bytes().rpartition(b")")[2].split()[:3]
            if state != b"Z":
                yield Entry(int(folder.name), int(parent), int(group), _environment(folder))


def from_ps() -> Iterator[Entry]:
    """Yield the live processes as ps lists them, each with its variables after its command."""
    command = ["ps", "axeww", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "state=", "-o", "command="]
    listing = subprocess.run(command, capture_output=True, start_new_session=True)  # out of the reach of Ctrl-C
    for line in listing.stdout.splitlines():
        pid, parent, group, rest = line.split(maxsplit=3)
        if not rest.startswith(b"Z"):
            yield Entry(int(pid), int(parent), int(group), rest)


def _environment(folder: Path) -> bytes:
    try:
        return (folder / "environ").read_bytes()
    except OSError:  # it is another user's
        return b""
