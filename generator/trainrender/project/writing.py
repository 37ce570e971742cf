"""Change several files together: all of them, or none."""

import os
import re
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from trainrender.findings import Refusal, finding

_PREFIX = ".trainrender-"


class Content(NamedTuple):
    """Content is what a file holds, with its permissions. A mode of None keeps the file's permissions and owner."""

    data: bytes
    mode: int | None = None


def usual_mode() -> int:
    """Return the permissions that a new file gets under the user's umask."""
    umask = os.umask(0o077)
    os.umask(umask)
    return 0o666 & ~umask


def is_temporary(path: str) -> bool:
    """Tell whether the file is named like those that are written aside here. Only a killed run leaves one behind."""
    return bool(re.fullmatch(re.escape(_PREFIX) + "[a-z0-9_]{8}", os.path.basename(path)))


def change_files(changes: Mapping[str, Content | None], check: Callable[[str], None] | None = None) -> None:
    """Give each file its content, or remove it for None, in this order. Raises Refusal, with every change undone.

    The new and the old contents are written aside first, so that neither a change nor its undoing needs room on the
    disk. `check` is called with each path at the last moment before it changes, and may raise Refusal.
    """
    path = ""
    with _signals_held(), ExitStack() as cleanup, ExitStack() as undo:
        try:
            new, old = {}, {}
            for path, content in changes.items():
                make_folder(os.path.dirname(path), cleanup)
                new[path] = _write_aside(path, content, cleanup) if content else None
                old[path] = _copy_aside(path, cleanup) if os.path.lexists(path) else None
            for path in changes:
                if check:
                    check(path)
                _put(new[path], path)
                undo.callback(_put_back, old[path], path)
        except OSError as error:
            raise Refusal(finding("unwritable", f"can't be written: {error.strerror}", file=path)) from None
        undo.pop_all()


def make_folder(folder: str, cleanup: ExitStack) -> None:
    """Make a folder and its parents, as far as they are missing. The cleanup removes those that have stayed empty."""
    if folder and not os.path.lexists(folder):
        make_folder(os.path.dirname(folder), cleanup)
        os.makedirs(folder, exist_ok=True)  # another run may be making it too
        cleanup.callback(remove_if_empty, folder)


def remove_if_empty(folder: str) -> None:
    """Remove a folder, unless something is in it."""
    with suppress(OSError):
        os.rmdir(folder)


@contextmanager
def _signals_held() -> Iterator[None]:
    """Keep the signals that would end the process waiting until the block is over."""
    if sys.platform == "win32":  # which has no mask for signals
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM))
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _write_aside(path: str, content: Content, cleanup: ExitStack) -> str:
    aside = _file_beside(path, cleanup)
    with open(aside, "wb") as file:
        file.write(content.data)
    if content.mode is None:
        _copy_owner(path, aside)
        shutil.copystat(path, aside)  # the mode and any access control list, but also the times
        os.utime(aside)
    else:
        os.chmod(aside, content.mode)
    return aside


def _copy_aside(path: str, cleanup: ExitStack) -> str:
    aside = _file_beside(path, cleanup)
    shutil.copy2(path, aside)
    with suppress(OSError):  # only root can give a file away, and this copy is seldom needed
        _copy_owner(path, aside)
    return aside


def _file_beside(path: str, cleanup: ExitStack) -> str:
    """Make an empty file that only we can read. The cleanup removes it, unless it has been renamed."""
    descriptor, aside = tempfile.mkstemp(prefix=_PREFIX, dir=os.path.dirname(path) or ".")
    os.close(descriptor)
    cleanup.callback(_discard, aside)
    return aside


def _copy_owner(source: str, target: str) -> None:
    if sys.platform == "win32":  # which has no such owners
        return
    status = os.stat(source)
    try:
        os.chown(target, status.st_uid, status.st_gid)
    except PermissionError as error:
        raise PermissionError(error.errno, "only its owner or root can keep its owner and group") from None


def _put(aside: str | None, path: str) -> None:
    if aside:
        os.replace(aside, path)
    else:
        os.remove(path)


def _put_back(aside: str | None, path: str) -> None:
    try:
        _put(aside, path)
    except OSError as error:
        message = f"was changed before a later write failed, and can't be put back: {error.strerror}"
        raise Refusal(finding("unwritable", message, "run the command again", path)) from None


def _discard(aside: str) -> None:
    with suppress(OSError):
        os.remove(aside)
