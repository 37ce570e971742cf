"""Keep the text behind a document, for the lines of findings and for passing it through.

Nothing here runs for a clean job, so reading needn't record positions.
"""

import re
from functools import cached_property
from typing import TYPE_CHECKING

import yaml

from trainrender.findings import FieldPath, Refusal
from trainrender.yamlio.loader import Loader, Parsed
from trainrender.yamlio.outline import outline

if TYPE_CHECKING:
    from trainrender.yamlio.list_items import ItemText


class Stream:
    """A Stream is one file's text, with \\n line ends."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        """Split it into the lines that libyaml counts."""
        # libyaml also counts NEL, LS and PS as line ends. It refuses the others that splitlines knows.
        return self.text.splitlines(keepends=True)


class DocumentOrigin:
    """A DocumentOrigin is the origin of one document of a stream."""

    def __init__(self, stream: Stream, parsed: Parsed, keeps_text: bool = True) -> None:
        self._stream = stream
        self._parsed = parsed
        self._keeps_text = keeps_text and parsed.standalone

    def line(self, path: FieldPath) -> int | None:
        """Return the line of the deepest part of the path that the text has."""
        prefixes = (path[:length] for length in range(len(path), -1, -1))
        return next((self._line_numbers[prefix] for prefix in prefixes if prefix in self._line_numbers), None)

    def text(self) -> str | None:
        """Return the document as it was written, without its `---`, or None if that can't stand alone."""
        if not self._keeps_text:
            return None
        text = "".join(self._lines)
        if "---" in text or "..." in text:
            text = re.sub(r"(?m)^(?:---|\.\.\.)(?:[ \t]*\n|[ \t]+)", "", text)
        return text

    def is_block(self, path: FieldPath) -> bool:
        """Tell whether the string at this path is a `|` block."""
        number = self._line_numbers.get(path)
        return bool(number and re.search(r":\s+\|[-+0-9]*\s*(#.*)?$", self._stream.lines[number - 1]))

    def item_text(self, index: int) -> str | None:
        """Return one entry of `items` as a document of its own, or None if it can't be one."""
        if not self._item_texts:
            return None
        text, _, _, is_doubtful = self._item_texts[index]
        is_doubtful |= self.has_aliases and "*" in text  # its anchor may be in another item
        return None if is_doubtful and not parses_to(text, self._parsed.value["items"][index]) else text

    @property
    def has_aliases(self) -> bool:
        """Tell whether the document uses a YAML alias."""
        return self._parsed.aliased

    @property
    def span(self) -> slice:
        """Return which of the file's lines it has."""
        return slice(self._parsed.start, self._parsed.end)

    @property
    def _lines(self) -> list[str]:
        return self._stream.lines[self.span]

    @cached_property
    def _item_texts(self) -> list["ItemText"]:
        from trainrender.yamlio.list_items import item_texts

        return item_texts(self._stream.lines, self._parsed.item_marks) if self._keeps_text else []

    @cached_property
    def _line_numbers(self) -> dict[FieldPath, int]:
        lines = self._lines
        skipped = 1 if lines and lines[0].startswith("...") else 0
        offset = self._parsed.start + skipped + 1
        try:
            return {path: entry.start.line + offset for path, entry in outline("".join(lines[skipped:]))}
        except yaml.YAMLError:  # some JSON is not YAML
            return {(): self._parsed.start + 1}


class ItemOrigin:
    """An ItemOrigin is the origin of one item of a List or ResourceList."""

    def __init__(self, parent: DocumentOrigin, index: int, has_lines: bool = True) -> None:
        self._parent = parent
        self._index = index
        self._has_lines = has_lines

    def line(self, path: FieldPath) -> int | None:
        """Return the line of the deepest part of the path that the item has."""
        return self._parent.line(("items", self._index, *path)) if self._has_lines else None

    def text(self) -> str | None:
        """Return the item as it was written, or None if that can't stand alone."""
        return self._parent.item_text(self._index)

    def is_block(self, path: FieldPath) -> bool:
        """Tell whether the string at this path is a `|` block."""
        return self._has_lines and self._parent.is_block(("items", self._index, *path))


def parses_to(text: str, value: object) -> bool:
    """Tell whether the text is exactly one document with this value."""
    try:
        return [parsed.value for parsed in Loader(text).documents()] == [value]
    except (yaml.YAMLError, Refusal):
        return False
