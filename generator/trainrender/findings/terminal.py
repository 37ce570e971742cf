"""Keep what a pod prints from steering the user's terminal."""

import re

from trainrender.findings.wording import printable

_STEERING = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")  # sets a colour, or moves the cursor
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def without_steering(text: str) -> str:
    """Drop the sequences that set a colour or move the cursor."""
    return _STEERING.sub("", text)


def with_controls_escaped(text: str) -> str:
    """Write control characters as escapes, apart from tabs and line feeds."""
    return _CONTROL.sub(lambda found: printable(found[0]), text)
