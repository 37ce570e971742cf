"""Replace files so that none is ever half written."""

import contextlib
import os
import tempfile
from collections.abc import Mapping
from typing import NamedTuple

from trainrender.findings import Refusal, finding


class Content(NamedTuple):
    """Content is what a file is to hold, with its permissions."""

    data: bytes
    mode: int


def usual_mode() -> int:
    """Return the permissions that a new file gets under the user's umask."""
    umask = os.umask(0o077)
    os.umask(umask)
    return 0o666 & ~umask


def replace_files(files: Mapping[str, Content]) -> None:
    """Write all the files aside and then rename them, so that a full disk changes none. Raises Refusal."""
    staged: dict[str, str] = {}
    path = ""
    try:
        for path, content in files.items():
            folder = os.path.dirname(path) or "."
            os.makedirs(folder, exist_ok=True)
            descriptor, staged[path] = tempfile.mkstemp(prefix=".trainrender-", dir=folder)
            with os.fdopen(descriptor, "wb") as file:
                file.write(content.data)
            os.chmod(staged[path], content.mode)
        for path in files:
            os.replace(staged[path], path)
            del staged[path]
    except OSError as error:
        raise Refusal(finding("unwritable", f"can't be written: {error.strerror}", file=path)) from None
    finally:
        for leftover in staged.values():
            with contextlib.suppress(OSError):
                os.remove(leftover)
