"""`trainrender diff` shows what a change does to the output, and whether the cluster takes it."""

import os
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.findings import Finding, Refusal, UsageError, finding
from trainrender.findings.log import FindingLog
from trainrender.integrations.gate import check_unrendered
from trainrender.integrations.invocation import Invocation, Request
from trainrender.options import LockRequest
from trainrender.pipeline import Rendering
from trainrender.project import config
from trainrender.project.files import Files
from trainrender.project.git.revision import RevisionFiles
from trainrender.project.sources import KPTFILE
from trainrender.reports.diff.comparison import REMOVED, Comparison, compare
from trainrender.reports.diff.json_format import as_json
from trainrender.reports.diff.markdown import as_markdown
from trainrender.reports.diff.sides import old_side_of, side_of
from trainrender.reports.diff.text import as_text


class _Old(NamedTuple):
    """An _Old is the old side. The default is that of a project which doesn't exist there."""

    rendering: Rendering = Rendering()
    errors: Sequence[Finding] = ()


def run(arguments: Arguments) -> int:
    """Render both sides and print their differences. Fail if there is any, or any that --fail-on names."""
    old, after = _revision_and_working_tree(arguments) if arguments.base is not None else _two_paths(arguments)
    new = after.dry_run() if after else Rendering()
    if old.errors or (after and after.failed):
        return console.print_findings([*old.errors, *(after.findings if after else ())])

    new_side = side_of(new)
    comparison = compare(old_side_of(old.rendering, new_side), new_side)
    if after:
        checked = {job.jobset for job in new.jobs if not job.held}
        changed = [each.job for each in comparison.jobs if each.verdict != REMOVED and each.job.jobset not in checked]
        check_unrendered(changed, after, new.accelerators)
    code = console.print_findings(after.findings if after else ())
    console.write_stdout({"text": as_text, "json": as_json, "markdown": as_markdown}[arguments.format](comparison))
    return console.FAILED if _fails(comparison, arguments.fail_on) else code


def _fails(comparison: Comparison, fail_on: Sequence[str] | None) -> bool:
    if fail_on is None:
        return bool(comparison.jobs or comparison.others)
    return any(comparison.counts[verdict] for verdict in fail_on)


def _two_paths(arguments: Arguments) -> tuple[_Old, Invocation | None]:
    if len(arguments.paths) != 2:
        raise UsageError("diff takes OLD and NEW, or --base REV")
    old_path, new_path = arguments.paths
    if not arguments.config and _is_project(old_path) and _is_project(new_path):
        after = load(arguments, arguments.project_request(new_path))
        return _render_old_project(arguments, old_path, Files(FindingLog()), after), after
    old_request, new_request = (arguments._replace(paths=[path]).request() for path in arguments.paths)
    after = load(arguments, new_request)
    if arguments.config:
        message = "both sides share this config, so an edit to it or to its runtimes and templates is not seen"
        fix = f"use --base, or compare two folders that each hold a {config.FILE} without --config"
        after.log.add(finding("shared-config", message, fix, arguments.config))
    return _render_old(old_request, Files(FindingLog()), after), after


def _revision_and_working_tree(arguments: Arguments) -> tuple[_Old, Invocation | None]:
    if len(arguments.paths) > 1 or arguments.config:
        raise UsageError(f"with --base, diff takes one folder and no --config: each side has its own {config.FILE}")
    (folder,) = arguments.paths or ["."]
    after = load(arguments, arguments.project_request(folder)) if _is_project(folder) else None
    with tempfile.TemporaryDirectory() as scratch:
        files = RevisionFiles(str(arguments.base), folder, scratch)
        old_folder = files.path_of(folder)
        files.confine(config.file_in(old_folder))
        if not (after or _is_project(old_folder)):
            message = f"is neither in the working tree nor in {arguments.base}"
            raise Refusal(finding("unreadable", message, "name the project's folder", config.file_in(folder)))
        old = _render_old_project(arguments, old_folder, files, after) if _is_project(old_folder) else _Old()
    return old._replace(errors=list(map(files.as_revision, old.errors))), after


def _is_project(folder: str) -> bool:
    return os.path.lexists(config.file_in(folder))


def _render_old_project(arguments: Arguments, folder: str, files: Files, after: Invocation | None) -> _Old:
    """Render a project's old side. If the change turns the lock on, what runs is what its outputs were."""
    request = arguments.project_request(folder)
    if after and after.options.lock:
        locked = request._replace(overrides=[*request.overrides, {"lock": True}])
        if after.options.output_dir:
            output_dir = os.path.relpath(after.options.output_dir, after.request.project)
            request = locked._replace(defaults=[{"output_dir": os.path.join(folder, output_dir)}])
        elif files.allows(kptfile := os.path.join(folder, KPTFILE)) and os.path.isfile(kptfile):
            request = locked
    return _render_old(request, files, after)


def _render_old(request: Request, files: Files, after: Invocation | None) -> _Old:
    """Render the old side. It is past, so its warnings, the rules and edits to its outputs fail nothing."""
    overrides = [*request.overrides, {"strict": False, "rules": ()}]
    invocation = Invocation(request._replace(overrides=overrides, lock=LockRequest(takes_edits=True)), files)
    rendering = invocation.dry_run()
    folders = [side.options.output_dir for side in (invocation, after) if side and side.options.output_dir]
    if len(set(map(os.path.realpath, folders))) < len(folders):  # then the other outputs there are the new side's
        rendering = rendering._replace(unclaimed=())
    return _Old(rendering, [found for found in invocation.findings if found.severity == "error"])
