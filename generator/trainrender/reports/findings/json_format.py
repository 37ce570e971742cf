"""Write findings as JSON."""

import json
from collections.abc import Sequence

from trainrender.findings import Finding

_JSON_FIELDS = ("severity", "code", "file", "line", "object", "path", "message", "fix")


def as_json(findings: Sequence[Finding]) -> str:
    """Write the findings as a JSON array."""
    entries = [{field: getattr(found, field) or None for field in _JSON_FIELDS} for found in findings]
    return json.dumps(entries, indent=2) + "\n"
