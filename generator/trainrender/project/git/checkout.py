"""Write a commit's files to a scratch folder as they are asked for, and leave the repository and its index alone."""

import os
from collections.abc import Iterable
from pathlib import Path

from trainrender.project.files import RECORD, SUFFIXES
from trainrender.project.git.program import LINK_MODE, SUBMODULE_MODE, git

# These are the endings of all that we read in a folder. Any other file is checked out only when it is named.
_READ_IN_FOLDERS = (*SUFFIXES, ".j2", RECORD, "kptfile", "kustomization")


class Checkout:
    """A Checkout is one commit in a scratch folder. It has every folder and link, and each file once it is asked for.

    git writes the files, through an index of our own, so they get the line ends and filters of the working tree.
    """

    def __init__(self, repository: str, commit: str, folder: Path, index: str) -> None:
        self._repository, self._folder, self._index = repository, folder, index
        self._git("read-tree", commit)
        self._pending: set[str] = set()
        self._asked_for: set[Path] = set()
        self._submodules: dict[Path, tuple[str, str] | Checkout] = {}  # the repository and commit, until it is needed
        self._blobs: dict[str, str] = {}  # the id of each file by its name. That of a link is empty
        links, folders = [], set()
        for entry in filter(None, self._git("ls-files", "--stage", "-z").split("\0")):
            details, _, name = entry.partition("\t")
            mode, object_id, _ = details.split()
            folders.add(name if mode == SUBMODULE_MODE else os.path.dirname(name))
            if mode == LINK_MODE:
                links.append(name)
                self._blobs[name] = ""
            elif mode == SUBMODULE_MODE:
                self._submodules[folder / name] = (os.path.join(repository, name), object_id)
            else:
                self._pending.add(name)
                self._blobs[name] = object_id
        for name in folders:
            (folder / name).mkdir(parents=True, exist_ok=True)
        self._write(links)

    def provide(self, path: Path) -> None:
        """Write the file at this real path, or the files below it that we could read."""
        for place in self._submodules_at(path):
            if submodule := self._submodule(place):
                submodule.provide(path if path.is_relative_to(place) else place)
        if path in self._asked_for or not path.is_relative_to(self._folder) or path.is_file():
            return
        self._asked_for.add(path)
        name = path.relative_to(self._folder).as_posix()
        start = "" if name == "." else f"{name}/"
        below = (each for each in self._pending if each.startswith(start) and each.lower().endswith(_READ_IN_FOLDERS))
        self._write([name] if name in self._pending else list(below))

    def provide_files(self, paths: Iterable[str]) -> None:
        """Write these files with one call of git. Those of a submodule are left to `provide`."""
        names = (path.removeprefix(os.path.join(self._folder, "")) for path in paths)
        self._write([name for name in names if name in self._pending])

    def blobs(self, below: Path) -> dict[str, str]:
        """Return git's id of each file below this real path, by its path. None is written."""
        top, start = os.path.join(self._folder, ""), os.path.join(below, "")
        found = {path: blob for name, blob in self._blobs.items() if (path := top + name).startswith(start)}
        for place in self._submodules_at(below):
            found |= submodule.blobs(below) if (submodule := self._submodule(place)) else {}
        return found

    def files_named(self, name: str) -> list[str]:
        """List the paths of its own files that have this name."""
        return [os.path.join(self._folder, each) for each in self._blobs if f"/{each}".endswith(f"/{name}")]

    def _submodules_at(self, path: Path) -> list[Path]:
        return [place for place in self._submodules if path.is_relative_to(place) or place.is_relative_to(path)]

    def _submodule(self, place: Path) -> "Checkout | None":
        """Open a submodule, unless it is empty in the working tree too."""
        submodule = self._submodules[place]
        if not isinstance(submodule, Checkout):
            repository, commit = submodule
            if not os.path.lexists(os.path.join(repository, ".git")):
                return None
            submodule = self._submodules[place] = Checkout(repository, commit, place, f"{self._index}-{commit}")
        return submodule

    def _write(self, names: Iterable[str]) -> None:
        self._pending.difference_update(names)
        if listed := "".join(f"{name}\0" for name in names):
            self._git("checkout-index", "--force", "--stdin", "-z", f"--prefix={self._folder}/", stdin=listed)

    def _git(self, *arguments: str, stdin: str = "") -> str:
        return git(self._repository, *arguments, stdin=stdin, index=self._index)
