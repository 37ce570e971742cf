"""The entry point, and its exit codes."""

import gc
import os
import sys
from collections.abc import Sequence

from trainrender.cli import console
from trainrender.findings import Refusal

BUG = 70
INTERRUPTED = 130
PIPE_CLOSED = 141


def run() -> None:
    gc.disable()  # a run is short, and makes a great many small objects that all stay in use
    code = main(sys.argv[1:])
    os._exit(code)  # all output is flushed, and freeing every object takes a tenth of a small run


def main(argv: Sequence[str]) -> int:
    try:
        from trainrender.cli import commands

        # The usual calls have no flags, and argparse takes longer to set up than a job takes to render.
        if not argv or (argv[0] == "render" and not any(word.startswith("-") and word != "-" for word in argv)):
            return commands.render(commands.Arguments(paths=argv[1:]))

        from trainrender.cli.parser import parse

        command, arguments = parse(argv)
        return command(arguments)
    except Refusal as refusal:
        return console.report(refusal.findings)
    except console.UsageError as error:
        console.say(f"trainrender: {error}")
        return console.USAGE
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except Exception as error:
        import traceback

        # Not the exception's message, which may hold a Secret's data.
        frames = "".join(traceback.format_tb(error.__traceback__))
        console.say(f"{frames}trainrender: {type(error).__name__}: this is a bug in trainrender; please report it")
        return BUG
