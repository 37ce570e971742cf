"""Read the ConfigMaps that a job names. They pass through a render unchecked, so nothing in them is trusted."""

import base64
import re

from trainrender.documents import Document
from trainrender.findings import Refusal
from trainrender.local.rendering import LocalJob


def read_config_map(job: LocalJob, name: str, with_binary: bool = False) -> dict[str, bytes] | None:
    """Return the content of each key, or None if only the cluster has this ConfigMap. Raises Refusal."""
    if not (document := job.catalog.named("ConfigMap", job.plan.namespace, name)):
        return None
    return _entries(document, "data") | (_entries(document, "binaryData") if with_binary else {})


def _entries(document: Document, field: str) -> dict[str, bytes]:
    entries = document.data.get(field) or {}
    if not isinstance(entries, dict):
        raise Refusal(document.finding("wrong-type", (field,), "must be a mapping"))
    contents = {}
    for key, value in entries.items():
        if not re.fullmatch(r"(?!\.\.|\.\Z)[-.\w]+", key):
            raise Refusal(document.finding("invalid-name", (field, key), "a key must be a plain file name"))
        if not isinstance(value, str | None):
            raise Refusal(document.finding("wrong-type", (field, key), "must be a string", "quote it"))
        try:
            contents[key] = (value or "").encode() if field == "data" else base64.b64decode(value or "")
        except ValueError:
            raise Refusal(document.finding("invalid-value", (field, key), "can't be decoded")) from None
    return contents
