"""Let one run at a time change an output folder.

The guard is the kernel's flock, on the folder itself. So it adds no file, and it ends with the process.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from trainrender.findings import Refusal, finding
from trainrender.project.writing import make_folder


@contextmanager
def guarded(folder: str, *, to_write: bool) -> Iterator[None]:
    """Wait until no other run changes the folder, and keep them out. Runs that only read don't wait for each other.

    A missing folder is made only to write, and is removed again if it stays empty. Raises Refusal.
    """
    if sys.platform == "win32":  # which can't lock a folder
        yield
        return

    import fcntl

    with ExitStack() as release, ExitStack() as cleanup:
        try:
            while to_write or os.path.lexists(folder):
                make_folder(folder, cleanup)
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                release.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX if to_write else fcntl.LOCK_SH)
                # The run that we waited for may have failed, and removed the folder that it had made.
                if os.path.exists(folder) and os.path.samestat(os.fstat(descriptor), os.stat(folder)):
                    break
        except OSError as error:
            code = "unwritable" if to_write else "unreadable"
            raise Refusal(finding(code, f"can't be opened and locked: {error.strerror}", file=folder)) from None
        yield
