"""Record the errors, warnings and notes about the input. docs/findings.md explains each code."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

FieldPath = tuple[str | int, ...]

ERRORS = (
    "unreadable",
    "unwritable",
    "yaml-syntax",
    "duplicate-key",
    "unexpanded-placeholder",
    "limit-exceeded",
    "not-kubernetes",
    "unknown-kind",
    "unknown-field",
    "missing-field",
    "wrong-type",
    "invalid-value",
    "invalid-name",
    "name-too-long",
    "duplicate-entry",
    "unknown-reference",
    "conflicting-fields",
    "reserved-env",
    "not-supported",
    "runtime-not-found",
    "runtime-ambiguous",
    "duplicate-job",
    "output-collision",
    "invalid-config",
    "ssh-seed",
    "template",
    "no-input",
    "renamed-output",
    "outside-repository",
    "foreign-namespace",
    "kustomization",
    "lock-modified",
    "job-not-found",
    "unknown-revision",
    "skip-refused",
    "jobset-version",
)
WARNINGS = (
    "field-unused",
    "tolerations-replaced",
    "storage-uri-shadowed",
    "env-replaced",
    "worker-resources-lowered",
    "multikueue",
    "null-policy",
    "initializer-mount",
    "patch-manager",
    "older-api",
    "legacy-field",
    "legacy-address",
    "ssh-key-mode",
    "empty-hostfile",
    "scheduler-name",
    "shared-subdomain",
    "processes-from-cpus",
    "feature-gate",
    "no-address",
    "large-hostfile",
    "ttl",
    "argocd-force",
    "kueue-suspend",
    "deprecated-runtime",
    "random-key",
    "key-in-package",
    "not-marked",
    "unused-config",
    "unused-runtime",
    "renamed-reference",
    "host-network-dns",
    "no-rendezvous",
    "kueue-topology",
    "not-locked",
    "misspelt-resource",
    "amount-too-small",
    "malformed-image",
    "unsplit-command",
    "no-command",
    "too-many-processes",
    "launcher-flag",
    "kueue-pod-sets",
    "kai-depends-on",
)
NOTES = (
    "external-secret",
    "stale-files",
    "pruned",
    "migrated",
    "no-migration",
    "kueue-reapply",
    "value-replaced",
    "flag-repeated",
    "held-back",
    "lock-off",
    "shared-config",
    "trial-name",
    "shared-memory",
)
CODES = (*ERRORS, *WARNINGS, *NOTES)
RULE = "rule:"  # starts the code of what a user's rule finds

_MOST_CHOICES = 64  # to compare a misspelt word with, or a document of many mistakes would take quadratic time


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


class FindingLog:
    """A FindingLog collects the findings of one run. Only here are warnings ignored, or made into errors."""

    def __init__(self) -> None:
        self._entries: list[tuple[Finding, Collection[str]]] = []
        self._ignored: tuple[str, ...] = ()
        self._topics: dict[Hashable, int] = {}
        self._start = 0

    def ignoring(self, codes: Collection[str]) -> "FindingLog":
        """Return a view that adds to this log, for a job or runtime that asks to ignore these codes."""
        view = FindingLog()
        view._entries, view._topics, view._ignored = self._entries, self._topics, (*self._ignored, *codes)
        view._start = len(self._entries)
        return view

    @property
    def has_errors(self) -> bool:
        """Tell whether an error has been added since this view was made."""
        return has_errors(found for found, _ in self._entries[self._start :])

    def add(self, *findings: Finding) -> None:
        """Add findings to the log."""
        self._entries.extend((found, self._ignored) for found in findings)

    def count(self, *topic: Hashable) -> int:
        """Count that this topic has come up, and return how often it has. A finding that many jobs share needs that."""
        times = self._topics[topic, self._ignored] = self.times(*topic) + 1
        return times

    def times(self, *topic: Hashable) -> int:
        """Return how often this topic has been counted."""
        return self._topics.get((topic, self._ignored), 0)

    def take_over(self, other: "FindingLog") -> None:
        """Add the findings of another log, with what they ignore there."""
        self._entries.extend((found, (*ignored, *self._ignored)) for found, ignored in other._entries)

    def mark(self) -> int:
        """Return the present end of the log, to rewind to."""
        return len(self._entries)

    def rewind(self, mark: int) -> None:
        """Take back all that was added after the mark."""
        del self._entries[mark:]

    def since(self, mark: int) -> list[Finding]:
        """Return all that was added after the mark."""
        return [found for found, _ in self._entries[mark:]]

    def replace(self, replacements: Mapping[Finding, Finding]) -> None:
        """Replace some of the findings by others."""
        self._entries[:] = [(replacements.get(found, found), ignored) for found, ignored in self._entries]

    def discard(self, code: str) -> None:
        """Take back every finding with this code."""
        self._entries[:] = [entry for entry in self._entries if entry[0].code != code]

    def to_report(self, ignore: Collection[str], strict: bool) -> list[Finding]:
        """Return each finding once, less the ignored ones. An error can't be ignored."""
        kept = dict.fromkeys(
            found
            for found, ignored in self._entries
            if found.severity == "error" or not (found.code in ignore or found.code in ignored)
        )
        return [found._replace(severity="error") if strict and found.severity == "warning" else found for found in kept]


def finding(code: str, message: str, fix: str = "", file: str = "", line: int | None = None) -> Finding:
    """Make a finding with the severity that its code has."""
    severity = "warning" if code in WARNINGS else "info" if code in NOTES else "error"
    return Finding(severity, code, message, fix, file, line)


def is_code(word: str) -> bool:
    """Tell whether a finding may have this code. Which rules there are is not known where that is asked."""
    return word in CODES or (word.startswith(RULE) and word != RULE)


def has_errors(findings: Iterable[Finding]) -> bool:
    """Tell whether any of the findings is an error."""
    return any(found.severity == "error" for found in findings)


def describe(kind: str, namespace: str, name: str) -> str:
    """Name an object, as in `TrainJob ml/sft`."""
    return f"{kind} {namespace}/{name}" if namespace and name else f"{kind} {name}".strip()


def dotted(path: FieldPath) -> str:
    """Spell a field path, as in `spec.env[0].name` or `metadata.labels[example.com/team]`."""
    steps = (f"[{step}]" if isinstance(step, int) or "." in step or "/" in step else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def printable(text: str) -> str:
    """Escape line ends and control characters, so that text from the input can't forge a line or steer a terminal."""
    return text if text.isprintable() else "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def shown(value: object) -> str:
    """Spell a value for a message: short, on one line, and in YAML's words."""
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return repr(f"{value[:77]}..." if isinstance(value, str) and len(value) > 80 else value)


def first_of(names: Sequence[str]) -> str:
    """Name the first of several things, and count the others."""
    return f"{names[0]} and {len(names) - 1:,} more" if names[1:] else names[0]


def nearest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """Return the known word that is most like this one, or None if none is close."""
    from difflib import get_close_matches
    from unicodedata import normalize

    by_lower_case = {name.lower(): name for name in known}
    matches = get_close_matches(normalize("NFKC", word[:100]).lower(), by_lower_case, 1, cutoff)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Suggest the nearest known word, or failing that list them all if they are few."""
    choices = list(islice(filter(None, known), _MOST_CHOICES))
    if match := nearest(word, choices):
        return f"did you mean {match}?"
    return f"the choices are {', '.join(choices)}" if 0 < len(choices) <= 12 else ""
