"""Ask git about the user's repository."""

import os
import subprocess
from collections.abc import Collection

from trainrender.findings import Refusal, finding


def untracked(folder: str, paths: Collection[str]) -> list[str]:
    """Return those of the folder's paths that git neither tracks nor ignores. Raises Refusal."""
    command = ["git", "--literal-pathspecs", "ls-files", "--others", "--exclude-standard", "-z", "--", folder]
    try:
        listing = subprocess.run(command, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        raise Refusal(
            finding("unreadable", "git can't list this folder", "run the hook in a repository", folder)
        ) from None
    others = {os.path.realpath(os.fsdecode(name)) for name in listing.split(b"\0") if name}
    return [path for path in paths if os.path.realpath(path) in others]
