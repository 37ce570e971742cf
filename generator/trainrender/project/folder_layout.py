"""Decide which file of an output folder holds each job and each other object."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from trainrender.documents import Document, dig
from trainrender.findings import Refusal
from trainrender.outputs.inventory import RenderedJob
from trainrender.pipeline import Rendering
from trainrender.project.folder_files import HEADER
from trainrender.project.writing import Content, usual_mode
from trainrender.yamlio.writer import write_stream

PRIVATE = 0o600

_LONGEST_FILE_NAME = 255  # in bytes, on all common file systems


class _File(NamedTuple):
    source: Document
    path: str
    distinct_path: str  # tells it from the files of others with the same generateName
    content: Content


def lay_out(folder: str, rendering: Rendering, kept: Collection[str] = ()) -> dict[str, Content]:
    """Return the content of each output file, by its path. Raises Refusal if two sources would share a file.

    A run on a part of the sources can't see which others share a generateName, so it passes the paths that are `kept`.
    """
    files = [_job_file(folder, job) for job in rendering.jobs]
    files += [_object_file(folder, document) for document in rendering.passed_through]
    claims = Counter(file.path.lower() for file in files)  # some file systems ignore case
    owners: dict[str, Document] = {}
    contents = {}
    for source, path, distinct_path, content in files:
        if not dig(source.data, "metadata", "name") and (claims[path.lower()] > 1 or distinct_path in kept):
            path = distinct_path
        if (other := owners.setdefault(path.lower(), source)) is not source:
            message = f"would share the file {path} with {other} ({other.place})"
            raise Refusal(source.finding("output-collision", ("metadata", "name"), message, "rename one of the two"))
        contents[path] = content
    return contents


def _job_file(folder: str, job: RenderedJob) -> _File:
    path = _path(folder, job.plan.namespace, job.source.name.removesuffix("-"))
    distinct_path = _path(folder, job.plan.namespace, job.plan.name)
    return _File(job.source, path, distinct_path, _content(job.objects, has_key=bool(job.ssh_secrets)))


def _object_file(folder: str, document: Document) -> _File:
    name, content = f"{document.kind.lower()}_{document.name}", _content([document], has_key=False)
    distinct_path = _path(folder, document.namespace, name + _digest(content.data))
    return _File(document, _path(folder, document.namespace, name), distinct_path, content)


def _content(documents: Sequence[Document], *, has_key: bool) -> Content:
    is_private = has_key or any(document.kind == "Secret" for document in documents)
    return Content(f"{HEADER}\n{write_stream(documents)}".encode(), PRIVATE if is_private else usual_mode())


def _path(folder: str, namespace: str, name: str) -> str:
    return os.path.join(folder, _file_name(namespace), _file_name(name, ".yaml"))


def _file_name(name: str, suffix: str = "") -> str:
    """Make a name safe for a file. An object that passes through may be called anything, `../..` included."""
    safe = re.sub(r"^\.|[^A-Za-z0-9._-]", lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), name)
    if len(safe + suffix) > _LONGEST_FILE_NAME:
        safe = f"{safe[:100]}-{_digest(name.encode())}"
    return safe + suffix


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
