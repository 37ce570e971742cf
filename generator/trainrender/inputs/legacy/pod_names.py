"""Recognise, in arguments, scripts and settings, the ways in which text counts on a pod's name.

Nothing here depends on the job, so a ConfigMap that many jobs read is searched once. A use is looked for only
near a variable, which keeps the search linear.
"""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from trainrender.documents import Document

HOSTNAME = "HOSTNAME"

_ROLES = "(?:chief|evaluator|launcher|master|ps|worker)"
# After one slash it is a folder, and before a further index it is an address of ours.
_OLD_HOST = re.compile(
    r"(?:(?<=//)|(?<=:-)|(?<![\w/-]))(?P<job>[a-z0-9][a-z0-9-]{0,62})-"
    rf"(?:(?P<role>{_ROLES})-(?:(?P<index>[0-9]{{1,6}})(?!-?[0-9])|(?=[$%{{]))|launcher(?![\w-]))"
)
_COMMAND = "(?:hostname(?: -s)?|uname -n)"
# A program reads the host name, or a variable: $X, ${X}, $(X), environ["X"] or getenv("X").
_VALUE = re.compile(
    rf"(?:\$\(|`){_COMMAND}\b|(?<![\w$-]){_COMMAND}(?= *\|)|gethostname\(\)|platform\.node\(\)|/etc/hostname"
    r"""|(?:\$[({]?|(?:environ(?:\.get)?|getenv)[\[(]["'])(?P<variable>[A-Za-z_]\w*)"""
)
_SPAN = 120  # of the text on each side of a value, in which its use is looked for


class Use(Enum):
    """A Use is something that text does with a name such as `sft-worker-2`."""

    ADDRESS = auto()
    LAST_NUMBER = auto()  # as in ${HOSTNAME##*-}
    FIELD = auto()  # as in cut -d- -f3
    AFTER_ROLE = auto()  # as in ${HOSTNAME#*worker-}


_PIPE = r"""[)}`"' ]{0,4}\| *"""
_SPLIT = r"""["'\])]{0,3}\.r?split\(["']-["'](?:, *1)?\)"""
_DASH = r""" *["']?-["']? +"""
# What follows the value in each use, in a shell or in Python.
_FOLLOWED_BY = (
    (Use.AFTER_ROLE, rf"##?[^}}]*{_ROLES}-\}}|{_PIPE}sed [^|;]*{_ROLES}-//"),
    (
        Use.LAST_NUMBER,
        r"##\*-\}|/\*-/?\}|: -1\}"
        rf"|{_SPLIT}\[-1\]"
        r"""|["'\])]{0,3}\.rsplit\(["']-["'], *1\)\[1\]"""
        rf"|{_PIPE}(?:awk -F{_DASH}[^|]*\$NF|rev *\| *cut -d{_DASH}-f *1\b)"
        rf"|{_PIPE}(?:sed [^|;]*\.\*-//|e?grep [^|;]*[]d]\\?[+*]\$)"
        rf"|{_PIPE}sed [^|;]*\.\*-\\?\(\[0-9\]"
        r"""|[)}`" ]{1,4}=~ *\S*\(\[0-9\]\+\)\$"""
        r"""|[)}`" ]{1,4}[=!]?= *\*["']?-[0-9]+["']? """,
    ),
    (Use.FIELD, rf"{_PIPE}(?:cut -d{_DASH}-f *|awk -F{_DASH}[^|$]*\$)(?P<field>[0-9]+)\b(?![-,])"),
    (Use.FIELD, rf"{_SPLIT}\[(?P<offset>[0-9]+)\]"),
    (Use.ADDRESS, r"""[)}]?(?::(?:[0-9]{2,5}\b(?![:}])|\$[({]?\w*PORT)|(?:\.[\w$(){}-]+){1,2}\.svc\b)"""),
)
_BEFORE_ADDRESS = re.compile(
    r"""(?:(?:tcp|https?|grpc)://|--[\w-]*(?:addr|address|endpoint)[= ]|--(?:master-|master_)?host[= ]"""
    r"""|(?:_ADDR|_ADDRESS|_ENDPOINT|MASTER_HOST)=)["']?\Z"""
)
_AFTER_LAST_FIELD = re.compile(rf"""awk -F{_DASH}[^|;]*\$NF[^|;]*<<< *"?\Z""")
_ASSIGNED_TO = re.compile(r"""\b(\w+) ?= ?["']?(?:socket\.|os\.)?\Z""")
_NOTHING_MORE = re.compile(r"""[\])}`"']{0,3}(?:\s*(?:[;&\n]|\Z))""")


class OldHost(NamedTuple):
    """An OldHost is a name of the form that the operators gave their pods."""

    text: str
    job: str
    role: str
    position: int | None  # None if it is worked out at run time


class NameUse(NamedTuple):
    """A NameUse is one use of a variable that would make sense if it held a pod's name."""

    variable: str  # HOSTNAME for every way to read the host name
    use: Use
    field: int = 0  # which one it cuts, counted from 1


def without_comments(script: str) -> str:
    """Return a script without its lines of comment."""
    return re.sub(r"(?m)^[ \t]*#.*", "", script)


def old_hosts(text: str) -> Iterator[OldHost]:
    """Yield each such name in the text."""
    for match in _OLD_HOST.finditer(without_comments(text)):
        index = match["index"] if match["role"] else "0"
        yield OldHost(match[0], match["job"], match["role"] or "launcher", int(index) if index else None)


@lru_cache(maxsize=256)
def old_hosts_by_job(config_map: Document) -> Mapping[str, list[tuple[str, OldHost]]]:
    """Return each such name in a ConfigMap with its key, grouped by the job that it is of."""
    by_job: dict[str, list[tuple[str, OldHost]]] = {}
    data = config_map.data.get("data")
    for key, text in data.items() if isinstance(data, dict) else ():
        for host in dict.fromkeys(old_hosts(text)) if isinstance(text, str) else ():
            by_job.setdefault(host.job, []).append((key, host))
    return by_job


@lru_cache(maxsize=256)
def name_uses(text: str) -> tuple[NameUse, ...]:
    """Return the different uses in the text. A variable that is assigned another's value stands for that one."""
    found: dict[NameUse, None] = {}
    sources: dict[str, str] = {}
    text = without_comments(text)
    for match in _VALUE.finditer(text):
        variable = match["variable"] or HOSTNAME
        variable = sources.get(variable, variable)
        before, after = text[max(match.start() - _SPAN, 0) : match.start()], text[match.end() : match.end() + _SPAN]
        if use := _use(variable, before, after):
            found[use] = None
        if _NOTHING_MORE.match(after) and (assigned := _ASSIGNED_TO.search(before)):
            sources[assigned[1]] = variable
    return tuple(found)


def _use(variable: str, before: str, after: str) -> NameUse | None:
    for use, pattern in _FOLLOWED_BY:
        if match := re.match(pattern, after):
            numbers = match.groupdict()
            field = int(numbers["offset"]) + 1 if "offset" in numbers else int(numbers.get("field", 0))
            return NameUse(variable, use, field)
    if _AFTER_LAST_FIELD.search(before):
        return NameUse(variable, Use.LAST_NUMBER)
    is_whole = not after.startswith(("%", "#", "/"))
    return NameUse(variable, Use.ADDRESS) if is_whole and _BEFORE_ADDRESS.search(before) else None
