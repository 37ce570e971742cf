"""Keep a project from writing into the output folder of another, whose next build would undo that."""

import os
from collections.abc import Mapping
from pathlib import PurePath

from trainrender.findings import Refusal, finding
from trainrender.findings.log import FindingLog
from trainrender.project import config
from trainrender.project.extends import read_options
from trainrender.project.files import Files
from trainrender.project.output_folder.record import Record
from trainrender.project.writing import Content


def refuse_other_owner(folder: str, project: str, present: Mapping[str, Content]) -> None:
    """Raise Refusal if another project has built this folder.

    The record names no project, so this asks the configs above the folder and above its recorded sources.
    """
    places = [folder, *Record(folder, (), present).paths]
    for other in dict.fromkeys(above for place in places for above in projects_above(place)):
        if other != os.path.realpath(project) and _has_built(other, folder, present):
            message = f"is the output folder of {os.path.relpath(config.file_in(other))}"
            fix = "give each project a folder of its own, or pass --prune to take this one over"
            raise Refusal(finding("output-collision", message, fix, folder))


def projects_above(path: str) -> list[str]:
    """List the real paths of the projects that hold this path, or are it, from the nearest up."""
    real = PurePath(os.path.realpath(path))
    return [folder for folder in map(str, (real, *real.parents)) if os.path.isfile(config.file_in(folder))]


def _has_built(project: str, folder: str, present: Mapping[str, Content]) -> bool:
    """Tell whether the project's config names this folder, and the very sources that the folder records."""
    file, files = config.file_in(project), Files(FindingLog())
    try:
        options = read_options(file, files)
    except Refusal:  # its faults are for its own build to report
        return False
    inputs = [*options.paths, *filter(None, [options.kustomize])] or [project]
    names_folder = options.output_dir and os.path.realpath(options.output_dir) == os.path.realpath(folder)
    return bool(names_folder) and Record(folder, inputs, present).has_same_inputs
