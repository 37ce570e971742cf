"""Edit documents in a user's file, and leave the rest of it as it is."""

from __future__ import annotations

import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from trainrender.documents import clone
from trainrender.yamlio.origins import holds
from trainrender.yamlio.reader import with_plain_line_ends


def edited(text: str, value: Any, edit: Callable[[Any], None]) -> str | None:
    """One document's text after the edit, with all its comments. None if that can't be had."""
    wanted = clone(value)
    edit(wanted)
    crlf, text = "\r\n" in text, with_plain_line_ends(text)
    if _is_json(text):
        indent = re.search(r"\n([ \t]+)", text)
        result = json.dumps(wanted, indent=indent[1] if indent else None, ensure_ascii=False) + "\n"
    else:
        head = re.match(r"(?:(?:[ \t]*(?:#.*)?|%.*|(?:---|\.\.\.)(?:[ \t]+#.*|[ \t]*))\n)*", text)
        start = head.end() if head else 0
        body = _round_trip(text[start:], edit)
        if body is None or not holds(body, wanted):
            return None
        result = text[:start] + body
    return result.replace("\n", "\r\n") if crlf else result


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except ValueError:
        return False


def _round_trip(text: str, edit: Callable[[Any], None]) -> str | None:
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
        return _with_comments_of(text, out.getvalue())
    except (YAMLError, yaml.YAMLError, KeyError, ValueError):  # as when anchors tie the edited fields to others
        return None


def _with_comments_of(before: str, after: str) -> str:
    """ruamel drops the comments of a removed key. They go back in above the first changed line."""
    lost = list((_comments(before) - _comments(after)).elements())
    old_lines, lines = before.split("\n"), after.split("\n")
    first = next((index for index, (old, new) in enumerate(zip(old_lines, lines, strict=False)) if old != new), 0)
    indent = lines[first][: len(lines[first]) - len(lines[first].lstrip(" "))]
    return "\n".join([*lines[:first], *(indent + comment for comment in lost), *lines[first:]])


def _comments(text: str) -> Counter[str]:
    between, position = [], 0
    for token in yaml.scan(text):
        if isinstance(token, yaml.ScalarToken):
            between.append(text[position : token.start_mark.index])
            position = token.end_mark.index
    return Counter(comment.rstrip() for gap in (*between, text[position:]) for comment in re.findall("#.*", gap))
