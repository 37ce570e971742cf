"""`trainrender status` says how each job of the output folder is doing in the cluster, and why."""

import time
from collections.abc import Sequence

from trainrender.cli import console
from trainrender.cli.arguments import Arguments
from trainrender.cluster import report
from trainrender.cluster.diagnosis.states import FAILED, SUCCEEDED
from trainrender.cluster.folder import Folder, FolderJob, read_folder
from trainrender.cluster.kubectl import Kubectl
from trainrender.cluster.source_files import SourceFiles
from trainrender.cluster.survey import survey
from trainrender.cluster.waiting import has_ended_as, watch
from trainrender.findings import Finding, UsageError, finding
from trainrender.findings.wording import first_of


def run(arguments: Arguments) -> int:
    """Print the chosen jobs' states, or wait for their end."""
    if arguments.timeout is not None and not arguments.wait:
        raise UsageError("--timeout needs --wait")
    kubectl, folder = Kubectl(arguments.context), read_folder(arguments.config)
    chosen = folder.choose(arguments.jobs)
    if not chosen:
        console.write_stderr(f"{folder.options.output_dir} has no jobs")
    return (_wait if arguments.wait else _show)(kubectl, folder, chosen, arguments)


def _show(kubectl: Kubectl, folder: Folder, chosen: Sequence[FolderJob], arguments: Arguments) -> int:
    found, now = survey(kubectl, folder, chosen), time.time()
    related = [each for each in found.leftovers if not arguments.jobs or each.matches(arguments.jobs)]
    leftovers = report.leftovers_as_text(related, now)
    if arguments.format == "json":
        console.write_stdout(report.as_json(found.jobs))
        console.write_stderr(*leftovers.splitlines())
    else:
        jobs = report.as_text(report.job_lines(found.jobs, arguments.jobs, SourceFiles(folder)), now)
        console.write_stdout("\n".join(filter(None, (jobs, leftovers))))
    return console.print_findings(found.notes)


def _wait(kubectl: Kubectl, folder: Folder, chosen: Sequence[FolderJob], arguments: Arguments) -> int:
    """Print each line that has changed. With JSON those go to standard error, and the last states to the output."""
    shown: dict[str, tuple[object, ...]] = {}
    told: set[Finding] = set()
    sources = SourceFiles(folder)
    for found in watch(kubectl, folder, chosen, arguments.timeout, console.print_findings):
        console.print_findings([note for note in found.notes if note not in told])
        told.update(found.notes)
        lines = report.job_lines(found.jobs, arguments.jobs, sources)
        latest = {line.name: (line.state, line.reason, line.is_outdated) for line in lines}
        text = report.as_text([line for line in lines if latest[line.name] != shown.get(line.name)], time.time())
        shown = dict(latest)
        if arguments.format == "json":
            console.write_stderr(*text.splitlines())
        else:
            console.write_stdout(text)
    if arguments.format == "json":
        console.write_stdout(report.as_json(found.jobs))
    if any(has_ended_as(FAILED, status) for status in found.jobs):
        return console.FAILED
    if unfinished := [status.job.address for status in found.jobs if not has_ended_as(SUCCEEDED, status)]:
        return console.print_findings([finding("cluster", f"timed out waiting for {first_of(unfinished, 3)}")])
    return console.DONE
