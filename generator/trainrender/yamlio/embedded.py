"""Read the YAML that an annotation holds, so that a finding about it points at its own line of the file."""

from functools import lru_cache
from typing import Any

from trainrender.documents import Document, Origin
from trainrender.findings import FieldPath, Finding, Refusal, finding
from trainrender.yamlio.origins import DocumentOrigin, ItemOrigin
from trainrender.yamlio.reader import read_values


def with_parsed_annotation(document: Document, key: str) -> Document:
    """Return a document that has only this annotation, with its value in place of its text. Raises Refusal."""
    path = ("metadata", "annotations", key)
    if not isinstance(text := document.annotations[key], str):
        message = "must be a string that holds YAML"
        raise Refusal(document.finding("wrong-type", path, message, "put | after the annotation's name"))
    value, inner, faults = _parse(text)
    origin = _EmbeddedOrigin(document.origin, path, inner) if document.origin else None
    metadata = {"name": document.name, "namespace": document.namespace, "annotations": {key: value}}
    parsed = Document(
        {"apiVersion": document.api_version, "kind": document.kind, "metadata": metadata}, document.file, origin
    )
    for fault in faults[:1]:
        found = parsed.finding(fault.code, path, fault.message, fault.fix)
        raise Refusal(found._replace(line=origin.in_file(fault.line) if origin else None))
    return parsed


def value_of(text: str) -> Any:
    """Return what an annotation's YAML means, whatever its spelling. Faulty text stands for itself."""
    value, _, faults = _parse(text)
    return text if faults else value


@lru_cache(maxsize=256)  # a runtime's annotation is read for each of its jobs
def _parse(text: str) -> tuple[Any, Origin | None, list[Finding]]:
    values, findings = read_values(text, "")
    if values[1:]:
        findings.append(finding("yaml-syntax", "holds several documents", "remove the ---", line=values[1][1].line(())))
    value, origin = values[0] if values else (None, None)
    return value, origin, findings


class _EmbeddedOrigin:
    """An _EmbeddedOrigin is the origin of a document in which one string is read as YAML."""

    def __init__(self, outer: Origin, path: FieldPath, inner: Origin | None) -> None:
        self._outer, self._path, self._inner = outer, path, inner

    def line(self, path: FieldPath) -> int | None:
        if not (self._inner and path[: len(self._path)] == self._path and path != self._path):
            return self._outer.line(path)
        return self.in_file(self._inner.line(path[len(self._path) :]))

    def in_file(self, inner_line: int | None) -> int | None:
        """Return the file's line for a line of the string. Only a block keeps them apart."""
        start = self._outer.line(self._path)
        is_block = isinstance(self._outer, DocumentOrigin | ItemOrigin) and self._outer.is_block(self._path)
        return start + inner_line if start and inner_line and is_block else start

    def text(self) -> str | None:
        return None
