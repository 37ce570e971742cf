"""Let one run at a time change an output folder.

The lock is the kernel's, on the folder itself. So it adds no file, and it ends with the process.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from trainrender.findings import Refusal, finding
from trainrender.project.writing import make_folder


@contextmanager
def locked(folder: str, *, to_write: bool) -> Iterator[None]:
    """Wait for the folder's lock, and hold it. Runs that only read share it. Raises Refusal.

    A missing folder is made only to write, and is removed again if it stays empty.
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
