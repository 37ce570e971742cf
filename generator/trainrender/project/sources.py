"""Load the jobs and other objects of a run: from files and folders, from kustomize, or from standard input."""

import os
import sys
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from trainrender.documents import Document
from trainrender.findings import UsageError
from trainrender.options import Options
from trainrender.project import config
from trainrender.project.files import SOURCES, Files

if TYPE_CHECKING:
    from trainrender.project.kustomize.former_names import FormerNames

KPTFILE = "Kptfile"


class Sources:
    """The Sources are the documents of a run, with where they came from."""

    def __init__(self, documents: Sequence[Document] = (), paths: Sequence[str] = ()) -> None:
        self.documents = documents
        self.paths = paths  # `-` is standard input
        self.kustomization: str | None = None  # the folder that was built
        self.former_names: FormerNames | None = None  # of what kustomize renamed there
        self.generated_secrets: Collection[Document] = ()  # which kustomize made there
        self.has_kptfile = False  # whether a folder that was read is a kpt package

    @property
    def inputs(self) -> list[str]:
        """List every file and folder that was named."""
        return [*self.paths, *filter(None, [self.kustomization])]


def load_sources(options: Options, files: Files, project: str | None) -> Sources:
    """Read the sources that the options name, or else the project's folder, or else standard input. Raises Refusal."""
    paths, kustomization = options.paths, options.kustomize
    if not (paths or kustomization):
        paths, kustomization = _default_sources(files, project)
    start = len(files.places)
    sources = Sources(files.documents(paths, project and config.file_in(project)), paths)
    files.places[start:] = [each._replace(role=SOURCES) if each.is_folder else each for each in files.places[start:]]
    sources.has_kptfile = any(files.exists(os.path.join(path, KPTFILE)) for path in paths)
    if kustomization:
        from trainrender.project import kustomize

        built, sources.former_names, sources.generated_secrets = kustomize.build(kustomization, files)
        sources.documents, sources.kustomization = [*sources.documents, *built], kustomization
    return sources


def _default_sources(files: Files, project: str | None) -> tuple[list[str], str | None]:
    if not project:
        if sys.stdin and sys.stdin.isatty():
            raise UsageError("nothing is piped in; try `trainrender render PATH` or `trainrender --help`")
        return ["-"], None

    from trainrender.project import kustomize

    files.confine(project)
    return ([], project) if kustomize.is_in(project, files) else ([project], None)
