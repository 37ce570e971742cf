"""Print findings in the format that --format names."""

from collections.abc import Sequence

from trainrender.cli import console
from trainrender.cli.arguments import Arguments
from trainrender.findings import Finding, has_errors
from trainrender.reports.findings.github import as_github
from trainrender.reports.findings.json_format import as_json


def report_findings(findings: Sequence[Finding], arguments: Arguments) -> int:
    """Print text to standard error and any other format to standard output, and return the exit code."""
    if arguments.format == "text":
        return console.print_findings(findings)
    if arguments.format in ("sarif", "gitlab"):
        from trainrender.cli.code_scanning import for_code_scanning

        console.write_stdout(for_code_scanning(findings, arguments))
    else:
        console.write_stdout(as_json(findings) if arguments.format == "json" else as_github(findings))
    return console.FAILED if has_errors(findings) else console.DONE
