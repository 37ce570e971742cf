"""Keep the values of Secrets out of a report."""

import re
from base64 import b64encode
from typing import Any

from trainrender.documents import Document, Object

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_SECRET_TEXT = r"kind\W+Secret(?:List)?\b|PRIVATE KEY-----|LS0tLS1CRUdJTi"  # the last is how a key starts in base64
# YAML has many ways to part a key from its value, but a Secret with anything to hide has all three of these.
_START, _COLON = r"(?:\b|\\[nrt])", r"""[\\"'\s]*:"""  # in a JSON string, blanks and quotes are escaped
_SECRET_PARTS = (f"{_START}kind{_COLON}", rf"{_START}Secret(?:List)?\b", f"{_START}(?:data|stringData){_COLON}")


class Hidden:
    """A Hidden stands for a value that may be compared, but not shown."""

    def __init__(self, value: object, shown: str = "(hidden)") -> None:
        self._value, self._shown = value, shown

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hidden) and self._value == other._value

    def __str__(self) -> str:
        return self._shown


def without_secrets(value: Any) -> Any:
    """Copy an object without the data of any Secret that it is or holds, and with each copy of one hidden."""
    if isinstance(value, dict):
        if value.get("kind") == "Secret" and value.keys() & {"metadata", "data", "stringData"}:
            return _outside_of(Document(value))
        return {key: without_secrets(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_secrets(item) for item in value]
    return Hidden(value) if isinstance(value, str) and _holds_secret(value) else value


def _holds_secret(text: str) -> bool:
    """Tell whether a text holds a private key or a Secret's manifest, even one that is commented out."""
    return bool(re.search(_SECRET_TEXT, text)) or all(re.search(part, text) for part in _SECRET_PARTS)


def _outside_of(secret: Document) -> Object:
    """Return all but a Secret's data. Deploy tools copy that into annotations, in any encoding, so all are hidden."""
    annotations = {key: Hidden(value) for key, value in secret.annotations.items() if key != _LAST_APPLIED}
    metadata = {"name": secret.name, "labels": secret.labels, "annotations": annotations}
    outside = {"kind": secret.kind, "type": secret.data.get("type"), "metadata": metadata}
    # Only where the cluster would refuse it does a report tell that the data has changed.
    return outside | ({"immutable": True, "data": Hidden(_data_of(secret))} if secret.data.get("immutable") else {})


def _data_of(secret: Document) -> Object:
    """Return a Secret's data as the server stores it, with `stringData` merged in."""
    data, text = (each if isinstance(each := secret.data.get(field), dict) else {} for field in ("data", "stringData"))
    return data | {key: b64encode(str(value).encode()).decode() for key, value in text.items()}
