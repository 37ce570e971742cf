"""The text behind a document: its lines for findings, and itself for passing through.

Nothing here runs for a clean job, so reading needn't record positions.
"""

import re
from functools import cached_property
from typing import Any

import yaml
from yaml.events import CollectionEndEvent, CollectionStartEvent, MappingStartEvent, NodeEvent, ScalarEvent

from trainrender.findings import Path, Refusal
from trainrender.yamlio.loader import Loader, Parsed, events

Outline = dict[str | int, tuple[int, Any]]  # for each key or index: its line, and the outline of its value


class Stream:
    """One file's text, with \\n line ends."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        # libyaml also counts NEL, LS and PS as line ends. It refuses the others that splitlines knows.
        return self.text.splitlines(keepends=True)


class DocumentOrigin:
    def __init__(self, stream: Stream, parsed: Parsed, keeps_text: bool = True) -> None:
        self._stream = stream
        self._parsed = parsed
        self._keeps_text = keeps_text and parsed.standalone

    def line(self, path: Path) -> int | None:
        """The line of the deepest part of the path that the text has."""
        line, outline = self._outline
        for step in path:
            if step not in outline:
                break
            line, outline = outline[step]
        return line

    def text(self) -> str | None:
        if not self._keeps_text:
            return None
        text = "".join(self._lines)
        if "---" in text or "..." in text:
            text = re.sub(r"(?m)^(?:---|\.\.\.)(?:[ \t]*\n|[ \t]+)", "", text)
        return text

    def item_text(self, index: int) -> str | None:
        """One entry of `items`, as a document of its own."""
        if not self._item_texts:
            return None
        text = self._item_texts[index]
        if self.has_aliases and "*" in text and not holds(text, self._parsed.value["items"][index]):
            return None  # its anchor is in another item
        return text

    @property
    def has_aliases(self) -> bool:
        return self._parsed.aliased

    @property
    def span(self) -> slice:
        """Which of the file's lines it has."""
        return slice(self._parsed.start, self._parsed.end)

    @property
    def _lines(self) -> list[str]:
        return self._stream.lines[self.span]

    @cached_property
    def _item_texts(self) -> list[str]:
        """Cuts a block sequence at its dashes. Empty for any other layout."""
        pattern = r"(?m)^items:[ \t]*(?:#.*)?\n((?:[ \t]*(?:#.*)?\n)*( *)-[ \n])"
        if not (text := self.text()) or not (first := re.search(pattern, text)):
            return []
        indent, block = len(first[2]), text[first.start(1) - 1 :]
        if end := re.search(r"\n(?=[^\s#-]|-\S)", block):
            block = block[: end.end()]
        head, *entries = re.split(rf"\n {{{indent}}}-(?=[ \n])", block[:-1])
        if len(entries) != len(self._parsed.value["items"]) or re.search(rf"\n {{{indent + 1}}}[^ #\n]", block):
            return []
        texts: list[str] = []
        comments, margin = f"{head}\n".lstrip("\n"), re.compile(rf"\n {{1,{indent + 2}}}")
        for entry in entries:
            lines, own = f"{' ' * (indent + 1)}{entry}".split("\n"), comments
            comments = ""
            while len(texts) + 1 < len(entries) and "#" in lines[-1][: indent + 1]:
                comments = f"{lines.pop()}\n{comments}"  # at the dash's level, so it heads the next item
            texts.append(margin.sub("\n", "\n" + own + "\n".join(lines) + "\n").lstrip("\n"))
        return texts

    @cached_property
    def _outline(self) -> tuple[int | None, Outline]:
        lines = self._lines
        skipped = 1 if lines and lines[0].startswith("...") else 0
        next_event, offset = events("".join(lines[skipped:])), self._parsed.start + skipped + 1

        def outline(start: Any) -> Outline:
            entries: Outline = {}
            while isinstance(start, CollectionStartEvent) and not isinstance(first := next_event(), CollectionEndEvent):
                keyed = isinstance(start, MappingStartEvent)
                step = first.value if keyed and isinstance(first, ScalarEvent) else len(entries)
                entries[step] = first.start_mark.line + offset, outline(next_event() if keyed else first)
            return entries

        try:
            while (event := next_event()) and not isinstance(event, NodeEvent):
                pass
            return (event.start_mark.line + offset, outline(event)) if event else (None, {})
        except yaml.YAMLError:  # some JSON is not YAML
            return self._parsed.start + 1, {}


class ItemOrigin:
    """An entry of a List's or ResourceList's items."""

    def __init__(self, parent: DocumentOrigin, index: int, has_lines: bool = True) -> None:
        self._parent = parent
        self._index = index
        self._has_lines = has_lines

    def line(self, path: Path) -> int | None:
        return self._parent.line(("items", self._index, *path)) if self._has_lines else None

    def text(self) -> str | None:
        return self._parent.item_text(self._index)


def holds(text: str, value: object) -> bool:
    """Whether the text is exactly one document with this value."""
    try:
        return [parsed.value for parsed in Loader(text).documents()] == [value]
    except (yaml.YAMLError, Refusal):
        return False
