"""Take the text of each item out of a List or ResourceList, so that it keeps its comments and style."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple


class ItemText(NamedTuple):
    """An ItemText is one item, written as a document of its own."""

    text: str
    span: slice  # the lines of the file that it was taken from
    indent: int  # how far it was moved to the left
    is_doubtful: bool  # whether that may have changed its meaning


def item_texts(lines: Sequence[str], marks: Sequence[Any]) -> list[ItemText]:
    """Cut the items out of a file's lines. The marks are the parser's, for each item and for what follows the last."""
    if not marks:
        return []
    dashes = [_dash_line(lines, mark) for mark in marks[:-1]]
    column = lines[dashes[0]].find("-")
    if any(not lines[dash].startswith(" " * column + "-") for dash in dashes):
        return []
    starts = [_first_comment(lines, dashes[0]), *(_first_comment(lines, dash, column) for dash in dashes[1:])]
    spans = (slice(start, end) for start, end in pairwise([*starts, marks[-1].line]))
    return [_cut(lines, span, dash, column + 2) for span, dash in zip(spans, dashes, strict=True)]


def _dash_line(lines: Sequence[str], mark: Any) -> int:
    """Find the line of an item's dash, which has no mark. Only comments can stand between the two."""
    line: int = mark.line if lines[mark.line][: mark.column].strip() else mark.line - 1
    while line > 0 and _is_comment_or_blank(lines[line]):
        line -= 1
    return line


def _first_comment(lines: Sequence[str], dash: int, column: int | None = None) -> int:
    """Find the first line of the comments that head an item. Those right of the column end the item before it."""
    line = dash
    while (
        line > 0 and _is_comment_or_blank(above := lines[line - 1]) and (column is None or "#" in above[: column + 1])
    ):
        line -= 1
    return line


def _is_comment_or_blank(line: str) -> bool:
    return line.lstrip()[:1] in ("#", "")


def _cut(lines: Sequence[str], span: slice, dash: int, indent: int) -> ItemText:
    text = "".join((*lines[span.start : dash], lines[dash].replace("-", " ", 1), *lines[dash + 1 : span.stop]))
    moved = re.sub(rf"\n {{1,{indent}}}", "\n", f"\n{text}")
    # Brackets and quotes let a value run on at any column, and make any line of it look like something else.
    runs_on_at_the_left = re.search(rf"\n {{0,{indent - 1}}}[^ #\n]", text)
    has_marker = any(f"\n{marker}" in moved for marker in ("---", "...", "%"))
    ends_at_a_comment = "".join(lines[span.stop : span.stop + 1]).lstrip().startswith("#")
    return ItemText(moved.lstrip("\n"), span, indent, bool(runs_on_at_the_left or has_marker or ends_at_a_comment))
