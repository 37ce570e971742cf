"""Decide which jobs `--update` asks for."""

import shlex
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

from trainrender.documents import Document
from trainrender.findings import Finding, finding
from trainrender.findings.wording import shown


def matching_patterns(patterns: Sequence[str], namespaces: Collection[str], names: Collection[str]) -> set[str]:
    """Return the patterns, each `name` or `namespace/name`, that match a job which goes by these names."""

    def matches(pattern: str) -> bool:
        namespace, slash, name = pattern.rpartition("/")
        in_namespace = not slash or any(fnmatchcase(each, namespace) for each in namespaces)
        return in_namespace and any(fnmatchcase(each, name) for each in names)

    return set(filter(matches, patterns))


def unmatched_errors(patterns: Iterable[str], matched: Collection[str]) -> list[Finding]:
    """Make an error for each pattern that has matched no job."""
    fix = "write NAME or NAMESPACE/NAME, and put a pattern in quotes"
    unmatched = (pattern for pattern in patterns if pattern not in matched)
    return [finding("job-not-found", f"--update {shown(pattern)} matches no job", fix) for pattern in unmatched]


def address(job: Document) -> str:
    """Return the name by which `--update` finds the job."""
    return f"{job.namespace}/{job.name}" if job.namespace else job.name


def update_flag(job: Document) -> str:
    """Return the flag that renders the job afresh."""
    return f"--update {shlex.quote(address(job))}"
