"""The entry point, and its exit codes."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence

from trainrender.cli import commands, console
from trainrender.findings import Refusal

BUG = 70
INTERRUPTED = 130
PIPE_CLOSED = 141


def run() -> None:
    gc.disable()  # a run is short, and makes a great many small objects that all stay in use
    sys.exit(main(sys.argv[1:]))


def main(argv: Sequence[str]) -> int:
    try:
        if not argv:  # how hosts call us, and argparse takes longer to set up than a job takes to render
            return commands.render(commands.Arguments())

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
