"""Write to standard output and error, in UTF-8 and with \\n whatever the locale."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from typing import TextIO

from trainrender.documents import Document
from trainrender.findings import Finding, Refusal, finding, has_errors
from trainrender.findings.wording import printable

DONE = 0
FAILED = 1
USAGE = 2

_QUIET_SECONDS = 1
_COLOURS = {"error": "1;31", "warning": "1;33", "info": "36"}  # bold red, bold yellow and cyan


def write_stdout(text: str) -> None:
    """Write the command's result. Raises Refusal if that fails, or BrokenPipeError if the reader has gone."""
    if sys.stdout is None:
        raise Refusal(finding("unwritable", "is closed", file="<stdout>"))
    rest = memoryview(text.encode("utf-8", "backslashreplace"))
    try:
        while rest:  # an unbuffered stream may take only a part
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        discard(sys.stdout)
        raise Refusal(finding("unwritable", f"can't be written: {error.strerror}", file="<stdout>")) from None


def write_stderr(*lines: str) -> None:
    """Write these lines for the user, as plain text."""
    _tell("".join(f"{printable(line)}\n" for line in lines))


def with_progress(jobs: Sequence[Document]) -> Iterator[Document]:
    """Yield the jobs. On a terminal, count them on one line once they take long, and clear it at the end."""
    if not is_terminal(sys.stderr):
        yield from jobs
        return
    due, is_shown = time.monotonic() + _QUIET_SECONDS, False
    try:
        for count, job in enumerate(jobs):
            if (now := time.monotonic()) >= due:
                _tell(f"\rrendered {count:,} of {len(jobs):,} jobs")
                due, is_shown = now + 0.1, True
            yield job
    finally:
        _tell("\r\x1b[K" if is_shown else "")


def has_no_input() -> bool:
    """Tell whether standard input is closed, a terminal or the null device, so that nothing is piped in."""
    try:
        return (
            not sys.stdin or sys.stdin.isatty() or os.path.samestat(os.fstat(sys.stdin.fileno()), os.stat(os.devnull))
        )
    except OSError:  # a program has put a stream of its own there
        return False


def is_terminal(stream: TextIO | None) -> bool:
    """Tell whether the stream goes to a terminal that can redraw a line."""
    return bool(stream and stream.isatty()) and os.environ.get("TERM") != "dumb"


def discard(stream: TextIO) -> None:
    """Send a broken stream's output nowhere. Otherwise Python tries to flush it as it exits, and fails."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_findings(findings: Sequence[Finding]) -> int:
    """Print the findings, and return the exit code that follows from them."""
    is_coloured = is_terminal(sys.stderr) and not os.environ.get("NO_COLOR")
    _tell("".join(f"{_coloured(found) if is_coloured else found}\n" for found in findings))
    return FAILED if has_errors(findings) else DONE


def _coloured(found: Finding) -> str:
    return found.line_of_text(f"\x1b[{_COLOURS[found.severity]}m{found.severity}\x1b[0m")


def _tell(text: str) -> None:
    """Write to standard error. If nobody can read that, the run goes on all the same."""
    if sys.stderr is None:
        return
    try:
        sys.stderr.buffer.write(text.encode("utf-8", "backslashreplace"))
        sys.stderr.buffer.flush()
    except OSError:
        discard(sys.stderr)
