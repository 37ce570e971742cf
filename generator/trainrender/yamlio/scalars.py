"""Say what an unquoted scalar means.

These are Go's rules, which no stock Python loader follows: no dates, no base 60.
"""

import math
import re
from functools import lru_cache

from trainrender.documents import NO, YES, YesOrNo

_CONSTANTS: dict[str, object] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **{f"{sign}.{word}": float(f"{sign}inf") for sign in ("", "+", "-") for word in ("inf", "Inf", "INF")},
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_INTEGER = r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]+)|0|[1-9][0-9]*)"
_FLOAT = r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"


@lru_cache(maxsize=4096)
def resolve(text: str) -> object:
    """Return the null, boolean, number or string that this unquoted text stands for."""
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if text[0] in "0123456789+-." and not text.startswith("--"):
        return _number(text)
    return YesOrNo(text) if text in YES or text in NO else text


def _number(text: str) -> object:
    if text.isascii() and text.isdigit() and text[0] != "0" and len(text) < 19:
        return int(text)
    digits = text if text[0] == "." else text.replace("_", "")
    if len(digits) < 100 and (match := re.fullmatch(_INTEGER, digits)):
        whole = int(digits, 8 if match[1] else 0)
        if -(2**63) <= whole < 2**64:
            return whole
    if re.fullmatch(_FLOAT, digits) and math.isfinite(number := float(digits)):
        return number
    return text
