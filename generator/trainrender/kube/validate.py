"""Validate a document against its schema."""

from collections.abc import Collection

from trainrender.documents import Document, dig
from trainrender.findings import Finding, Refusal
from trainrender.kube.normalize import normalize
from trainrender.kube.schema import Schema


def validate(
    document: Document, schema: Schema, allowed: Collection[str] | None = None, overlay: bool = False
) -> tuple[Document, list[Finding]]:
    """Return a normalized copy that fits the schema, and the faults found.

    Faulty fields are left out of the copy, so that later checks can report theirs in the same run. Raises Refusal if
    what remains doesn't fit either.
    """
    data, fits = normalize(document.data, schema, allowed or (), overlay)
    if fits:
        return document.revised(data), []

    from trainrender.kube.schema_faults import schema_faults

    faults = schema_faults(data, schema, allowed)
    findings = sorted(map(document.locate, faults), key=lambda found: found.line or 0)
    for fault in faults:
        if isinstance(parent := dig(data, *fault.path[:-1]), dict) and fault.path:
            parent.pop(fault.path[-1], None)
    data, fits = normalize(data, schema, allowed or (), overlay)
    if not fits:
        raise Refusal(*findings)
    return document.revised(data), findings
