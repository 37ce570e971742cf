"""Define the records of errors, warnings and notes about the input, and the exceptions that carry them."""

from collections.abc import Iterable
from typing import NamedTuple

from trainrender.findings.codes import NOTES, WARNINGS
from trainrender.findings.wording import describe, printable

FieldPath = tuple[str | int, ...]


class Fault(NamedTuple):
    """A Fault is something wrong with a field, before we know which file the field came from."""

    code: str
    path: FieldPath
    message: str
    fix: str = ""
    rival: FieldPath = ()  # the other field of a conflict; the finding names whichever of the two was written last


class Finding(NamedTuple):
    """A Finding is an error, a warning or a note, placed in the user's own files as far as that is known."""

    severity: str
    code: str
    message: str
    fix: str = ""
    file: str = ""
    line: int | None = None
    api_version: str = ""
    kind: str = ""
    namespace: str = ""
    name: str = ""
    path: str = ""

    @property
    def object(self) -> str:
        """Name the object that it is about, as in `TrainJob ml/sft`."""
        return describe(self.kind, self.namespace, self.name)

    @property
    def advice(self) -> str:
        """Return the message with its fix."""
        return f"{self.message}; {self.fix}" if self.fix else self.message

    @property
    def detail(self) -> str:
        """Return all that it says, apart from its place, severity and code."""
        return ": ".join(filter(None, (self.object, self.path, self.advice)))

    def line_of_text(self, severity: str) -> str:
        """Write it as one line, with its severity spelt like this."""
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        return ": ".join(filter(None, (printable(place), severity, printable(f"{self.detail} [{self.code}]"))))

    def __str__(self) -> str:
        return self.line_of_text(self.severity)


class Refusal(Exception):
    """A Refusal is raised for bad input that stops the current step.

    It carries the findings that say why, unless they are in the log already.
    """

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings


class UsageError(Exception):
    """A UsageError is raised when the flags and options make no sense together."""


def finding(code: str, message: str, fix: str = "", file: str = "", line: int | None = None) -> Finding:
    """Make a finding with the severity that its code has."""
    severity = "warning" if code in WARNINGS else "info" if code in NOTES else "error"
    return Finding(severity, code, message, fix, file, line)


def has_errors(findings: Iterable[Finding]) -> bool:
    """Tell whether any of the findings is an error."""
    return any(found.severity == "error" for found in findings)
