"""Write findings as SARIF 2.1.0, with all the fields that GitHub's code scanning demands."""

import json
import os
import re
from collections.abc import Iterable
from urllib.parse import quote

from trainrender.documents import Object
from trainrender.findings.codes import RULE
from trainrender.reports.findings.located import Located
from trainrender.version import __version__


def as_sarif(findings: Iterable[Located]) -> str:
    """Write the findings as one run."""
    results = [_result(each) for each in findings]
    rules = [_rule(code) for code in dict.fromkeys(result["ruleId"] for result in results)]
    run = {"tool": {"driver": {"name": "trainrender", "version": __version__, "rules": rules}}, "results": results}
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _rule(code: str) -> Object:
    is_users = code.startswith(RULE)
    about = (
        f"The repository's own rule {code.removeprefix(RULE)} objects." if is_users else f"trainrender found {code}."
    )
    where = (
        "The rule is in a folder that the config lists."
        if is_users
        else "docs/reference/findings.md explains each code."
    )
    return {
        "id": code,
        "shortDescription": {"text": code},
        "fullDescription": {"text": about},
        "help": {"text": f"The message names the field and the fix. {where}"},
    }


def _result(located: Located) -> Object:
    found, line = located.finding, located.line
    region = {"startLine": line, "startColumn": 1, "endLine": line + 1, "endColumn": 1}
    return {
        "ruleId": found.code,
        "level": "note" if found.severity == "info" else found.severity,
        "message": {"text": _plain(located.text)},
        "locations": [
            {"physicalLocation": {"artifactLocation": {"uri": quote(os.fsencode(located.path))}, "region": region}}
        ],
        # GitHub's upload action works out primaryLocationLineHash itself, and warns of any other value there.
        "partialFingerprints": {"trainrender/v1": located.fingerprint},
    }


def _plain(text: str) -> str:
    """Keep text from reading as SARIF's own markup, which has links like `[text](target)`."""
    return re.sub(r"[\[\]]", r"\\\g<0>", text) if "](" in text else text
