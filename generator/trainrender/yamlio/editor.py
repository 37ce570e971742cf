"""Edit documents in a user's file, and leave the rest of it as it is."""

import io
import json
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from trainrender.documents import clone
from trainrender.yamlio.origins import parses_to
from trainrender.yamlio.reader import with_plain_line_ends
from trainrender.yamlio.splice import comments, spliced


def edited(text: str, value: Any, edit: Callable[[Any], None]) -> str | None:
    """Return one document's text after the edit, with all its comments, or None if that can't be had."""
    wanted = clone(value)
    edit(wanted)
    crlf, text = "\r\n" in text, with_plain_line_ends(text)
    if _is_json_for(text, value):
        indent = re.search(r"\n([ \t]+)", text)
        result = json.dumps(wanted, indent=indent[1] if indent else None, ensure_ascii=False) + "\n"
    else:
        head = re.match(r"(?:(?:[ \t]*(?:#.*)?|%.*|(?:---|\.\.\.)(?:[ \t]+#.*|[ \t]*))\n)*", text)
        start = head.end() if head else 0
        if (body := _edited_yaml(text[start:], value, wanted, edit)) is None:
            return None
        result = text[:start] + body
    return result.replace("\n", "\r\n") if crlf else result


def _edited_yaml(text: str, value: Any, wanted: Any, edit: Callable[[Any], None]) -> str | None:
    """Edit as few lines as will do. ruamel restyles lines that it needn't, so its whole text is the last resort."""
    if not parses_to(text, value):  # JSON values in a row can share a line
        return None
    attempts = _attempts(text, value, wanted, _round_trip(text, edit))
    try:
        return next((new for new in attempts if parses_to(new, wanted) and not comments(text) - comments(new)), None)
    except yaml.YAMLError:  # the scanner that finds comments refuses some tabs that libyaml takes
        return None


def _attempts(text: str, value: Any, wanted: Any, restyled: str) -> Iterator[str]:
    for spelling in (restyled, ""):
        with suppress(LookupError, TypeError, yaml.YAMLError):
            yield spliced(text, value, wanted, spelling)
    yield restyled


def _is_json_for(text: str, value: Any) -> bool:
    try:
        return bool(json.loads(text) == value)
    except ValueError:
        return False


def _round_trip(text: str, edit: Callable[[Any], None]) -> str:
    editor, out = YAML(), io.StringIO()
    editor.preserve_quotes, editor.width = True, 2**20
    mapping = re.search(r"(?m)^\w+:.*\n(?:\s*#.*\n)*( +)\w", text)
    dash = re.search(r"(?m)^( *)\w+:[ \t]*(?:#.*)?\n(?:\s*#.*\n)*\1( *)(- +)", text)
    offset, dash_width = (len(dash[2]), len(dash[3])) if dash else (0, 2)
    editor.indent(mapping=len(mapping[1]) if mapping else 2, sequence=offset + dash_width, offset=offset)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            node = editor.load(text)
            edit(node)
            editor.dump(node, out)
        return out.getvalue()
    except (YAMLError, KeyError, ValueError):  # as when anchors tie the edited fields to others
        return ""
