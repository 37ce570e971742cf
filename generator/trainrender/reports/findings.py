"""Write findings for programs to read."""

import json
from collections.abc import Sequence

from trainrender.findings import Finding, printable

_JSON_FIELDS = ("severity", "code", "file", "line", "object", "path", "message", "fix")


def as_json(findings: Sequence[Finding]) -> str:
    """Write the findings as a JSON array."""
    return (
        json.dumps([{field: getattr(found, field) or None for field in _JSON_FIELDS} for found in findings], indent=2)
        + "\n"
    )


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
