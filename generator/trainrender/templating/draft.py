"""Define what the sandbox gives for a template. It is apart from slots.py, so that the worker needs no YAML."""

import json
from typing import Any, NamedTuple

# Private-use characters, which YAML takes for letters.
SLOT = "\ue000{}\ue001"
LINE_MARK = "\ue002{}\ue001"  # ends each line of a draft, with the template's line that wrote it


class Draft(NamedTuple):
    """A Draft is a template's output with slots in it, and the values for those slots."""

    text: str
    values: list[Any]


def as_text(value: object) -> str:
    """Spell a value as part of a string."""
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, sort_keys=True)
