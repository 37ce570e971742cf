"""Add one annotation to a document's text, and touch nothing else.

ruamel would take 10 ms a document, and would restyle some of it.
"""

import re
from typing import NamedTuple

from trainrender.documents import Document, Origin
from trainrender.findings import FieldPath
from trainrender.yamlio.origins import parses_to
from trainrender.yamlio.outline import Entry, outline


class _Edited(NamedTuple):
    original: Origin
    edited: str | None

    def line(self, path: FieldPath) -> int | None:
        return self.original.line(path)

    def text(self) -> str | None:
        return self.edited


def annotated(document: Document, key: str, value: str) -> Document:
    """Return the document with this annotation, whose key and value must need no escaping.

    The result has no text if the edit can't be made there.
    """
    if document.annotations.get(key) == value:
        return document
    metadata = {**document.data["metadata"], "annotations": {**document.annotations, key: value}}
    data, entry = {**document.data, "metadata": metadata}, f'{key}: "{value}"'
    text = document.origin.text() if document.origin else None
    if text and key in document.annotations:
        text = re.sub(rf"{re.escape(key)}: *[^\s,}}]+", entry, text, count=1)
    elif text:
        text = _insert(text, entry)
    if text and ("*" in text or "<<" in text or key in document.annotations) and not parses_to(text, data):
        text = None  # an alias or a merge key ties the annotations to other fields
    return Document(data, document.file, document.origin and _Edited(document.origin, text))


def _insert(text: str, entry: str) -> str | None:
    entries = {}
    for path, found in outline(text):
        entries[path] = found
        if path == ("metadata",):
            break  # the rest of the text needn't be parsed
    if annotations := entries.get(("metadata", "annotations")):
        return _insert_first(text, annotations, entry)
    if metadata := entries.get(("metadata",)):
        return _insert_first(text, metadata, f"annotations: {{{entry}}}")
    return None


def _insert_first(text: str, mapping: Entry, entry: str) -> str | None:
    """Write the entry as the first of the mapping, or return None if that is an alias or has no line to take it."""
    if not mapping.inside:
        return None
    lines, (number, column) = text.splitlines(keepends=True), mapping.inside
    before, after = lines[number][:column], lines[number][column:]
    if not mapping.is_block:
        lines[number] = f"{before}{entry}{'' if after.startswith('}') else ', '}{after}"
    elif before.strip():
        return None
    else:
        while lines[number - 1].lstrip().startswith("#"):  # those comments belong to the first key
            number -= 1
        lines.insert(number, f"{before}{entry}\n")
    return "".join(lines)
