"""Run one command, and turn however it ends into an exit code."""

import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from trainrender.cli import console
from trainrender.findings import Refusal, UsageError

BUG = 70
INTERRUPTED = 130
PIPE_CLOSED = 141


class _Terminated(BaseException):
    """_Terminated is to SIGTERM what KeyboardInterrupt is to SIGINT."""


def _terminate(*_: object) -> NoReturn:
    raise _Terminated


def run() -> NoReturn:
    """Run the command line of this process, and exit."""
    gc.disable()  # a run is short, and makes a great many small objects that all stay in use
    signal.signal(signal.SIGTERM, _terminate)
    try:
        code = main(sys.argv[1:])
    except _Terminated:  # by now the temporary files and the child processes are gone
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
        raise
    gc.freeze()  # or Python searches them all for cycles as it exits
    sys.exit(code)


def main(argv: Sequence[str]) -> int:
    """Run the command that the arguments name, and return its exit code."""
    try:
        from trainrender.cli.parser import parse  # here, so that Ctrl-C during the imports ends quietly too

        command, arguments = parse(argv)
        module = import_module(f"trainrender.cli.commands.{command.replace('-', '_')}")
        return int(module.run(arguments))
    except Refusal as refusal:
        return console.print_findings(refusal.findings)
    except UsageError as error:
        console.write_stderr(f"trainrender: {error}")
        return console.USAGE
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        console.discard(sys.stdout)
        return PIPE_CLOSED
    except Exception as error:
        import traceback

        # Not the exception's message, which may hold a Secret's data.
        frames = "".join(traceback.format_tb(error.__traceback__)).splitlines()
        console.write_stderr(
            *frames, f"trainrender: {type(error).__name__}: this is a bug in trainrender; please report it"
        )
        return BUG
