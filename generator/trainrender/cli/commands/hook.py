"""`trainrender hook` is `render --output-dir` for pre-commit."""

from collections.abc import Sequence

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.cli.folders import exit_code, update_folders
from trainrender.integrations.pre_commit import staging_command
from trainrender.project.output_folder import Update


def run(arguments: Arguments) -> int:
    """Update the output folder, and fail until its files are staged. A hook has nothing on standard input."""
    invocation = load(arguments, arguments.request()._replace(defaults=[{"paths": ["."]}]))
    return fail_until_staged(update_folders([invocation], arguments), arguments)


def fail_until_staged(updates: Sequence[Update], arguments: Arguments) -> int:
    """Print each `git add` that the commit still needs, and return the exit code."""
    if arguments.check:
        return exit_code(updates, arguments)
    commands = list(filter(None, map(staging_command, updates)))
    console.write_stderr(*(f"stage the rendered files: {command}" for command in commands))
    return console.FAILED if commands else console.DONE
