"""Rewrite only the entries of a document whose values have changed, and keep every other line as it is."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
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
    if not entries[()].is_block:
        raise LookupError("the entries of this document have no lines of their own")
    spellings = _Spellings(restyled)
    for path, keys in _changes(old, new, (), entries):
        regions = [entries[own_path] for key in keys if (own_path := (*path, key)) in entries]
        had = comments("".join(_text_of(entry, lines) for entry in regions))
        parent, start = dig(new, *path), regions[0].start
        remaining = [key for key in keys if isinstance(parent, list) or key in parent]
        fresh = "".join(spellings.of((*path, key), parent[key], had) for key in remaining)
        lead = lines[start.line][: start.column]  # the indent, with the dash of any item that starts on this line
        margin = lead[: len(lead) - len(lead.lstrip())]
        lost = "".join(f"{margin}{comment}\n" for comment in (had - comments(fresh)).elements())
        for entry in regions:  # emptied, not removed, so that the other entries stay where they were
            lines[entry.start.line : entry.end] = [""] * (entry.end - entry.start.line)
        lines[start.line] = lost + (fresh and lead + textwrap.indent(fresh, " " * start.column)[start.column :])
    return "".join(lines)


def comments(text: str) -> Counter[str]:
    """Count each comment of the text. Raises YAMLError."""
    if "#" not in text:
        return Counter()  # PyYAML's scanner is slow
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
    """Yield each block mapping with its keys that go, come or change, those that it had first.

    The items of a list don't move, so each that changes comes by itself.
    """
    keys = []
    for key in range(len(old)) if isinstance(old, list) else {**old, **new}:
        before, after = dig(old, key), dig(new, key)
        if before == after and (isinstance(old, list) or (key in old) == (key in new)):
            continue
        both_mappings = isinstance(before, dict) and isinstance(after, dict) and after
        both_lists = isinstance(before, list) and isinstance(after, list) and len(before) == len(after)
        own_path = (*path, key)
        if (both_mappings or both_lists) and entries[own_path].is_block:
            yield from _changes(before, after, own_path, entries)
        elif isinstance(old, list):
            yield path, [key]
        else:
            keys.append(key)
    if keys:
        yield path, keys


class _Spellings:
    """_Spellings holds the text for each entry of the new value, as far as the restyled document has one."""

    def __init__(self, restyled: str) -> None:
        self._lines = restyled.splitlines(keepends=True)
        self._entries = dict(outline(restyled))

    def of(self, path: FieldPath, value: Any, own_comments: Counter[str]) -> str:
        """Return the text of one entry, not indented and without a dash."""
        if not (isinstance(value, dict | list) and value and (entry := self._entries.get(path))):
            return write(value if isinstance(path[-1], int) else {path[-1]: value})
        text = _text_of(entry, self._lines)
        # ruamel takes along the comments after a moved node, and those belong to the next entry.
        strays = comments(text) - own_comments
        lines = (line for line in text.splitlines(keepends=True) if line.strip() not in strays)
        return "".join(re.sub(f"^ {{0,{entry.start.column}}}", "", line) for line in lines)


def _text_of(entry: Entry, lines: Sequence[str]) -> str:
    """Return an entry's lines, with spaces in place of any dash before it."""
    return " " * entry.start.column + "".join(lines[entry.start.line : entry.end])[entry.start.column :]
