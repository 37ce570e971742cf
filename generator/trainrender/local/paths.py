"""Compare the paths of a container, and replace them by those that stand in for them here."""

import posixpath
import re
from collections.abc import Mapping

# A path starts a word, or follows one of these. The colon is for lists such as PYTHONPATH.
_START = r"""(?:(?<![^\s=:,;'"`(\[{<>|&])|(?<=:-)|(?<=file://))"""
_END = r"""(?![^\s/:,;'"`)\]}<>|&])"""
# These only look like such a start: a URL or another machine's path, and the rest of a path after "$VARIABLE".
_LOOKALIKE = r"""(?<![\w/.$@{-])(?!file:)\w[\w.@-]*:/|\$\{?\w+\}?"/"""


def replace_paths(text: str, stand_ins: Mapping[str, str]) -> str:
    """Replace each of the paths where it is a whole word, follows `=`, or starts a longer path. The longest wins."""
    if not stand_ins:
        return text
    paths = "|".join(map(re.escape, sorted(stand_ins, key=len, reverse=True)))
    pattern = f"{_LOOKALIKE}|{_START}(?P<path>{paths}){_END}"
    return re.sub(pattern, lambda match: stand_ins[match["path"]] if match["path"] else match[0], text)


def is_at_or_below(path: str, folder: str) -> bool:
    """Tell whether the path is the folder, or lies in it."""
    return f"{path}/".startswith(f"{folder}/")


def normal_path(path: str) -> str:
    """Spell a path in a container as an absolute one, with no dots and no slash at its end."""
    return posixpath.normpath(f"/{path.lstrip('/')}")
