"""Write to standard output and error, in UTF-8 and with \\n whatever the locale."""

import sys
from collections.abc import Sequence

from trainrender.findings import Finding, Refusal, finding, has_errors

DONE = 0
FAILED = 1
USAGE = 2


class UsageError(Exception):
    """A UsageError is raised when the command line makes no sense."""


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
        raise Refusal(finding("unwritable", f"can't be written: {error.strerror}", file="<stdout>")) from None


def write_stderr(line: str) -> None:
    """Write one line for the user."""
    sys.stderr.buffer.write(f"{line}\n".encode("utf-8", "backslashreplace"))
    sys.stderr.buffer.flush()


def print_findings(findings: Sequence[Finding]) -> int:
    """Print the findings, and return the exit code that follows from them."""
    if findings:
        write_stderr("\n".join(map(str, findings)))
    return FAILED if has_errors(findings) else DONE
