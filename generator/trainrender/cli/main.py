"""The entry point, and its exit codes."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from trainrender.cli import console
from trainrender.findings import Refusal
from trainrender.yamlio.startup import import_pyyaml

BUG = 70
INTERRUPTED = 130
PIPE_CLOSED = 141


def run(leave: Callable[[int], NoReturn] = os._exit) -> None:
    """For a process of our own. All output is flushed as it is written, so by default Python's slow exit is skipped."""
    gc.disable()  # a run is short, and makes a great many small objects that all stay in use
    import_pyyaml()
    leave(main(sys.argv[1:]))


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
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return PIPE_CLOSED
    except Exception as error:
        import traceback

        # Not the exception's message, which may hold a Secret's data.
        frames = "".join(traceback.format_tb(error.__traceback__))
        console.say(f"{frames}trainrender: {type(error).__name__}: this is a bug in trainrender; please report it")
        return BUG
