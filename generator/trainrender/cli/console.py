"""Standard output and error, in UTF-8 with \\n whatever the locale."""

import sys
from collections.abc import Sequence

from trainrender.findings import Finding, Refusal, finding, has_errors

DONE = 0
FAILED = 1
USAGE = 2


class UsageError(Exception):
    """The command line makes no sense."""


def emit(text: str) -> None:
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


def say(line: str) -> None:
    sys.stderr.buffer.write(f"{line}\n".encode("utf-8", "backslashreplace"))
    sys.stderr.buffer.flush()


def report(findings: Sequence[Finding]) -> int:
    """Prints the findings, and returns the exit code that follows from them."""
    if findings:
        say("\n".join(map(str, findings)))
    return FAILED if has_errors(findings) else DONE
