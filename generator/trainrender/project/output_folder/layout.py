"""Decide which file of an output folder holds each job and each other object."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trainrender.documents import Document, dig
from trainrender.findings import Refusal
from trainrender.outputs.inventory import RenderedJob
from trainrender.pipeline import Rendering
from trainrender.project.output_folder.files import HEADER
from trainrender.project.output_folder.special_names import escaped
from trainrender.project.writing import Content, usual_mode
from trainrender.yamlio.writer import write_stream

PRIVATE = 0o600

_LONGEST_FILE_NAME = 255  # in bytes, on all common file systems


class _File(NamedTuple):
    source: Document
    path: str
    distinct_path: str  # tells it from the files of others with the same generateName
    content: Content


def lay_out(
    folder: str, rendering: Rendering, present: Mapping[str, Content], *, keeps_others: bool
) -> dict[str, Content]:
    """Return the content of each output file, by its path. Raises Refusal if two sources would share a file.

    A run that `keeps_others` has only a part of the sources, so the present files tell it which share a generateName.
    """
    files = [_job_file(folder, job, present) for job in rendering.jobs]
    files += [_object_file(folder, document) for document in rendering.passed_through]
    claims = Counter(file.path.lower() for file in files)  # some file systems ignore case
    owners: dict[str, Document] = {}
    contents = {}
    for source, path, distinct_path, content in files:
        if not dig(source.data, "metadata", "name") and (
            claims[path.lower()] > 1 or (keeps_others and distinct_path in present)
        ):
            path = distinct_path
        if (other := owners.setdefault(path.lower(), source)) is not source:
            message = f"would share the file {path} with {other} ({other.place})"
            raise Refusal(source.finding("output-collision", ("metadata", "name"), message, "rename one of the two"))
        contents[path] = content
    return contents


def _job_file(folder: str, job: RenderedJob, present: Mapping[str, Content]) -> _File:
    held = job.held
    # Such a file stays byte for byte, however a formatter has spelt it.
    content = Content(present[held.file].data if held and held.is_untouched else _text(job.objects), _mode(job))
    if held:
        path = escaped(held.file)
        return _File(job.source, path, path, content)
    path = _path(folder, job.plan.namespace, job.source.name.removesuffix("-"))
    distinct_path = _path(folder, job.plan.namespace, job.plan.name)
    return _File(job.source, path, distinct_path, content)


def _object_file(folder: str, document: Document) -> _File:
    name = f"{document.kind.lower()}_{document.name}"
    content = Content(_text([document]), PRIVATE if document.kind == "Secret" else usual_mode())
    distinct_path = _path(folder, document.namespace, name + _digest(content.data))
    return _File(document, _path(folder, document.namespace, name), distinct_path, content)


def _text(documents: Sequence[Document]) -> bytes:
    return f"{HEADER}\n{write_stream(documents)}".encode()


def _mode(job: RenderedJob) -> int:
    return PRIVATE if job.ssh_secrets or any(made.kind == "Secret" for made in job.objects) else usual_mode()


def _path(folder: str, namespace: str, name: str) -> str:
    return os.path.join(folder, _file_name(namespace), _file_name(name, ".yaml"))


def _file_name(name: str, suffix: str = "") -> str:
    """Make a name safe for a file. An object that passes through may be called anything, `../..` included."""
    safe = re.sub(r"^\.|[^A-Za-z0-9._-]", lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), name)
    whole = escaped(safe + suffix)
    return whole if len(whole) <= _LONGEST_FILE_NAME else f"{safe[:100]}-{_digest(name.encode())}{suffix}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
