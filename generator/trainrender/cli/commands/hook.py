"""`trainrender hook` is `render --output-dir` for pre-commit.

pre-commit fails a hook that changes a tracked file, but not one that creates a file which the commit lacks.
"""

import shlex
from collections.abc import Sequence

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.cli.folders import exit_code, update_folders
from trainrender.project.git.program import untracked
from trainrender.project.output_folder.update import Update


def run(arguments: Arguments) -> int:
    """Update the output folder, and fail until its files are staged. A hook has nothing on standard input."""
    invocation = load(arguments, arguments.request()._replace(defaults=[{"paths": ["."]}]))
    return fail_until_staged(update_folders([invocation], arguments), arguments)


def fail_until_staged(updates: Sequence[Update], arguments: Arguments) -> int:
    """Print each `git add` that the commit still needs, and return the exit code."""
    if arguments.check:
        return exit_code(updates, arguments)
    commands = list(filter(None, map(_staging_command, updates)))
    console.write_stderr(*(f"stage the rendered files: {command}" for command in commands))
    return console.FAILED if commands else console.DONE


def _staging_command(update: Update) -> str | None:
    """Return the `git add` that the commit still needs after this update, or None. Raises Refusal."""
    pending = dict.fromkeys([path for _, path in update.differences] + untracked(update.folder, update.files))
    if not pending:
        return None
    # git refuses the name of a file that is gone and was never tracked, but not that of its folder.
    return f"git add -- {shlex.join([update.folder] if update.removed else pending)}"
