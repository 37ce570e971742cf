"""Print findings in the format that --format names."""

import os
from collections.abc import Sequence

from trainrender.cli import console
from trainrender.cli.arguments import Arguments
from trainrender.findings import Finding, has_errors
from trainrender.project import config
from trainrender.reports.findings.github import as_github
from trainrender.reports.findings.json_format import as_json


def report_findings(findings: Sequence[Finding], arguments: Arguments) -> int:
    """Print text to standard error and any other format to standard output, and return the exit code."""
    if arguments.format == "text":
        return console.print_findings(findings)
    if arguments.format in ("sarif", "gitlab"):
        console.write_stdout(_for_code_scanning(findings, arguments))
    else:
        console.write_stdout(as_json(findings) if arguments.format == "json" else as_github(findings))
    return console.FAILED if has_errors(findings) else console.DONE


def _for_code_scanning(findings: Sequence[Finding], arguments: Arguments) -> str:
    from trainrender.project.git import GitError, top_of
    from trainrender.reports.findings.gitlab import as_gitlab
    from trainrender.reports.findings.located import Repository, locate
    from trainrender.reports.findings.sarif import as_sarif

    try:
        top = top_of(".")
    except GitError:
        top = os.getcwd()
    named = (file for path in arguments.paths for file in (config.file_in(path), path) if os.path.isfile(file))
    located = locate(findings, Repository(top, arguments.config or next(named, config.FILE)))
    return as_sarif(located) if arguments.format == "sarif" else as_gitlab(located)
