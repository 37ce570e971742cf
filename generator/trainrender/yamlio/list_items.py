"""Take the text of each item out of a List or ResourceList, so that it keeps its comments and style."""

import re
from itertools import pairwise
from typing import NamedTuple

from trainrender.yamlio.outline import Entry, outline


class ItemText(NamedTuple):
    """An ItemText is one item, written as a document of its own."""

    text: str
    is_doubtful: bool  # whether the move to the margin may have changed its meaning


def item_texts(text: str) -> list[ItemText]:
    """Return the text of each entry of `items`. There are none unless that is a block sequence."""
    entries = dict(outline(text, depth=2))
    listing = entries.get(("items",))
    if not listing or not listing.is_block or ("items", 0) not in entries:
        return []
    lines = text.splitlines(keepends=True)
    items = [entry for path, entry in entries.items() if len(path) == 2 and path[0] == "items"]
    dashes = [_dash_line(lines, item) for item in items]
    column = lines[dashes[0]].index("-")
    if any(not lines[dash].startswith(" " * column + "-") for dash in dashes):
        return []
    # A comment at the dashes' level heads the next item, and a deeper one ends this one.
    starts = [listing.start.line + 1]
    for (item, _), (_, dash) in pairwise(zip(items, dashes, strict=True)):
        while dash > item.end and "#" in lines[dash - 1][: column + 1]:
            dash -= 1
        starts.append(dash)
    later_keys = (entry.start.line for path, entry in entries.items() if len(path) == 1)
    starts.append(min((line for line in later_keys if line >= listing.end), default=len(lines)))
    for dash in dashes:
        lines[dash] = lines[dash].replace("-", " ", 1)
    return [_moved_to_margin("".join(lines[start:end]), column + 2) for start, end in pairwise(starts)]


def _dash_line(lines: list[str], item: Entry) -> int:
    """Find the line of an item's dash, which has no mark. Only comments can stand between the two."""
    line = item.start.line
    if not lines[line][: item.start.column].strip():
        line -= 1
    while line > 0 and not lines[line].lstrip(" ").startswith("-"):
        line -= 1
    return line


def _moved_to_margin(text: str, indent: int) -> ItemText:
    left_of_indent = re.search(rf"(?m)^ {{0,{indent - 1}}}[^ #\n]", text)
    moved = re.sub(rf"\n {{1,{indent}}}", "\n", f"\n{text}")
    starts_like_a_marker = any(f"\n{marker}" in moved for marker in ("---", "...", "%"))
    return ItemText(moved.lstrip("\n"), bool(left_of_indent) or starts_like_a_marker)
