"""`trainrender explain` shows what each job will run."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.reports.explain import explain
from trainrender.reports.job_list import list_jobs


def run(arguments: Arguments) -> int:
    """Print a table for each job, or list the jobs for a script."""
    invocation = load(arguments, arguments.request_or_project())
    jobs = invocation.dry_run().jobs
    if not invocation.failed and arguments.format == "json":
        console.write_stdout(list_jobs(jobs))
    elif not invocation.failed:
        console.write_stdout(explain(jobs, arguments.format == "markdown") or "The input has no job to render.\n")
    return console.print_findings(invocation.findings)
