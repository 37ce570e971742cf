"""Read the earlier outputs of an output folder, which are the lock."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import partial

from trainrender.documents import Document
from trainrender.findings import Refusal
from trainrender.kube.names import KUSTOMIZE_HASH
from trainrender.lock.stored import Store, StoredJob
from trainrender.project.files import RECORD, Files
from trainrender.project.output_folder.files import HEADER, our_files
from trainrender.project.output_folder.guard import guarded
from trainrender.project.output_folder.record import Record
from trainrender.project.writing import Content
from trainrender.yamlio.loader import AliasBudget
from trainrender.yamlio.reader import decode, read

_JOB_FILE = r"[^._][^_]*\.yaml"  # any other object's file has an underscore after its kind
_GENERATED_FILE = rf"(configmap|secret)_.*{KUSTOMIZE_HASH}\.yaml"


def read_store(folder: str, inputs: Sequence[str], files: Files, *, is_project: bool) -> Store:
    """Read the store of a folder that this run won't write. Raises Refusal."""
    files.confine(folder)
    with guarded(folder, to_write=False):
        present = our_files(folder, is_locked=True)
    return make_store(folder, list(filter(files.allows, inputs)), present, is_written=False, is_project=is_project)


def make_store(
    folder: str,
    inputs: Sequence[str],
    present: Mapping[str, Content],
    *,
    is_written: bool,
    is_project: bool,
    prune: bool = False,
) -> Store:
    """Make the store from our files in the folder, for a run on these inputs. `prune` says that they are all."""
    jobs, generated, aliases = [], [], AliasBudget()
    top = os.path.dirname(os.path.join(folder, RECORD))  # without any slash at its end
    for path, content in present.items():
        parent, name = os.path.split(path)
        namespace = "" if parent == top else os.path.basename(parent)
        if re.fullmatch(_JOB_FILE, name):
            text = content.data.removeprefix(f"{HEADER}\n".encode())
            jobs.append(StoredJob(partial(_objects, path, content, aliases), namespace, path, text))
        elif re.fullmatch(_GENERATED_FILE, name):
            generated += _passed_through(path, content, aliases)
    record = Record(folder, inputs, present)
    is_shared = not prune and bool(record.beyond_inputs)
    is_anothers = is_shared and not is_project and record.is_of_other_sources()  # a project's folder is its own
    return Store(jobs, is_written, generated, is_shared, is_anothers)


def _objects(path: str, content: Content, aliases: AliasBudget) -> list[Document]:
    """Return a file's objects without their text, or none at all if it has a fault."""
    try:
        documents, findings = read(decode(content.data, path), path, aliases)
    except Refusal:
        return []
    return [] if findings else [Document(document.data, path) for document in documents]


def _passed_through(path: str, content: Content, aliases: AliasBudget) -> list[Document]:
    """Return the object of a file with its text, less our header, so that it is written back as it was."""
    return read(content.data.decode(errors="replace").removeprefix(f"{HEADER}\n"), path, aliases)[0]
