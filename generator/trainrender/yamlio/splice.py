"""Rewrite only the entries of a document whose values have changed, and keep every other line as it is."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Any

import yaml

from trainrender.documents import dig
from trainrender.findings import FieldPath
from trainrender.yamlio.outline import Entry, outline
from trainrender.yamlio.writer import write


def spliced(text: str, old: Any, new: Any, restyled: str) -> str:
    """Change the text of the old value into that of the new. Raises LookupError or YAMLError.

    New entries are taken from `restyled`, which is another spelling of the new value.
    """
    lines, entries = text.splitlines(keepends=True), dict(outline(text))
    for path, keys in _changes(old, new, (), entries):
        regions = [entries[(*path, key)] for key in keys if (*path, key) in entries]
        had = comments("".join("".join(lines[entry.start.line : entry.end]) for entry in regions))
        pad, fresh = " " * regions[0].start.column, ""
        for key in (key for key in keys if key in dig(new, *path)):
            fresh += textwrap.indent(_spelling((*path, key), dig(new, *path, key), restyled, had), pad)
        lost = had - comments(fresh)
        for entry in regions:  # emptied, not removed, so that the other entries stay where they were
            lines[entry.start.line : entry.end] = [""] * (entry.end - entry.start.line)
        lines[regions[0].start.line] = "".join(f"{pad}{comment}\n" for comment in lost.elements()) + fresh
    return "".join(lines)


def comments(text: str) -> Counter[str]:
    """Count each comment of the text."""
    gaps, position = [], 0
    for token in yaml.scan(text):
        if isinstance(token, yaml.ScalarToken):
            start = token.start_mark.index
            gaps.append(text[position : text.index("\n", start) if token.style in ("|", ">") else start])
            position = token.end_mark.index
    return Counter(comment.rstrip() for gap in (*gaps, text[position:]) for comment in re.findall("#.*", gap))


def _changes(
    old: Any, new: Any, path: FieldPath, entries: dict[FieldPath, Entry]
) -> Iterator[tuple[FieldPath, list[Any]]]:
    """Yield each block mapping with its keys that go, come or change, those that it had first."""
    keys = []
    for key in range(len(old)) if isinstance(old, list) else {**old, **new}:
        before, after = dig(old, key), dig(new, key)
        if before == after and (isinstance(old, list) or (key in old) == (key in new)):
            continue
        both_mappings = isinstance(before, dict) and isinstance(after, dict) and after
        both_lists = isinstance(before, list) and isinstance(after, list) and len(before) == len(after)
        if (both_mappings or both_lists) and entries[(*path, key)].is_block:
            yield from _changes(before, after, (*path, key), entries)
        else:
            keys.append(key)
    if keys:
        yield path, keys


def _spelling(path: FieldPath, value: Any, restyled: str, own_comments: Counter[str]) -> str:
    """Return the text of one entry, not indented."""
    try:
        entry = dict(outline(restyled))[path] if isinstance(value, dict | list) and value else None
    except (KeyError, yaml.YAMLError):
        entry = None
    if not entry:
        return write({str(path[-1]): value})
    lines = restyled.splitlines(keepends=True)[entry.start.line : entry.end]
    # ruamel takes along the comments after a moved node, and those belong to the next entry.
    strays = comments("".join(lines)) - own_comments
    return "".join(re.sub(f"^ {{0,{entry.start.column}}}", "", line) for line in lines if line.strip() not in strays)
