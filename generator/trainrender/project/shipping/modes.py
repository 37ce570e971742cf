"""Tell whether a job's file is executable, so that every clone of a commit gives the same answer."""

import os
import stat
from functools import cache

from trainrender.project.git.program import GitError, git_in_tree
from trainrender.project.shipping.bounds import repository_of


class Modes:
    """Modes asks the disk, unless git doesn't trust it. Under WSL, every file of a Windows drive has the bit."""

    def __init__(self) -> None:
        self._recorded_in = cache(_recorded_executables)

    def is_executable(self, path: str) -> bool:
        """Tell whether the file at this real path is executable once it is committed."""
        repository = repository_of(os.path.dirname(path))
        recorded = self._recorded_in(repository) if repository else None
        return bool(os.stat(path).st_mode & stat.S_IXUSR) if recorded is None else path in recorded


def _recorded_executables(repository: str) -> set[str] | None:
    """Return the executable files of git's index, or None if git takes the bit from the disk."""
    try:
        if git_in_tree(repository, "config", "--type=bool", "--default=true", "core.fileMode").strip() == "true":
            return None
        entries = git_in_tree(repository, "ls-files", "--stage", "-z").split("\0")
    except GitError:  # there is no git, or this is no repository after all
        return None
    return {os.path.join(repository, each.partition("\t")[2]) for each in entries if each.startswith("100755")}
