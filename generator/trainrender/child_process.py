"""Run one of our own modules in a second process, and exchange lines with it."""

import contextlib
import os
import subprocess
import sys
import weakref

# The path is set before any import, so that nothing comes from the working folder, which is the user's.
_START = "import sys; sys.path[:] = sys.argv[1:]; from {module} import serve; serve()"
_NEEDED_BY_PYTHON = ("SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONHOME")


class ChildProcess:
    """A ChildProcess runs a module's `serve`. It has none of our memory or environment, so it never sees the seed.

    It knows only what it is sent, which is why keys and users' templates never share one. multiprocessing won't do: a
    fork would copy memory and environment, and a spawn would run the caller's script again.
    """

    def __init__(self, module: str) -> None:
        environment = {name: os.environ[name] for name in _NEEDED_BY_PYTHON if name in os.environ}
        self._process = subprocess.Popen(
            [sys.executable or "", "-S", "-c", _START.format(module=module), *filter(None, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**environment, "PYTHONHASHSEED": "0"},
        )
        self._end = weakref.finalize(self, _end, self._process)  # a run that is refused early never closes it

    def send(self, line: str) -> None:
        """Write a line to its standard input."""
        with contextlib.suppress(OSError):  # if it has ended, the missing answer says so
            if self._process.stdin:
                self._process.stdin.write(f"{line}\n".encode())
                self._process.stdin.flush()

    def receive(self) -> bytes | None:
        """Wait for its next line, or return None if it has ended."""
        line = self._process.stdout.readline() if self._process.stdout else b""
        return line if line.endswith(b"\n") else None

    def close(self) -> None:
        """End the process."""
        self._end()


def _end(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError), process:
        process.kill()
