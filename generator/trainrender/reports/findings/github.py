"""Write findings as GitHub's workflow commands."""

from collections.abc import Sequence

from trainrender.findings import Finding
from trainrender.findings.wording import printable


def as_github(findings: Sequence[Finding]) -> str:
    """Write the findings as GitHub's workflow commands, which annotate a pull request."""
    return "".join(map(_annotation, findings))


def _annotation(found: Finding) -> str:
    place = {"file": found.file, "line": found.line} if not found.file.startswith("<") else {}
    properties = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in {**place, "title": found.code}.items()
        if value
    )
    return f"::{'notice' if found.severity == 'info' else found.severity} {properties}::{_escaped(found.detail)}\n"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")
