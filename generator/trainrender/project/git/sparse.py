"""Keep a sparse checkout from passing for a change. The files that it leaves out have not been deleted."""

import os
from collections.abc import Sequence

from trainrender.findings import Finding, finding
from trainrender.project.files import RECORD, SUFFIXES, is_within
from trainrender.project.git.program import not_checked_out


def sparse_errors(
    folder: str, created: Sequence[str], removed: Sequence[str], inputs: Sequence[str], prune: bool
) -> list[Finding]:
    """Return an error if a build would render a job anew, or remove one, only because a file is not checked out."""
    if not (absent := not_checked_out(folder)):
        return []
    outputs = (path for path in created if os.path.basename(path) != RECORD)
    if output := next((path for path in outputs if os.path.realpath(path) in absent), None):
        return [left_out(output, "so it would be made anew")]
    folders = [os.path.realpath(path) for path in inputs]
    sources = [path for path in absent if path.lower().endswith(SUFFIXES) and any(is_within(path, f) for f in folders)]
    if sources and removed and not prune:
        consequence = f"and may be the source of {removed[0]}, which only --prune would remove"
        return [left_out(os.path.relpath(min(sources)), consequence)]
    return []


def left_out(path: str, consequence: str) -> Finding:
    """Make the error for a file that git has, and the working tree lacks."""
    fix = "add its folder with `git sparse-checkout add`"
    return finding("unreadable", f"is left out of this sparse checkout, {consequence}", fix, path)
