"""Declare the commands and their flags, and parse the command line."""

import argparse
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

from trainrender.cli.arguments import Arguments
from trainrender.findings.wording import did_you_mean, nearest, printable
from trainrender.gangs import SCHEDULERS
from trainrender.kube.env import number
from trainrender.options import INPUT_MODES, JOBSET_VERSIONS, SSH_KEY_MODES, VERDICTS, Options
from trainrender.project import config
from trainrender.version import __version__

_ABOUT = """\
Render Kubeflow TrainJobs into JobSets, hostfiles, SSH Secrets and PodGroups.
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


def _add_paths(parser: Parser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a file, a folder, or - for standard input (the default)"
    )
    parser.add_argument(
        "--kustomize", "-k", metavar="DIR", help="build this folder with kustomize, and read the result"
    )


def _add_options(parser: Parser) -> None:
    add = parser.add_argument_group("options of a render").add_argument
    add("--config", metavar="FILE", action="append", help="a RenderConfig or ConfigMap with these options; flags win")
    add("--runtimes", metavar="PATH", action="append", help="more runtimes to look in (repeatable)")
    add("--no-bundled-runtimes", dest="bundled_runtimes", action="store_false", help="never fall back to ours")
    add("--namespace", "-n", metavar="NS", help="for jobs and runtimes that name none")
    add("--templates", metavar="DIR", action="append", help="your own Jinja templates")
    add("--set", dest="values", metavar="KEY=VALUE", action="append", type=_pair, help="for templates (repeatable)")
    add("--rules", metavar="DIR", action="append", help="Jinja rules that may refuse a job (repeatable)")
    add(
        "--jobset-version",
        metavar="VERSION",
        type=config.minor_version,
        choices=JOBSET_VERSIONS,
        help="the cluster's, from 0.8 to 0.12",
    )
    add("--ssh-keys", metavar="MODE", choices=SSH_KEY_MODES, help=f"one of {', '.join(SSH_KEY_MODES)}")
    add("--inputs", metavar="MODE", choices=INPUT_MODES, help="auto, keep or drop the jobs and runtimes")
    add("--cluster-domain", metavar="DOMAIN", help="for search domains; cluster.local by default")
    add(
        "--gang-scheduler",
        metavar="NAME",
        choices=list(SCHEDULERS),
        help=f"one of {', '.join(SCHEDULERS)}, for legacy kinds",
    )
    add("--ignore", metavar="CODE", action="append", help="silence a warning (repeatable)")
    add(
        "--allow-field",
        dest="allow_fields",
        metavar="NAME",
        action="append",
        help="let an unknown field through (repeatable)",
    )
    add("--strict", action="store_true", help="warnings are errors")


def _add_lock(parser: Parser) -> None:
    parser.add_argument("--lock", action="store_true", help="keep each job's earlier outputs until its source changes")
    parser.add_argument("--output-dir", metavar="DIR", help="the folder of outputs, which only render and hook write")
    _add_lock_request(parser)


def _add_lock_request(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--update",
        metavar="JOB",
        action="append",
        help="render these locked jobs afresh: [NAMESPACE/]NAME, or a pattern",
    )
    add("--adopt", action="store_true", help="lock the outputs that are already there, as they are")


def _add_projects(parser: Parser) -> None:
    parser.add_argument("paths", nargs="*", metavar="DIR", help=f"a folder with a {config.FILE}; . by default")
    parser.add_argument("--strict", action="store_true", help="warnings are errors")


def _add_output(parser: Parser) -> None:
    parser.add_argument(
        "--check", action="store_true", help="only compare with the output folder, and exit 1 if it differs"
    )
    parser.add_argument("--prune", action="store_true", help="remove its stale files, even if it came from other paths")


def _add_files(parser: Parser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file or a folder")


def _add_old_and_new(parser: Parser) -> None:
    add = parser.add_argument
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="OLD and NEW, each a file or a folder; with --base, the projects' folders",
    )
    add("--base", metavar="REV", help="compare the project at this git revision with the working tree")
    add("--allow-reruns", action="store_true", help="don't fail on a hashed job whose trainrender/run has changed")
    add(
        "--fail-on",
        metavar="VERDICTS",
        action="extend",
        type=_verdicts,
        help=f"exit 1 only for these: {','.join(VERDICTS)}",
    )


def _add_audit(parser: Parser) -> None:
    parser.add_argument("--audit", action="store_true", help="run the rules on every deployed job, held or not")


def _format_flag(*choices: str) -> Callable[[Parser], object]:
    return lambda parser: parser.add_argument("--format", choices=("text", *choices))


def _add_init(parser: Parser) -> None:
    parser.add_argument("name", nargs="?", metavar="DIR", help="the repository's root; . by default")
    parser.add_argument(
        "--runtime", metavar="NAME", help="the first job's bundled runtime; torch-distributed by default"
    )
    parser.add_argument("--ci", choices=("github", "gitlab"), help="add the pull-request gate for this host")


def _add_run(parser: Parser) -> None:
    add = parser.add_argument
    parser.add_argument("paths", nargs=1, metavar="PATH", help="the job's file, or a folder")
    add("--job", dest="name", metavar="NAME", help="which job or trial, if there are several")
    add("--nodes", metavar="N", type=_count, help="how many nodes; at most 2 by default")
    add("--processes", metavar="N", type=_count, help="how many processes on each node; 1 by default")
    add("--env", metavar="KEY=VALUE", action="append", type=_variable, help="set a variable (repeatable)")
    add("--mount", dest="mounts", metavar="PATH=DIR", action="append", type=_pair, help="for a volume (repeatable)")
    add("--dry-run", action="store_true", help="only print each process's command and variables")


def _add_jobs(parser: Parser, count: int | str, which: str) -> None:
    parser.add_argument("jobs", nargs=count, metavar="JOB", help=f"[NAMESPACE/]NAME, or a pattern; {which}")


def _add_cluster(parser: Parser) -> None:
    add = parser.add_argument
    add("--config", metavar="FILE", action="append", help=f"the project's config; ./{config.FILE} by default")
    add("--context", metavar="NAME", help="kubectl's context; its current one by default")


def _add_status(parser: Parser) -> None:
    _add_jobs(parser, "*", "all by default")
    add = parser.add_argument
    add("--wait", action="store_true", help="exit 0 once all have succeeded, and 1 as soon as one fails")
    add("--timeout", metavar="TIME", type=_seconds, help="give up waiting after this long, such as 90s, 30m or 2h")


def _add_logs(parser: Parser) -> None:
    _add_jobs(parser, 1, "it must match one job or trial")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--all", dest="all_pods", action="store_true", help="show every pod, with its name in front")
    add("--pod", metavar="POD", help="show this pod, such as node-0-2")
    parser.add_argument("--follow", "-f", action="store_true", help="wait for the pod, and go on across restarts")


def _add_retire(parser: Parser) -> None:
    _add_jobs(parser, "*", "all that have succeeded by default")
    parser.add_argument("--check", action="store_true", help="only list the jobs, and change nothing")


def _add_kind(parser: Parser) -> None:
    parser.add_argument("name", metavar="KIND", help="such as TrainJob or ClusterTrainingRuntime")


def _add_runtime_name(parser: Parser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME")


def _verdicts(text: str) -> list[str]:
    verdicts = [word.strip() for word in text.split(",")]
    for verdict in (word for word in verdicts if word not in VERDICTS):
        raise argparse.ArgumentTypeError(f"there is no verdict {verdict!r}; {did_you_mean(verdict, VERDICTS)}")
    return verdicts


def _count(text: str) -> int:
    if not (count := number(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1")
    return count


def _seconds(text: str) -> float:
    amount = r"(\d{1,9}(?:\.\d+)?)"
    found = re.fullmatch(f"(?:{amount}d)?(?:{amount}h)?(?:{amount}m)?(?:{amount}s?)?", text)
    if not (text and found):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 90s, 30m or 1h30m")
    return sum(float(count or 0) * unit for count, unit in zip(found.groups(), (86400, 3600, 60, 1), strict=True))


def _variable(text: str) -> tuple[str, str]:
    if text.find("=") < 1:  # the text is not shown, as it may be a token
        raise argparse.ArgumentTypeError("it must be KEY=VALUE")
    return _pair(text)


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key, value


_SOURCES = (_add_paths, _add_lock, _add_options)
_PROJECTS = (_add_projects, _add_output, _add_lock_request)
_FINDINGS_FORMAT = _format_flag("json", "github", "sarif", "gitlab")
_COMMANDS = (
    _Command("init", "write a small repository to start from", (_add_init,)),
    _Command("run", "run a job on this machine, with no cluster or container", (_add_run, _add_options)),
    _Command("build", f"write the output folder that {config.FILE} names", (*_PROJECTS, _FINDINGS_FORMAT)),
    _Command("status", "say how each job is doing, and why", (_add_status, _add_cluster, _format_flag("json"))),
    _Command("logs", "print the logs of the job's pod that matters", (_add_logs, _add_cluster)),
    _Command("retire", "mark finished jobs, so that they have no outputs", (_add_retire, _add_cluster)),
    _Command("render", "print the objects that the jobs become", (*_SOURCES, _add_output)),
    _Command("validate", "print the findings only", (*_SOURCES, _FINDINGS_FORMAT, _add_audit)),
    _Command("explain", "show what each job will run", (*_SOURCES, _format_flag("markdown", "json"))),
    _Command(
        "diff",
        "show what changes, and whether it applies in place",
        (_add_old_and_new, _format_flag("json", "markdown"), _add_lock, _add_options),
    ),
    _Command("migrate", "rewrite older Trainer fields in place", (_add_files, _add_options)),
    _Command("schema", "print a kind's JSON Schema, for editors", (_add_kind,)),
    _Command("ssh-secret", "print only the SSH Secrets, to pipe to kubectl", _SOURCES),
    _Command("runtimes", "list the bundled runtimes, or print one to start from", (_add_runtime_name,)),
    _Command("argocd", "the generate command of an Argo CD plugin", ()),
    _Command("helm", "render as Helm's post-renderer, from standard input", (_add_options,)),
    _Command("hook-build", "pre-commit's build: fails until the outputs are staged", _PROJECTS),
    _Command("hook", "pre-commit's render: fails until the outputs are staged", (*_SOURCES, _add_output)),
    _Command("hook-validate", "pre-commit's validate", (*_SOURCES, _FINDINGS_FORMAT)),
)


def parse(argv: Sequence[str]) -> tuple[str, Arguments]:
    """Return the name of the command and its arguments. With no command, it is `render`."""
    command, rest = _choose(argv or ["render"])
    parser = Parser(
        f"trainrender {command.name}",
        description=command.summary,
        argument_default=argparse.SUPPRESS,
        formatter_class=_Formatter,
        allow_abbrev=False,
    )
    for add_arguments in command.arguments:
        add_arguments(parser)
    given = vars(parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest))
    replaced = _keep_last(given, "config", "templates")
    flags = {field: given.pop(field) for field in Options._fields if field in given and field != "paths"}
    if "values" in flags:
        flags["values"] = dict(flags["values"])
    for fault in config.faults(flags):
        parser.error("; ".join(filter(None, (f"{fault.path[0]}: {fault.message}", fault.fix))))
    return command.name, Arguments(flags=flags, replaced=replaced, **given)


def _keep_last(given: dict[str, Any], *flags: str) -> list[tuple[str, str]]:
    """Keep the last value of each of these flags, and return the others, each after its flag."""
    replaced = []
    for flag in filter(given.get, flags):
        *earlier, given[flag] = given[flag]
        replaced += [(f"--{flag}", value) for value in earlier if value != given[flag]]
    return replaced


def _choose(argv: Sequence[str]) -> tuple[_Command, Sequence[str]]:
    by_name = {command.name: command for command in _COMMANDS}
    if argv[0] in by_name:
        return by_name[argv[0]], argv[1:]
    if not argv[0].startswith("-") or argv[0] in ("-h", "--help", "--version"):
        _explain_usage(argv[0])
    return by_name["render"], argv


def _explain_usage(word: str) -> NoReturn:
    listing = "".join(f"\n  {command.name:15}{command.summary}" for command in _COMMANDS)
    parser = Parser(
        "trainrender",
        usage="trainrender [COMMAND] [options] [PATH ...]",
        description=f"{_ABOUT}\n\ncommands (each has its own --help):{listing}",
        epilog=_EXIT_CODES,
        formatter_class=_Formatter,
    )
    parser.add_argument("--version", action="version", version=f"trainrender {__version__}")
    _add_options(parser)
    parser.parse_known_args([word])  # prints the help or the version, and exits
    meant = nearest(word, (command.name for command in _COMMANDS)) or f"render {word}"
    parser.error(f"there is no command {word!r}; did you mean `trainrender {meant}`?")
