"""Run kustomize on a repository that nobody has vouched for, and learn what it has renamed."""

import os
from typing import NamedTuple

from trainrender.documents import Document
from trainrender.inputs.trainjob.catalog import is_runtime
from trainrender.project.files import Files
from trainrender.project.kustomize.audit import NAMES, Audit
from trainrender.project.kustomize.former_names import FormerNames
from trainrender.project.kustomize.history import read_histories
from trainrender.project.kustomize.program import Program
from trainrender.project.kustomize.runtime_names import with_written_names


class Build(NamedTuple):
    """A Build is what a kustomization yields. An Invocation takes all its parts."""

    documents: list[Document]
    former_names: FormerNames
    generated_secrets: set[Document]


def is_in(folder: str, files: Files) -> bool:
    """Tell whether the folder has a kustomization, even one that can't be read."""
    return any(files.exists(path) or os.path.lexists(path) for path in (os.path.join(folder, name) for name in NAMES))


def build(folder: str, files: Files) -> Build:
    """Build the folder's kustomization. Raises Refusal."""
    audit = Audit(folder, files)
    program = Program(audit)
    documents = program.build(audit.folder)
    histories = read_histories(documents, audit, program)
    for history in (each for each in histories if not is_runtime(each.document)):
        history.document.renamed_from = [name for name in history.names if name != history.document.name]
    secrets = (each for each in histories if each.document.kind == "Secret")
    generated = {each.document for each in secrets if audit.generated_secrets.intersection(each.names)}
    return Build(with_written_names(documents, audit.runtime_names), FormerNames(histories), generated)
