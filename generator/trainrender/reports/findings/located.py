"""Give each finding the file, line and fingerprint that SARIF and GitLab demand."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from trainrender.findings import Finding
from trainrender.findings.wording import printable


class Repository(NamedTuple):
    """A Repository says where the paths in a report start."""

    top: str
    default_file: str  # for a finding that has none of its own, such as one about a bundled runtime


class Located(NamedTuple):
    """A Located is a finding in a file of the repository."""

    finding: Finding
    text: str
    path: str
    line: int
    fingerprint: str  # which stays the same when lines are added above it


def locate(findings: Sequence[Finding], repository: Repository) -> Iterator[Located]:
    """Place the findings in the repository."""
    seen: Counter[tuple[str, ...]] = Counter()
    for found in findings:
        has_file = bool(found.file) and not found.file.startswith("<")
        file = os.path.realpath(found.file if has_file else repository.default_file)
        path = PurePath(os.path.relpath(file, repository.top)).as_posix()
        text = printable(found.detail if has_file or not found.file else f"{found.file}: {found.detail}")
        seen[key := (found.code, path, text)] += 1  # equal fingerprints would merge
        fingerprint = hashlib.sha256(ascii((key, seen[key])).encode()).hexdigest()[:32]
        yield Located(found, text, path, (has_file and found.line) or 1, fingerprint)
