"""Find the gaps of a checkout among the places that a run has read. What git has left out has not been deleted."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import Enum
from pathlib import Path, PurePath
from typing import NamedTuple

from trainrender.findings import Finding, finding
from trainrender.project.files import Place
from trainrender.project.git.program import LINK_MODE, SUBMODULE_MODE, GitError, git_in_tree

_LONGEST_LINK = 4096
# This skips the plain files that are checked out, which are nearly all of an index.
_UNUSUAL_ENTRY = re.compile(r"\0(?![^S] 100)(\S) (\d+) (\w+) \d\t([^\0]+)")


class Cause(Enum):
    """A Cause says why the working tree lacks something, and how to get it."""

    SPARSE = "is left out of this sparse checkout", "add its folder with `git sparse-checkout add`"
    SUBMODULE = "is a submodule that is not initialised", "run `git submodule update --init --recursive`"
    LINK = "is a link that git has checked out as text", "clone with `-c core.symlinks=true`"

    def error(self, path: str, consequence: str) -> Finding:
        """Make the error for a path that is missing for this cause."""
        message, fix = self.value
        return finding("unreadable", f"{message}, {consequence}", fix, path)


class Gap(NamedTuple):
    """A Gap is something that git has, and the working tree lacks."""

    path: str  # which is absolute, with no link in it
    cause: Cause
    may_be_folder: bool
    top: str  # of its repository
    object_id: str


class Gaps:
    """Gaps holds what is missing from the repositories of these places. It runs git once in each."""

    def __init__(self, places: Sequence[Place]) -> None:
        self._gaps = [gap for top in _tops(places) for gap in _gaps(top)]
        self._places: dict[str, list[Place]] = {}
        for place in places if self._gaps else ():
            self._places.setdefault(os.path.realpath(place.path), []).append(place)
        self._ways = {str(above) for path in self._places for above in PurePath(path).parents}

    def errors(self) -> list[Finding]:
        """Return an error for the first gap of each cause in what the run needs."""
        needed = {gap.cause: gap for gap in reversed(self._gaps) if self._is_needed(gap)}
        return [cause.error(os.path.relpath(gap.path), "and is needed") for cause, gap in needed.items()]

    def left_out_of(self, role: str) -> list[Gap]:
        """Return what a sparse checkout leaves out of the folders that have this role."""
        sparse = (gap for gap in self._gaps if gap.cause is Cause.SPARSE)
        return [gap for gap in sparse if any(place.role == role for place in self._places_with(gap))]

    def _is_needed(self, gap: Gap) -> bool:
        """Tell whether the run can't do without it. A team may check out only its part of the sources and outputs."""
        places = self._places_with(gap)
        return gap.path in self._ways or any(gap.cause is not Cause.SPARSE or not place.role for place in places)

    def _places_with(self, gap: Gap) -> Iterator[Place]:
        """Yield the places in which the run would have read this, had it been there."""
        path = PurePath(gap.path)
        for each in (path, *path.parents):
            for place in self._places.get(str(each), ()):
                if each == path or gap.may_be_folder or path.name.lower().endswith(place.suffixes):
                    yield place
            if each.name.startswith("."):  # which is skipped in any folder above
                return


def _tops(places: Iterable[Place]) -> list[str]:
    """List the working trees that hold the places. A submodule is one of its own."""
    paths = (place.path if place.is_folder else os.path.dirname(place.path) for place in places)
    folders = (Path(os.path.realpath(path)) for path in set(paths))
    tops = {next((each for each in (folder, *folder.parents) if _is_top(each)), None) for folder in folders}
    return sorted(str(top) for top in tops if top)


def _is_top(folder: str | Path) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def _gaps(top: str) -> Iterator[Gap]:
    try:
        entries = _UNUSUAL_ENTRY.findall("\0" + git_in_tree(top, "ls-files", "-t", "--stage", "-z"))
    except GitError:  # there is no git, or this is no repository after all
        return
    links = {os.path.normpath(os.path.join(top, name)) for _, mode, _, name in entries if mode == LINK_MODE}
    for tag, mode, object_id, name in entries:
        path = os.path.normpath(os.path.join(top, name))
        if tag == "S" and not os.path.lexists(path):
            yield Gap(path, Cause.SPARSE, mode in (LINK_MODE, SUBMODULE_MODE), top, object_id)
        elif mode == SUBMODULE_MODE and not _is_top(path):
            yield Gap(path, Cause.SUBMODULE, True, top, object_id)
        elif mode == LINK_MODE and (target := _target_as_text(path)):
            yield Gap(path, Cause.LINK, target in links or not os.path.isfile(target), top, object_id)


def _target_as_text(path: str) -> str | None:
    """Return where a link would lead, if a file with just that text stands in its place."""
    with suppress(OSError):
        if not os.path.islink(path) and os.path.getsize(path) < _LONGEST_LINK:
            text = os.fsdecode(Path(path).read_bytes())
            return os.path.normpath(os.path.join(os.path.dirname(path), text)) if text.isprintable() else None
    return None
