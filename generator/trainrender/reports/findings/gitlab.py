"""Write findings as GitLab's Code Quality report."""

import json
from collections.abc import Iterable

from trainrender.reports.findings.located import Located

_SEVERITIES = {"error": "blocker", "warning": "major", "info": "info"}


def as_gitlab(findings: Iterable[Located]) -> str:
    """Write the findings as one array."""
    entries = [
        {
            "description": each.text,
            "check_name": each.finding.code,
            "fingerprint": each.fingerprint,
            "severity": _SEVERITIES[each.finding.severity],
            "location": {"path": each.path, "lines": {"begin": each.line}},
        }
        for each in findings
    ]
    return json.dumps(entries, indent=2) + "\n"
