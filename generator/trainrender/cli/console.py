"""Write to standard output and error, in UTF-8 and with \\n whatever the locale."""

import os
import sys
from collections.abc import Sequence
from typing import TextIO

from trainrender.findings import Finding, Refusal, finding, has_errors, printable

DONE = 0
FAILED = 1
USAGE = 2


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
    """Write these lines for the user, as plain text. If nobody can read them, the run goes on all the same."""
    if sys.stderr is None:
        return
    text = "".join(f"{printable(line)}\n" for line in lines)
    try:
        sys.stderr.buffer.write(text.encode("utf-8", "backslashreplace"))
        sys.stderr.buffer.flush()
    except OSError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Send a broken stream's output nowhere. Otherwise Python tries to flush it as it exits, and fails."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_findings(findings: Sequence[Finding]) -> int:
    """Print the findings, and return the exit code that follows from them."""
    write_stderr(*map(str, findings))
    return FAILED if has_errors(findings) else DONE
