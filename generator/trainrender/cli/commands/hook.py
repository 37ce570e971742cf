"""`trainrender hook` is `render --output-dir` for pre-commit."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments
from trainrender.cli.folders import update_folder
from trainrender.integrations.pre_commit import staging_command


def run(arguments: Arguments) -> int:
    """Update the output folder, and fail until its files are staged."""
    update = update_folder(arguments._replace(paths=arguments.paths or ["."]))
    if arguments.check:
        return console.FAILED if update.differences else console.DONE
    if command := staging_command(str(arguments.output_dir), update):
        console.write_stderr(f"stage the rendered files: {command}")
    return console.FAILED if command else console.DONE
