"""Decide whether a path stays within a folder, on the way as well as at its end."""

import os
import stat
from pathlib import Path

_MAX_LINKS = 40  # as in Linux


def stays_within(path: str, real_folder: str) -> bool:
    """Tell whether following the path ends in the folder, and passes only through it and its parents.

    A path may stay within and not exist. After any other error the answer is no. Nothing outside is looked at, so the
    answer can't reveal what is there, as that of `realpath` would for `../guess/../folder`.
    """
    try:
        return _follow(path, Path(real_folder))
    except (OSError, ValueError):
        return False


def _follow(path: str, folder: Path) -> bool:
    here, steps, links = Path.cwd(), [*reversed(Path(path).parts)], 0
    while steps:
        step = steps.pop()
        here = here.parent if step == ".." else here / step
        if not (here.is_relative_to(folder) or folder.is_relative_to(here)) or links > _MAX_LINKS:
            return False
        if _is_link(here):
            steps += reversed(here.readlink().parts)
            here, links = here.parent, links + 1
    return here.is_relative_to(folder)


def _is_link(path: Path) -> bool:
    """Tell whether the path is a link. Raises OSError if that can't be known, where `islink` would say no."""
    try:
        return stat.S_ISLNK(os.lstat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return False
