"""Work out the folder that a job's files must stay within.

A pull request chooses its links, its config's `paths` and the file that an item of a ResourceList claims to be from.
None of these may move that folder to another repository of the machine.
"""

import os
from pathlib import Path

from trainrender.project import config
from trainrender.project.containment import stays_within
from trainrender.project.files import Files
from trainrender.project.shipping.fault import ShippingError
from trainrender.project.sources import KPTFILE


class Bounds:
    """Bounds knows where one run was started, which no pull request can choose."""

    def __init__(self, files: Files, config_file: str | None, trusts_file_names: bool) -> None:
        self._given_top = files.top
        self._config_file = config_file
        self._trusts_file_names = trusts_file_names

    def top_for(self, job_file: str) -> str:
        """Return the real folder of the job's repository, or else of its project. Raises ShippingError."""
        is_stream = not job_file or job_file.startswith("<")
        if is_stream or not (self._trusts_file_names or _is_file_within(job_file, _project_of("."))):
            fix = "give trainrender the job's file, or mount a ConfigMap of the files with trainrender/mounts"
            raise ShippingError("not-supported", "starts from the job's file, and this job comes from a stream", fix)
        folder, name = os.path.split(job_file)
        top = self._given_top or _project_of(folder, self._config_file)
        if not stays_within(os.path.join(os.path.realpath(folder), name), top) or _has_link_out(job_file):
            raise ShippingError("outside-repository", "the job's own file lies outside the repository", "copy it in")
        if not (self._given_top or self._is_of_this_run(top)):
            message = "the job lies in another repository or project than its config"
            fix = "run trainrender in the job's repository, or keep both in one"
            raise ShippingError("outside-repository", message, fix)
        return top

    def _is_of_this_run(self, top: str) -> bool:
        if not self._config_file:
            return True  # the caller has named the sources
        known = (_project_of(os.path.dirname(self._config_file), self._config_file), _marked_project_of("."))
        return any(Path(top).is_relative_to(each) for each in known if each) and not _has_link_out(self._config_file)


def repository_of(folder: str) -> str | None:
    """Return the nearest working tree that holds the folder. A submodule or linked worktree is one of its own."""
    return _nearest_with(".git", folder)


def _project_of(folder: str, config_file: str | None = None) -> str:
    """Return the folder's project. If nothing marks one, it is the config's folder, or else the working folder."""
    real, own = os.path.realpath(folder), os.path.realpath(os.path.dirname(config_file or ""))
    return _marked_project_of(real) or (own if Path(real).is_relative_to(own) and not _holds_home(own) else real)


def _marked_project_of(folder: str) -> str | None:
    repository = repository_of(folder)
    if repository and not _holds_home(repository):
        return repository
    return _nearest_with(config.FILE, folder) or _nearest_with(KPTFILE, folder)


def _nearest_with(name: str, folder: str) -> str | None:
    real = Path(os.path.realpath(folder))
    return next((str(each) for each in (real, *real.parents) if os.path.lexists(each / name)), None)


def _holds_home(folder: str) -> bool:
    """Tell whether the user's keys are in this folder, as when their dotfiles are in git. It is then no project."""
    return Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(folder)


def _is_file_within(path: str, top: str) -> bool:
    return stays_within(path, top) and os.path.isfile(path)


def _has_link_out(path: str) -> bool:
    """Tell whether the way to the path takes a link that leaves the project which the link is in."""
    for link in filter(os.path.islink, (Path(path), *Path(path).parents)):
        folder = os.path.realpath(link.parent)
        if (project := _marked_project_of(folder)) and not stays_within(os.path.join(folder, link.name), project):
            return True
    return False
