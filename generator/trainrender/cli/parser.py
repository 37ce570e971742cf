"""List the commands, and parse the command line."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

from trainrender.cli import flags
from trainrender.cli.arguments import Arguments
from trainrender.findings.wording import nearest, printable
from trainrender.options import Options
from trainrender.project import config
from trainrender.version import __version__

_ABOUT = """\
Render Kubeflow TrainJobs into JobSets, hostfiles, SSH Secrets and PodGroups.
Start with `trainrender init`. Each command has its own --help.
With no command it is a filter: a YAML stream or a KRM ResourceList on standard input."""
_EXIT_CODES = "exit codes: 0 done, 1 errors in the input or a difference found, 2 usage, 70 a bug in trainrender"
_Formatter = partial(argparse.RawDescriptionHelpFormatter, max_help_position=30, width=110)


class Parser(argparse.ArgumentParser):
    """A Parser is argparse's own, with the user's words kept as plain text in its errors."""

    def error(self, message: str) -> NoReturn:
        """Print the usage and the message, and exit."""
        super().error(printable(message))


class _Command(NamedTuple):
    name: str  # also that of its module in commands/
    summary: str
    arguments: tuple[Callable[[Parser], object], ...]
    operands: str = "[PATH ...]"  # as its usage line shows them


_SOURCES = (flags.add_paths, flags.add_lock, flags.add_options)
_PROJECTS = (flags.add_projects, flags.add_output, flags.add_lock_request)
_FINDINGS_FORMAT = flags.format_flag("json", "github", "sarif", "gitlab")

# In the order of a job's life.
_EVERYDAY = (
    _Command("init", "write a small repository to start from", (flags.add_init,), "[DIR]"),
    _Command(
        "run", "run a job on this machine, with no cluster or container", (flags.add_run, flags.add_options), "PATH"
    ),
    _Command("build", f"write the output folder that {config.FILE} names", (*_PROJECTS, _FINDINGS_FORMAT), "[DIR ...]"),
    _Command(
        "diff",
        "show what changes, and whether it applies in place",
        (flags.add_old_and_new, flags.format_flag("json", "markdown"), flags.add_lock, flags.add_options),
        "OLD NEW | --base REV [DIR ...]",
    ),
    _Command(
        "status",
        "say how each job is doing, and why",
        (flags.add_status, flags.add_cluster, flags.format_flag("json")),
        "[JOB ...]",
    ),
    _Command("logs", "print the logs of the job's pod that matters", (flags.add_logs, flags.add_cluster), "JOB"),
    _Command(
        "retire", "mark finished jobs, so that they have no outputs", (flags.add_retire, flags.add_cluster), "[JOB ...]"
    ),
)
_OCCASIONAL = (
    _Command("render", "print the objects that the jobs become", (*_SOURCES, flags.add_output)),
    _Command("validate", "print the findings only", (*_SOURCES, _FINDINGS_FORMAT, flags.add_audit)),
    _Command("explain", "show what each job will run", (*_SOURCES, flags.format_flag("markdown", "json"))),
    _Command("runtimes", "list the bundled runtimes, or print one to start from", (flags.add_runtime_name,), "[NAME]"),
    _Command("ssh-secret", "print only the SSH Secrets, to pipe to kubectl", _SOURCES),
    _Command("migrate", "rewrite older Trainer fields in place", (flags.add_files, flags.add_options), "PATH ..."),
    _Command("schema", "print a kind's JSON Schema, for editors", (flags.add_kind,), "KIND"),
)
_FOR_TOOLS = (
    _Command("hook-build", "pre-commit's build: fails until the outputs are staged", _PROJECTS, "[DIR ...]"),
    _Command("hook", "pre-commit's render: fails until the outputs are staged", (*_SOURCES, flags.add_output)),
    _Command("hook-validate", "pre-commit's validate", (*_SOURCES, _FINDINGS_FORMAT)),
    _Command("argocd", "the generate command of an Argo CD plugin", (), ""),
    _Command("helm", "render as Helm's post-renderer, from standard input", (flags.add_options,), ""),
)
_GROUPS = {
    "everyday commands": _EVERYDAY,
    "other commands": _OCCASIONAL,
    "hooks and plugins, which other tools call": _FOR_TOOLS,
}
_COMMANDS = {command.name: command for group in _GROUPS.values() for command in group}


def parse(argv: Sequence[str]) -> tuple[str, Arguments]:
    """Return the name of the command and its arguments. With no command, it is `render`."""
    command, rest = _choose(argv or ["render"])
    parser = Parser(
        f"trainrender {command.name}",
        usage=f"%(prog)s [options] {command.operands}".strip(),
        description=command.summary,
        argument_default=argparse.SUPPRESS,
        formatter_class=_Formatter,
        allow_abbrev=False,
    )
    for add_arguments in command.arguments:
        add_arguments(parser)
    given = vars(parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest))
    replaced = _keep_last(given, "config", "templates")
    options = {field: given.pop(field) for field in Options._fields if field in given and field != "paths"}
    if "values" in options:
        options["values"] = dict(options["values"])
    for fault in config.faults(options):
        parser.error("; ".join(filter(None, (f"{fault.path[0]}: {fault.message}", fault.fix))))
    return command.name, Arguments(flags=options, replaced=replaced, **given)


def _keep_last(given: dict[str, Any], *names: str) -> list[tuple[str, str]]:
    """Keep the last value of each of these flags, and return the others, each after its flag."""
    replaced = []
    for flag in filter(given.get, names):
        *earlier, given[flag] = given[flag]
        replaced += [(f"--{flag}", value) for value in earlier if value != given[flag]]
    return replaced


def _choose(argv: Sequence[str]) -> tuple[_Command, Sequence[str]]:
    if argv[0] in _COMMANDS:
        return _COMMANDS[argv[0]], argv[1:]
    if not argv[0].startswith("-") or argv[0] in ("-h", "--help", "--version"):
        _explain_usage(argv[0])
    return _COMMANDS["render"], argv


def _explain_usage(word: str) -> NoReturn:
    listings = (
        f"{title}:" + "".join(f"\n  {command.name:15}{command.summary}" for command in group)
        for title, group in _GROUPS.items()
    )
    parser = Parser(
        "trainrender",
        usage="trainrender [COMMAND] [options] [PATH ...]",
        description="\n\n".join((_ABOUT, *listings)),
        epilog=_EXIT_CODES,
        formatter_class=_Formatter,
    )
    parser.add_argument("--version", action="version", version=f"trainrender {__version__}")
    flags.add_options(parser)
    parser.parse_known_args([word])  # prints the help or the version, and exits
    meant = nearest(word, _COMMANDS) or f"render {word}"
    parser.error(f"there is no command {word!r}; did you mean `trainrender {meant}`?")
