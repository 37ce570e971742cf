"""`trainrender run` runs a job on this machine. It is the only command that executes what a job says."""

import os
import re
import sys

from trainrender.cli import console
from trainrender.cli.arguments import Arguments
from trainrender.findings import Finding, Refusal, UsageError, finding
from trainrender.local.choices import Choices
from trainrender.local.machine import this_machine
from trainrender.local.output import Output
from trainrender.local.paths import normal_path
from trainrender.local.processes import work_out
from trainrender.local.rendering import render_job
from trainrender.local.scratch import scratch_folder
from trainrender.local.signals import deferred_signals
from trainrender.local.supervisor import Supervisor


def run(arguments: Arguments) -> int:
    """Render the job, and start its processes or only print them."""
    if os.name != "posix":
        raise UsageError("run needs Linux or macOS; on Windows, use WSL")
    mounts = dict(_mount(*pair) for pair in arguments.mounts)
    choices = Choices(arguments.name, arguments.nodes, arguments.processes, dict(arguments.env), mounts)
    (path,) = arguments.paths
    if re.fullmatch(r"\w[\w-]*", path) and not os.path.lexists(path):
        fix = f"name the job's file, or pick it from its folder, as in `trainrender run jobs --job {path}`"
        raise Refusal(finding("unreadable", "there is no such file or folder", fix, path))
    job = render_job(path, arguments.config, arguments.flags, choices)
    with this_machine(job.plan.name) as machine:
        local_run = work_out(job, choices, machine)
    if arguments.dry_run:  # which needs none of the values that are missing
        console.print_findings([_as_warning(found) for found in local_run.findings])
        console.write_stdout("\n".join(map(str, local_run.processes)))
        return console.DONE
    if console.print_findings(local_run.findings) == console.FAILED:
        return console.FAILED

    output = Output(console.write_stdout, console.is_terminal(sys.stdout))
    with deferred_signals() as signals:
        with scratch_folder(machine.scratch, local_run):
            supervisor = Supervisor(job.plan, {**machine.environment, **choices.env}, output, signals)
            failure = supervisor.run(local_run.processes)
        if os.path.exists(machine.scratch):
            console.print_findings([finding("stand-in", f"what the job wrote is kept in {machine.scratch}")])
    return console.print_findings([failure] if failure else [])


def _mount(path: str, folder: str) -> tuple[str, str]:
    """Check one --mount, and spell both of its paths in full. Raises UsageError."""
    if not path.startswith("/") or normal_path(path) == "/":
        raise UsageError(f"--mount {path}={folder}: the container's path comes first, as in --mount /data=DIR")
    if not os.path.exists(here := os.path.expanduser(folder)):  # a shell leaves a ~ after = alone
        raise UsageError(f"--mount {path}={folder}: there is no such folder; make it first")
    return normal_path(path), os.path.abspath(here)


def _as_warning(found: Finding) -> Finding:
    return found._replace(severity="warning") if found.severity == "error" else found
