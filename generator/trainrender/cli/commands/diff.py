"""`trainrender diff` shows what a change to the sources does to the output."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.reports.diff import diff


def run(arguments: Arguments) -> int:
    """Render both sides, print their differences, and fail if there is any."""
    old_path, new_path = arguments.paths
    # The old side's warnings are past, so they are neither shown nor made into errors.
    before = load(arguments._replace(paths=[old_path], flags={**arguments.flags, "strict": False}))
    after = load(arguments._replace(paths=[new_path]))
    old, new = before.dry_run(), after.dry_run()
    old_errors = [found for found in before.findings if found.severity == "error"]
    if console.print_findings(old_errors + after.findings) != console.DONE:
        return console.FAILED
    text, differs = diff(old, new)
    console.write_stdout(text)
    return console.FAILED if differs else console.DONE
