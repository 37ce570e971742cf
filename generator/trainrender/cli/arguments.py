"""Hold a command's parsed arguments, and read the input that they name."""

import sys
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from trainrender.cli.console import UsageError
from trainrender.findings import FindingLog, finding
from trainrender.integrations.invocation import Invocation
from trainrender.project.files import Files


class Arguments(NamedTuple):
    """Arguments are what the command line says. Each command has only some of them."""

    paths: Sequence[str] = ()
    flags: Mapping[str, Any] = MappingProxyType({})  # the fields of Options that were given
    config: str | None = None
    name: str | None = None
    format: str = "text"
    output_dir: str | None = None
    check: bool = False
    prune: bool = False
    replaced: Sequence[tuple[str, str]] = ()  # each flag and value that a later one of the same name has replaced


def load(arguments: Arguments) -> Invocation:
    """Read the input and the config, and resolve the options."""
    if not arguments.paths and sys.stdin and sys.stdin.isatty():
        raise UsageError("nothing is piped in; try `trainrender render PATH` or `trainrender --help`")
    files = Files(FindingLog(), output_dir=arguments.output_dir)
    for flag, value in arguments.replaced:
        files.log.add(finding("flag-repeated", f"{flag} {value} is not used, as a later {flag} replaces it"))
    return Invocation(files.documents(arguments.paths or ["-"]), files, arguments.config, arguments.flags)
