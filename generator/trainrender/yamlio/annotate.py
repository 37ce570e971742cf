"""Add one annotation to a document's text, and touch nothing else.

ruamel would take 10 ms a document, and would restyle some of it.
"""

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
    data = {**document.data, "metadata": metadata}
    text = document.origin.text() if document.origin else None
    text = text and _with_entry(text, document, key, value)
    if (
        text
        and ("*" in text or "<<" in text or key in document.annotations or _has_null_annotations(document))
        and not parses_to(text, data)
    ):
        text = None  # an alias or a merge key ties the annotations to other fields
    return Document(data, document.file, document.origin and _Edited(document.origin, text))


def _has_null_annotations(document: Document) -> bool:
    return document.data["metadata"].get("annotations", {}) is None


def _with_entry(text: str, document: Document, key: str, value: str) -> str | None:
    entry, entries = f'{key}: "{value}"', {}
    for path, found in outline(text):
        entries[path] = found
        if path == ("metadata",):
            break  # the rest of the text needn't be parsed
    if (written := entries.get(("metadata", "annotations", key))) and not written.inside:
        return _replace_scalar(text, written, f'"{value}"')
    if (annotations := entries.get(("metadata", "annotations"))) and _has_null_annotations(document):
        return _replace_scalar(text, annotations, f"{{{entry}}}")
    if annotations:
        return _insert_first(text, annotations, entry)
    if metadata := entries.get(("metadata",)):
        return _insert_first(text, metadata, f"annotations: {{{entry}}}")
    return None


def _replace_scalar(text: str, entry: Entry, new: str) -> str:
    """Write a new value in place of a scalar, which may have no text at all."""
    lines, (start, end) = text.splitlines(keepends=True), entry.value_span
    before, after = lines[start.line][: start.column], lines[end.line][end.column :] if end.line < len(lines) else ""
    lines[start.line : end.line + 1] = [before, "" if before.endswith(" ") else " ", new, after]
    return "".join(lines)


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
