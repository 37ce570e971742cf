"""Tell pre-commit's user which rendered files are still to be staged.

pre-commit fails a hook that changes a tracked file, but not one that creates a file which the commit lacks.
"""

import shlex

from trainrender.project.git import untracked
from trainrender.project.output_folder import Update


def staging_command(update: Update) -> str | None:
    """Return the `git add` that the commit still needs after this update, or None. Raises Refusal."""
    pending = dict.fromkeys([path for _, path in update.differences] + untracked(update.folder, update.files))
    if not pending:
        return None
    # git refuses the name of a file that is gone and was never tracked, but not that of its folder.
    return f"git add -- {shlex.join([update.folder] if update.removed else pending)}"
