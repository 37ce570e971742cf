"""`trainrender hook-build` is `build` for pre-commit."""

from trainrender.cli.arguments import Arguments
from trainrender.cli.commands.build import build
from trainrender.cli.commands.hook import fail_until_staged


def run(arguments: Arguments) -> int:
    """Build the projects, and fail until their output folders are staged."""
    return fail_until_staged(build(arguments), arguments)
