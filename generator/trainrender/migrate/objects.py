"""Find the objects in one document of a file, each with its path from the document's root."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from trainrender.documents import Document, Origin
from trainrender.findings import FieldPath


class _PartOrigin(NamedTuple):
    """A _PartOrigin is the origin of an object that lies at a path within a document."""

    whole: Origin
    path: FieldPath

    def line(self, path: FieldPath) -> int | None:
        return self.whole.line((*self.path, *path))

    def text(self) -> None:
        return None


def objects_in(value: Any, file: str, origin: Origin, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Document]]:
    """Yield the objects that the reader finds in this value: itself, or the items of a List or array, at any depth."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from objects_in(item, file, origin, (*path, index))
    elif isinstance(value, dict):
        document = Document(value, file, _PartOrigin(origin, path))
        if document.kind.endswith("List") and isinstance(value.get("items"), list):
            yield from objects_in(value["items"], file, origin, (*path, "items"))
        else:
            yield path, document
