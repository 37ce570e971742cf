"""Read and write the annotation `trainrender/lock`, the seal on a locked job's JobSet."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qsl, quote_plus

from trainrender.documents import LOCK, Document
from trainrender.lock.digests import digest, outputs_digest

VERSION = "1"
# How a seal starts in a file, with the digest of the source. A JSON formatter may escape the ampersand.
SEAL_TEXT = re.compile(rb"v=[0-9]+(?:&|\\u0026)source=([0-9a-f]{32})")


class Seal(NamedTuple):
    """A Seal ties a job's outputs to the source that they were made from."""

    version: str
    source: str
    outputs: str
    entries: Mapping[str, str]  # a fingerprint of each of the job's own labels and annotations, and of its `suspend`
    keyed: str = ""  # any object beside the SSH Secret that was made with the key, as KIND/NAME, with commas between

    def is_intact(self, keyless_objects: Sequence[Document]) -> bool:
        """Tell whether neither these objects nor the seal itself have been edited."""
        return self == seal_of(keyless_objects, self.source, self.entries, self.keyed)


def seal_of(keyless_objects: Sequence[Document], source: str, entries: Mapping[str, str], keyed: str) -> Seal:
    """Make the seal for these objects."""
    covered = [source, entries, outputs_digest(keyless_objects), *([keyed] if keyed else [])]
    return Seal(VERSION, source, digest(covered), entries, keyed)


def read_seal(jobset: Document) -> Seal | None:
    """Return the JobSet's seal, if it has one. A part that it lacks reads as empty."""
    if LOCK not in jobset.annotations:
        return None
    fields = dict(parse_qsl(jobset.annotation(LOCK)))
    version, source, outputs, keyed = (fields.pop(name, "") for name in ("v", "source", "outputs", "keyed"))
    return Seal(version, source, outputs, fields, keyed)


def with_seal(jobset: Document, seal: Seal) -> Document:
    """Return the JobSet with this seal on it."""
    fields = [("v", seal.version), ("source", seal.source), ("outputs", seal.outputs), *sorted(seal.entries.items())]
    fields += [("keyed", seal.keyed)] if seal.keyed else []
    annotations = jobset.annotations | {LOCK: "&".join([f"{_quoted(key)}={_quoted(value)}" for key, value in fields])}
    return jobset.revised(jobset.data | {"metadata": jobset.metadata | {"annotations": annotations}})


@lru_cache(maxsize=1024)  # jobs share most of their labels and annotations
def _quoted(text: str) -> str:
    return quote_plus(text, safe=":/,")
