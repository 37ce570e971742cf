"""Find the files that an entry of `trainrender/files` stands for, and refuse those that may not be published."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import PurePath

from trainrender.findings.wording import shown
from trainrender.project.containment import stays_within
from trainrender.project.files import Files
from trainrender.project.git.program import ignored_paths
from trainrender.project.shipping.bounds import repository_of
from trainrender.project.shipping.fault import ShippingError

MOST_FILES = 1000  # as each is listed in the JobSet too

_MOST_ENTRIES = 10_000


class Finder:
    """A Finder walks each folder once in a run, however many jobs name it."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._ignored_in = cache(ignored_paths)
        self._below = cache(self._walk)

    def files_of(self, entry: str, folder: str, top: str) -> dict[str, str]:
        """Return the real path of each file by its path within /code, up to one too many. Raises ShippingError."""
        start = os.path.join(folder, entry)
        _check_path(start, entry, top)
        if not self._files.exists(start):
            raise ShippingError("unreadable", f"{shown(entry)} doesn't exist", _fix_for_missing(entry))
        if self._files.is_output_folder(start):
            raise ShippingError("invalid-value", f"{shown(entry)} is an output folder", "name the job's sources")
        return self._below(base_name(entry), os.path.realpath(start), top)

    def _walk(self, base: str, start: str, top: str) -> dict[str, str]:
        found, waiting = {}, [(base, start)]
        for _ in range(_MOST_ENTRIES):
            name, path = waiting.pop()
            if os.path.isdir(path):
                waiting += self._children(name, path, top)
            elif os.path.isfile(path):
                found[name] = os.path.realpath(path)
            else:
                raise ShippingError("unreadable", f"{shown(name)} is neither a file nor a folder", "remove it")
            if not waiting or len(found) > MOST_FILES:
                return found
        message = f"{shown(base)} has more than {_MOST_ENTRIES:,} files and folders"
        raise ShippingError("limit-exceeded", message, "look for a loop of links")

    def _children(self, name: str, folder: str, top: str) -> Iterator[tuple[str, str]]:
        for child in self._files.names_in(folder):
            path = os.path.join(folder, child)
            if child.startswith(".") or child == "__pycache__" or self._is_ignored(os.path.realpath(folder), child):
                continue
            _check_path(path, f"{name}/{child}", top)
            is_link_to_ignored = os.path.islink(path) and self._is_ignored(*os.path.split(os.path.realpath(path)))
            if self._files.exists(path) and (is_link_to_ignored or self._files.is_output_folder(path)):
                continue
            yield f"{name}/{child}", path

    def _is_ignored(self, real_folder: str, name: str) -> bool:
        if self._files.top or not (repository := repository_of(real_folder)):
            return False  # a revision and Argo CD's checkout hold only what is committed
        path = PurePath(real_folder, name)
        return not self._ignored_in(repository).isdisjoint(map(str, (path, *path.parents)))


def base_name(entry: str) -> str:
    """Return the name under which an entry appears in /code."""
    return os.path.basename(entry.rstrip("/"))


def _check_path(path: str, name: str, top: str) -> None:
    """Raise ShippingError if the path may not be published, the same whether or not it exists."""
    if not name.isprintable():
        raise ShippingError("invalid-name", f"{shown(name)} has a character that can't be printed", "rename it")
    if not stays_within(path, top):
        fix = "copy it in" if repository_of(top) else "copy it in, or put trainrender.yaml in a folder above both"
        raise ShippingError("outside-repository", f"{shown(name)} leads outside the repository or project", fix)
    if ".git" in (part.lower() for part in PurePath(os.path.realpath(path)).relative_to(top).parts):
        raise ShippingError("outside-repository", f"{shown(name)} lies in .git", "remove it")


def _fix_for_missing(entry: str) -> str:
    if set(entry) & set("*?"):
        return "patterns are not expanded, so name the files or their folder"
    if set(entry) & set(", "):
        return 'write several paths as a list, like "[train.py, lib]"'
    return "a path starts from the folder of the job's file"
