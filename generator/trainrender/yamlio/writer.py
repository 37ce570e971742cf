"""Write block YAML that kubectl, kustomize and PyYAML all read alike.

Stock dumpers leave `y` and `1e-4` bare, which Go reads as a boolean and a number, and they are ten times slower.
"""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from trainrender.documents import Document, Object, YesOrNo

# Keys are sorted, so that the bytes don't depend on how the input was ordered. These go first and last for the reader.
_FIRST = ("apiVersion", "kind", "name", "namespace", "metadata", "image", "command", "args")
_LAST = ("spec", "template", "replicatedJobs", "initContainers", "containers", "volumes", "data", "status")
_RANKS = {key: rank for rank, key in enumerate(_FIRST, -len(_FIRST))} | {key: rank for rank, key in enumerate(_LAST, 1)}

_PLAIN = re.compile(r"[A-Za-z/][\w./@=+-]*(?:[: ][\w./@=+-]+)*", re.ASCII)
_RESERVED = frozenset(("y", "n", "yes", "no", "on", "off", "true", "false", "null"))
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}
_UNPRINTABLE = "\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff"
_LONGEST_SIMPLE_KEY = 1000


def write(value: Object) -> str:
    """Write one mapping as a document."""
    if not value:
        return "{}\n"
    out: list[str] = []
    _mapping(value, "", "", out)
    return "".join(out)


def text_of(document: Document) -> str:
    """Return a document as the user wrote it, comments included, or else write its data."""
    return (document.origin and document.origin.text()) or write(document.data)


def write_stream(documents: Iterable[Document]) -> str:
    """Write the documents as one stream."""
    text = "---\n".join(map(text_of, documents))
    return f"---\n{text}" if text[:1000].lstrip().startswith("{") else text  # or kubectl takes it all for JSON


def write_items(documents: Iterable[Document]) -> str:
    """Write the documents as the entries of a block sequence."""
    out: list[str] = []
    for document in documents:
        if text := document.origin and document.origin.text():
            out.append(_as_entry(text))
        else:
            _sequence([document.data], "", "", out)
    return "".join(out)


def _as_entry(text: str) -> str:
    """Indent a document under a dash. A leading comment goes after the dash, or kpt would write it twice."""
    body = text[:-1].replace("\n", "\n  ")
    if "\n\n" in text:
        body = re.sub(r"\n  (?=\n|\Z)", "\n", body)
    return f"- {body}\n"


def _mapping(mapping: Object, lead: str, pad: str, out: list[str]) -> None:
    """Append the lines of a mapping. `lead` starts the first line, and `pad` the others."""
    inner, labels = _key_labels(tuple(mapping), lead, pad)
    for key, label, heading in labels:
        value = mapping[key]
        if type(value) is str and "\n" not in value:
            out.append(f"{label}{_string(value)}\n")
        elif value and isinstance(value, dict):
            out.append(heading)
            _mapping(value, inner, inner, out)
        elif value and isinstance(value, list):
            out.append(heading)
            _sequence(value, pad, pad, out)
        else:
            out.append(f"{label}{value if type(value) is int else _scalar(value, pad)}\n")


def _sequence(items: list[Any], lead: str, pad: str, out: list[str]) -> None:
    dash, next_dash, inner = f"{lead}- ", f"{pad}- ", f"{pad}  "
    for item in items:
        if item and isinstance(item, dict):
            _mapping(item, dash, inner, out)
        elif type(item) is str and "\n" not in item:
            out.append(f"{dash}{_string(item)}\n")
        elif isinstance(item, list) and item:
            _sequence(item, dash, inner, out)
        else:
            out.append(f"{dash}{_scalar(item, pad)}\n")
        dash = next_dash


@lru_cache(maxsize=1024)
def _key_labels(keys: tuple[str, ...], lead: str, pad: str) -> tuple[str, list[tuple[str, str, str]]]:
    """Return the next indent, and each key in order with its text before a scalar and as a line of its own."""
    labels: list[tuple[str, str, str]] = []
    for key in sorted(keys, key=lambda key: (_RANKS.get(key, 0), key)):
        text = _string(str(key))
        label = f"{lead}{text}:" if len(text.encode()) < _LONGEST_SIMPLE_KEY else f"{lead}? {text}\n{pad}:"
        labels.append((key, f"{label} ", f"{label}\n"))
        lead = pad
    return f"{pad}  ", labels


def _scalar(value: object, pad: str) -> str:
    if isinstance(value, YesOrNo):
        return value  # passing through, so its meaning stays the reader's to decide
    if isinstance(value, str):
        return _block(value, pad) if "\n" in value and _fits_block(value) else _string(value)
    if value is None or isinstance(value, bool):
        return "null" if value is None else "true" if value else "false"
    return _float(value) if isinstance(value, float) else str(value)  # an integer, {} or []


@lru_cache(maxsize=4096)
def _string(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.lower() not in _RESERVED:
        return text
    if not text.isprintable() or '"' in text or "\\" in text:
        text = re.sub(f'[\\\\"\n\t{_UNPRINTABLE}]', lambda m: _ESCAPES.get(m[0]) or f"\\u{ord(m[0]):04x}", text)
    return f'"{text}"'


def _fits_block(text: str) -> bool:
    if text[0] in " \t\n" or text.endswith(("\n\n", " ", "\t")) or " \n" in text or "\t\n" in text:
        return False
    return text.replace("\n", "").replace("\t", "").isprintable()


def _block(text: str, pad: str) -> str:
    lines = (f"{pad}  {line}" if line else "" for line in text.removesuffix("\n").split("\n"))
    return ("|\n" if text.endswith("\n") else "|-\n") + "\n".join(lines)


def _float(number: float) -> str:
    if not math.isfinite(number):
        return ".nan" if math.isnan(number) else ".inf" if number > 0 else "-.inf"
    text = repr(number)
    return text if "." in text else text.replace("e", ".0e")  # PyYAML takes 1e-07 for a string
