"""Rewrite only the entries of a document whose values have changed, and keep every other line as it is."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml
from yaml.events import CollectionEndEvent, CollectionStartEvent, MappingStartEvent, NodeEvent

from trainrender.documents import dig
from trainrender.findings import Path
from trainrender.yamlio.loader import events
from trainrender.yamlio.writer import write


class _Entry(NamedTuple):
    start: int  # its lines, without the comments around it
    end: int
    column: int
    is_block: bool  # whether the entries of its value have lines of their own


def spliced(text: str, old: Any, new: Any, restyled: str) -> str:
    """New entries are taken from `restyled`, another spelling of the new document. Raises LookupError or YAMLError."""
    lines, entries = text.splitlines(keepends=True), _entries(text)
    for path, keys in _changes(old, new, (), entries):
        regions = [entries[(*path, key)] for key in keys if (*path, key) in entries]
        had = comments("".join("".join(lines[entry.start : entry.end]) for entry in regions))
        pad, fresh = " " * regions[0].column, ""
        for key in (key for key in keys if key in dig(new, *path)):
            fresh += textwrap.indent(_spelling((*path, key), dig(new, *path, key), restyled, had), pad)
        lost = had - comments(fresh)
        for entry in regions:  # emptied, not removed, so that the other entries stay where they were
            lines[entry.start : entry.end] = [""] * (entry.end - entry.start)
        lines[regions[0].start] = "".join(f"{pad}{comment}\n" for comment in lost.elements()) + fresh
    return "".join(lines)


def comments(text: str) -> Counter[str]:
    gaps, position = [], 0
    for token in yaml.scan(text):
        if isinstance(token, yaml.ScalarToken):
            start = token.start_mark.index
            gaps.append(text[position : text.index("\n", start) if token.style in ("|", ">") else start])
            position = token.end_mark.index
    return Counter(comment.rstrip() for gap in (*gaps, text[position:]) for comment in re.findall("#.*", gap))


def _changes(old: Any, new: Any, path: Path, entries: dict[Path, _Entry]) -> Iterator[tuple[Path, list[Any]]]:
    """Each block mapping with keys that go, come or change, those that it had first."""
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


def _spelling(path: Path, value: Any, restyled: str, own_comments: Counter[str]) -> str:
    """One entry, not indented."""
    try:
        entry = _entries(restyled)[path] if isinstance(value, dict | list) and value else None
    except (KeyError, yaml.YAMLError):
        entry = None
    if not entry:
        return write({str(path[-1]): value})
    lines = restyled.splitlines(keepends=True)[entry.start : entry.end]
    # ruamel takes along the comments after a moved node, and those belong to the next entry.
    strays = comments("".join(lines)) - own_comments
    return "".join(re.sub(f"^ {{0,{entry.column}}}", "", line) for line in lines if line.strip() not in strays)


def _entries(text: str) -> dict[Path, _Entry]:
    next_event, found = events(text), {}

    def read(start: Any, path: Path) -> int:
        """Returns the line after the node's last."""
        end, index, last = 0, 0, start
        while isinstance(start, CollectionStartEvent) and not isinstance(last := next_event(), CollectionEndEvent):
            keyed = isinstance(start, MappingStartEvent)
            step, value = (getattr(last, "value", ""), next_event()) if keyed else (index, last)
            end, index = read(value, (*path, step)), index + 1
            is_block = isinstance(value, CollectionStartEvent) and not value.flow_style
            found[(*path, step)] = _Entry(last.start_mark.line, end, last.start_mark.column, is_block)
        if isinstance(start, CollectionStartEvent) and not start.flow_style:
            return end
        return int(last.end_mark.line + (last.end_mark.column > 0))

    while (event := next_event()) and not isinstance(event, NodeEvent):
        pass
    if event:
        read(event, ())
    return found
