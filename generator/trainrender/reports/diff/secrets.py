"""Keep the values of Secrets out of a report."""

import re
from typing import Any

from trainrender.documents import Document, Object

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Hidden:
    """A Hidden stands for a value that may be compared, but not shown."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hidden) and self._value == other._value

    def __str__(self) -> str:
        return "(hidden)"


def without_secrets(value: Any) -> Any:
    """Copy an object without the data of any Secret that it is or holds, and with each copy of one hidden."""
    if isinstance(value, dict):
        if value.get("kind") == "Secret" and value.keys() & {"metadata", "data", "stringData"}:
            return _outside_of(Document(value))
        return {key: without_secrets(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_secrets(item) for item in value]
    is_copy = isinstance(value, str) and "Secret" in value and re.search(r"kind\W{1,9}Secret\b", value)
    return Hidden(value) if is_copy else value


def _outside_of(secret: Document) -> Object:
    """Return all but a Secret's data. Deploy tools copy that into annotations, in any encoding, so all are hidden."""
    annotations = {key: Hidden(value) for key, value in secret.annotations.items() if key != _LAST_APPLIED}
    metadata = {"name": secret.name, "labels": secret.labels, "annotations": annotations}
    return {"kind": secret.kind, "type": secret.data.get("type"), "metadata": metadata}
