"""Declare the flags, in the sets that commands take, and read their values."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

from trainrender.findings.wording import did_you_mean
from trainrender.gangs import SCHEDULERS
from trainrender.kube.env import number
from trainrender.options import INPUT_MODES, JOBSET_VERSIONS, SSH_KEY_MODES, VERDICTS
from trainrender.project import config


def add_paths(parser: ArgumentParser) -> None:
    """Add the flags that name the sources."""
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a file, a folder, or - for standard input (the default)"
    )
    parser.add_argument(
        "--kustomize", "-k", metavar="DIR", help="build this folder with kustomize, and read the result"
    )


def add_options(parser: ArgumentParser) -> None:
    """Add the options of a render, which a config can hold too."""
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


def add_lock(parser: ArgumentParser) -> None:
    """Add the flags that turn the lock on without a config."""
    parser.add_argument("--lock", action="store_true", help="keep each job's earlier outputs until its source changes")
    parser.add_argument("--output-dir", metavar="DIR", help="the folder of outputs, which only render and hook write")
    add_lock_request(parser)


def add_lock_request(parser: ArgumentParser) -> None:
    """Add the flags that ask the lock to update or adopt jobs."""
    add = parser.add_argument
    add(
        "--update",
        metavar="JOB",
        action="append",
        help="render these locked jobs afresh: [NAMESPACE/]NAME, or a pattern",
    )
    add("--adopt", action="store_true", help="lock the outputs that are already there, as they are")


def add_projects(parser: ArgumentParser) -> None:
    """Add the projects' folders."""
    parser.add_argument("paths", nargs="*", metavar="DIR", help=f"a folder with a {config.FILE}; . by default")
    parser.add_argument("--strict", action="store_true", help="warnings are errors")


def add_output(parser: ArgumentParser) -> None:
    """Add the flags for writing an output folder."""
    parser.add_argument(
        "--check", action="store_true", help="only compare with the output folder, and exit 1 if it differs"
    )
    parser.add_argument("--prune", action="store_true", help="remove its stale files, even if it came from other paths")


def add_files(parser: ArgumentParser) -> None:
    """Add the files to rewrite."""
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file or a folder")


def add_old_and_new(parser: ArgumentParser) -> None:
    """Add the flags of `diff`."""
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


def add_audit(parser: ArgumentParser) -> None:
    """Add `--audit`."""
    parser.add_argument("--audit", action="store_true", help="run the rules on every deployed job, held or not")


def format_flag(*choices: str) -> Callable[[ArgumentParser], object]:
    """Return a function that adds `--format`, with these choices beside `text`."""
    return lambda parser: parser.add_argument("--format", choices=("text", *choices))


def add_init(parser: ArgumentParser) -> None:
    """Add the flags of `init`."""
    parser.add_argument("name", nargs="?", metavar="DIR", help="the project's folder; . by default")
    parser.add_argument(
        "--runtime", metavar="NAME", help="the first job's bundled runtime; torch-distributed by default"
    )
    parser.add_argument("--ci", choices=("github", "gitlab"), help="add the pull-request gate for this host")
    parser.add_argument("--ci-only", action="store_true", help="write just the gate, for a project that exists")
    parser.add_argument(
        "--from",
        dest="install_from",
        metavar="URL[@REV]",
        help="the git repository that CI and pre-commit install trainrender from; by default, where this one came from",
    )


def add_run(parser: ArgumentParser) -> None:
    """Add the flags of `run`."""
    add = parser.add_argument
    parser.add_argument("paths", nargs=1, metavar="PATH", help="the job's file, or a folder")
    add("--job", dest="name", metavar="NAME", help="which job or trial, if there are several")
    add("--nodes", metavar="N", type=_count, help="how many nodes; at most 2 by default")
    add("--processes", metavar="N", type=_count, help="how many processes on each node; 1 by default")
    add("--env", metavar="KEY=VALUE", action="append", type=_variable, help="set a variable (repeatable)")
    add("--mount", dest="mounts", metavar="PATH=DIR", action="append", type=_mount, help="for a volume (repeatable)")
    add("--dry-run", action="store_true", help="only print each process's command and variables")


def _add_jobs(parser: ArgumentParser, count: int | str, which: str) -> None:
    parser.add_argument("jobs", nargs=count, metavar="JOB", help=f"[NAMESPACE/]NAME, or a pattern; {which}")


def add_cluster(parser: ArgumentParser) -> None:
    """Add the flags that name a project and its cluster."""
    add = parser.add_argument
    add("--config", metavar="FILE", action="append", help=f"the project's config; ./{config.FILE} by default")
    add("--context", metavar="NAME", help="kubectl's context; its current one by default")


def add_status(parser: ArgumentParser) -> None:
    """Add the flags of `status`."""
    _add_jobs(parser, "*", "all by default")
    add = parser.add_argument
    add("--wait", action="store_true", help="exit 0 once all have succeeded, and 1 as soon as one fails")
    add("--timeout", metavar="TIME", type=_seconds, help="give up waiting after this long, such as 90s, 30m or 2h")


def add_logs(parser: ArgumentParser) -> None:
    """Add the flags of `logs`."""
    _add_jobs(parser, 1, "it must match one job or trial")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--all", dest="all_pods", action="store_true", help="show every pod, with its name in front")
    add("--pod", metavar="POD", help="show this pod, such as node-0-2")
    parser.add_argument("--follow", "-f", action="store_true", help="wait for the pod, and go on across restarts")


def add_retire(parser: ArgumentParser) -> None:
    """Add the flags of `retire`."""
    _add_jobs(parser, "*", "all that have succeeded by default")
    parser.add_argument("--check", action="store_true", help="only list the jobs, and change nothing")


def add_kind(parser: ArgumentParser) -> None:
    """Add the kind whose schema is wanted."""
    parser.add_argument("name", metavar="KIND", help="such as TrainJob or ClusterTrainingRuntime")


def add_runtime_name(parser: ArgumentParser) -> None:
    """Add the name of a bundled runtime."""
    parser.add_argument("name", nargs="?", metavar="NAME")


def _verdicts(text: str) -> list[str]:
    verdicts = [word.strip() for word in text.split(",")]
    for verdict in verdicts:
        if verdict not in VERDICTS:
            raise ArgumentTypeError(f"there is no verdict {verdict!r}; {did_you_mean(verdict, VERDICTS)}")
    return verdicts


def _count(text: str) -> int:
    if not (count := number(text)):
        raise ArgumentTypeError(f"{text!r} is not a number from 1")
    return count


def _seconds(text: str) -> float:
    amount = r"(\d{1,9}(?:\.\d+)?)"
    found = re.fullmatch(f"(?:{amount}d)?(?:{amount}h)?(?:{amount}m)?(?:{amount}s?)?", text)
    if not (text and found):
        raise ArgumentTypeError(f"{text!r} is not a time such as 90s, 30m or 1h30m")
    return sum(float(count or 0) * unit for count, unit in zip(found.groups(), (86400, 3600, 60, 1), strict=True))


def _variable(text: str) -> tuple[str, str]:
    if text.find("=") < 1:  # the text is not shown, as it may be a token
        raise ArgumentTypeError("it must be KEY=VALUE")
    return _pair(text)


def _mount(text: str) -> tuple[str, str]:
    return _pair(text, "PATH=DIR, with the pod's path first")


def _pair(text: str, form: str = "KEY=VALUE") -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise ArgumentTypeError(f"{text!r} is not {form}")
    return key, value
