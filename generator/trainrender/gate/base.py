"""Find a project at the base of a change, even if the change moves it or its output folder."""

import os
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import PurePath

from trainrender.documents import SOURCE
from trainrender.findings import Refusal
from trainrender.gate.before import Before
from trainrender.gate.deployed import Side
from trainrender.integrations.invocation import Request
from trainrender.options import Options
from trainrender.project import config
from trainrender.project.extends import read_options
from trainrender.project.files import RECORD
from trainrender.project.git.revision import Revision, Snapshot
from trainrender.project.output_folder.foreign import read_manifests


class Base:
    """A Base is a revision, with the projects and the output folders that it has."""

    def __init__(self, revision: Revision, request_for: Callable[[str], Request]) -> None:
        self._revision = revision
        self._request_for = request_for  # of a project's folder

    def has_project(self, folder: str) -> bool:
        """Tell whether this folder of the working tree was a project."""
        return self._config_of(self._revision.path_of(folder)) is not None

    def before(self, folder: str, new: Side) -> Before:
        """Return the project that this one of the working tree has been."""
        project = self._config_of(self._revision.path_of(folder))
        named = (project and _output_dir(project, self._revision), new.options.output_dir)
        folders = [self._revision.path_of(each) for each in named if each]
        built = next(filter(self._is_built, folders), None)
        if not built and new.options.output_dir and (built := self._moved_from(new)):
            project = project or self._project_of(built)
        request = self._request_for(os.path.dirname(project)) if project else None
        return Before(self._revision, request, built or next(iter(folders), None), is_built=bool(built))

    def abandoned(self, folders: Sequence[str], taken: Collection[str | None]) -> list[Before]:
        """Return the vanished output folders that only these projects can have replaced, as no other one is new."""
        if not (left := [folder for folder in self._vanished if folder not in taken]):
            return []
        added = set(self._revision.added_files(config.FILE))
        if not added or not added <= {os.path.realpath(config.file_in(folder)) for folder in folders}:
            return []
        return [Before(self._revision, None, folder, is_built=True) for folder in left]

    def moved_out(self, taken: Collection[str | None]) -> Side:
        """Return the files that have left the other output folders. Their jobs may have come to ours."""
        folders = (folder for folder in self._output_folders if folder not in taken)
        paths = [
            path for each in folders for path in self._revision.manifest_files(each) if self._revision.is_gone(path)
        ]
        self._revision.provide(paths)
        return Side(read_manifests(paths, self._revision.fresh())[0], Options())

    @cached_property
    def _output_folders(self) -> list[str]:
        return [os.path.dirname(path) for path in self._revision.files_named(RECORD)]

    @cached_property
    def _vanished(self) -> list[str]:
        return [folder for folder in self._output_folders if self._revision.is_gone(os.path.join(folder, RECORD))]

    def _config_of(self, folder: str) -> str | None:
        file = config.file_in(folder)
        return file if self._revision.fresh().allows(file) and os.path.lexists(file) else None

    def _is_built(self, folder: str) -> bool:
        """Tell whether a build has written to the folder. Other manifests there don't say what the jobs were."""
        if os.path.realpath(folder) in self._output_folders:
            return True
        paths = self._revision.manifest_files(folder)
        self._revision.provide(paths)
        return any(SOURCE in each.annotations for each in read_manifests(paths, self._revision.fresh())[0])

    def _project_of(self, output_folder: str) -> str | None:
        configs = self._revision.files_named(config.FILE)
        folders = ((file, _output_dir(file, self._revision)) for file in configs)
        return next((file for file, folder in folders if folder and os.path.realpath(folder) == output_folder), None)

    def _moved_from(self, new: Side) -> str | None:
        """Return the vanished output folder that has some of the new side's jobs.

        Projects for two clusters may have the same jobs, so the folder whose path ends most alike is taken.
        """
        names = {os.path.join(job.jobset.namespace, f"{job.name}.yaml") for job in new.jobs}
        shared = {
            folder: sum(os.path.relpath(path, folder) in names for path in self._revision.manifest_files(folder))
            for folder in self._vanished
        }
        home, candidates = os.path.realpath(str(new.options.output_dir)), filter(shared.get, shared)
        return max(candidates, key=lambda folder: (_common_ending(folder, home), shared[folder]), default=None)


def in_folder(folder: str, new: Side, request: Request) -> Before:
    """Return the project in a folder as an old side. An output folder that it shares with the new side is not its."""
    snapshot = Snapshot()
    outputs, new_outputs = _output_dir(config.file_in(folder), snapshot), new.options.output_dir
    if not outputs or os.path.realpath(outputs) == os.path.realpath(new_outputs or folder):
        return Before(snapshot, request, None, is_built=False)
    return Before(snapshot, request, outputs, is_built=os.path.isfile(os.path.join(outputs, RECORD)))


def _common_ending(path: str, other: str) -> int:
    steps = zip(reversed(PurePath(path).parts), reversed(PurePath(other).parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], steps)))


def _output_dir(config_file: str, snapshot: Snapshot) -> str | None:
    try:
        return read_options(config_file, snapshot.fresh()).output_dir
    except Refusal:  # the change may be the one that mends it
        return None
