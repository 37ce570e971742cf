"""`trainrender explain` shows what each job will run."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.reports.explain import explain


def run(arguments: Arguments) -> int:
    """Print a table for each job."""
    invocation = load(arguments)
    jobs = invocation.dry_run().jobs
    if not invocation.failed:
        console.write_stdout(explain(jobs, arguments.format == "markdown") or "The input has no job to render.\n")
    return console.print_findings(invocation.findings)
