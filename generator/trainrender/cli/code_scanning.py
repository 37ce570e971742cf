"""Write findings for the code scanning of GitHub and GitLab, which wants each in a file of the repository."""

import os
from collections.abc import Sequence

from trainrender.cli.arguments import Arguments
from trainrender.findings import Finding
from trainrender.project import config
from trainrender.project.git.program import GitError, top_of
from trainrender.reports.findings.gitlab import as_gitlab
from trainrender.reports.findings.located import Repository, locate
from trainrender.reports.findings.sarif import as_sarif


def for_code_scanning(findings: Sequence[Finding], arguments: Arguments) -> str:
    """Write the findings as SARIF or as GitLab's Code Quality report."""
    try:
        top = top_of(".")
    except GitError:
        top = os.getcwd()
    named = (file for path in arguments.paths for file in (config.file_in(path), path) if os.path.isfile(file))
    located = locate(findings, Repository(top, arguments.config or next(named, config.FILE)))
    return as_sarif(located) if arguments.format == "sarif" else as_gitlab(located)
