"""`trainrender hook-validate` is `validate` for pre-commit."""

from trainrender.cli.arguments import Arguments, load
from trainrender.cli.commands import validate


def run(arguments: Arguments) -> int:
    """Validate the whole repository if no path is given, since a hook has nothing on standard input."""
    return validate.report(load(arguments, arguments.request()._replace(defaults=[{"paths": ["."]}])), arguments)
