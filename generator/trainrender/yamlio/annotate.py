"""Add one annotation to a document's text, and touch nothing else.

ruamel would take 10 ms a document, and would restyle some of it.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from yaml.events import CollectionEndEvent, CollectionStartEvent, MappingStartEvent, NodeEvent, ScalarEvent

from trainrender.documents import Document, Origin
from trainrender.findings import Path
from trainrender.yamlio.loader import events
from trainrender.yamlio.origins import holds


class _Edited(NamedTuple):
    original: Origin
    edited: str | None

    def line(self, path: Path) -> int | None:
        return self.original.line(path)

    def text(self) -> str | None:
        return self.edited


def annotated(document: Document, key: str, value: str) -> Document:
    """The key and value must need no escaping. The result has no text if the edit can't be made there."""
    if document.annotations.get(key) == value:
        return document
    metadata = {**document.data["metadata"], "annotations": {**document.annotations, key: value}}
    data, entry = {**document.data, "metadata": metadata}, f'{key}: "{value}"'
    text = document.origin.text() if document.origin else None
    if text and key in document.annotations:
        text = re.sub(rf"{re.escape(key)}: *[^\s,}}]+", entry, text, count=1)
    elif text:
        text = _insert(text, entry)
    if text and ("*" in text or key in document.annotations) and not holds(text, data):
        text = None  # through an alias, the entry shows up elsewhere too
    return Document(data, document.file, document.origin and _Edited(document.origin, text))


def _insert(text: str, entry: str) -> str | None:
    next_event = events(text)
    while not isinstance(mapping := next_event(), NodeEvent):
        pass
    for key in ("metadata", "annotations"):
        first, value = _find(next_event, key)
        if value is None:
            return _before(text, first, mapping, f"annotations: {{{entry}}}") if key == "annotations" else None
        if not isinstance(value, MappingStartEvent):
            return None
        mapping = value
    return _before(text, next_event(), mapping, entry)


def _find(next_event: Callable[[], Any], key: str) -> tuple[Any, Any]:
    """Reads on in a mapping. Returns its first event, and the first event of the key's value if it has that key."""
    first = event = next_event()
    while isinstance(event, ScalarEvent) and event.value != "<<":
        value = next_event()
        if event.value == key:
            return first, value
        depth = int(isinstance(value, CollectionStartEvent))
        while depth:
            inner = next_event()
            depth += isinstance(inner, CollectionStartEvent) - isinstance(inner, CollectionEndEvent)
        event = next_event()
    return (first if isinstance(event, CollectionEndEvent) else None), None


def _before(text: str, first: Any, mapping: Any, entry: str) -> str | None:
    if first is None:
        return None
    lines, mark = text.splitlines(keepends=True), first.start_mark
    line, number = lines[mark.line], mark.line
    if mapping.flow_style:
        lines[number] = (
            f"{line[: mark.column]}{entry}{', ' if isinstance(first, NodeEvent) else ''}{line[mark.column :]}"
        )
    elif line[: mark.column].strip():
        return None
    else:
        while lines[number - 1].lstrip().startswith("#"):  # those comments belong to the first key
            number -= 1
        lines.insert(number, f"{' ' * mark.column}{entry}\n")
    return "".join(lines)
