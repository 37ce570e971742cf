"""What we have to say about the input, as records. docs/findings.md explains each code."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

Path = tuple[str | int, ...]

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
)
NOTES = ("external-secret", "stale-files", "pruned", "migrated")
CODES = (*ERRORS, *WARNINGS, *NOTES)


class Fault(NamedTuple):
    """Something wrong at a path, before we know which file it came from."""

    code: str
    path: Path
    message: str
    fix: str = ""
    rival: Path = ()  # the other field of a conflict; whichever of the two was written last is to blame


class Finding(NamedTuple):
    """An error, warning or note, placed in the user's own files as far as that is known."""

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
        return describe(self.kind, self.namespace, self.name)

    @property
    def advice(self) -> str:
        return f"{self.message}; {self.fix}" if self.fix else self.message

    @property
    def detail(self) -> str:
        return ": ".join(filter(None, (self.object, self.path, self.advice)))

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        text = ": ".join(filter(None, (place, self.severity, f"{self.detail} [{self.code}]")))
        # Names come from the input, and must not forge a line or steer the terminal.
        return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


class Refusal(Exception):
    """Bad input that stops the current step."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings


def finding(code: str, message: str, fix: str = "", file: str = "", line: int | None = None) -> Finding:
    severity = "warning" if code in WARNINGS else "info" if code in NOTES else "error"
    return Finding(severity, code, message, fix, file, line)


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(found.severity == "error" for found in findings)


def settle(findings: Iterable[Finding], ignore: Collection[str], strict: bool = False) -> list[Finding]:
    """Each finding once, less the ignored ones. An error can't be ignored."""
    kept = [found for found in dict.fromkeys(findings) if found.severity == "error" or found.code not in ignore]
    return [found._replace(severity="error") if strict and found.severity == "warning" else found for found in kept]


def describe(kind: str, namespace: str, name: str) -> str:
    return f"{kind} {namespace}/{name}" if namespace and name else f"{kind} {name}".strip()


def dotted(path: Path) -> str:
    """spec.env[0].name, or metadata.labels[example.com/team]."""
    steps = (f"[{step}]" if isinstance(step, int) or "." in step or "/" in step else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def shown(value: object) -> str:
    """A value as a message names it: short, on one line, and in YAML's words."""
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return repr(f"{value[:77]}..." if isinstance(value, str) and len(value) > 80 else value)


def nearest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    from difflib import get_close_matches
    from unicodedata import normalize

    by_lower_case = {name.lower(): name for name in known}
    matches = get_close_matches(normalize("NFKC", word[:100]).lower(), by_lower_case, 1, cutoff)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The nearest known word; failing that, all of them if they are few."""
    choices = [name for name in known if name]
    if match := nearest(word, choices):
        return f"did you mean {match}?"
    return f"the choices are {', '.join(choices)}" if 0 < len(choices) <= 12 else ""
