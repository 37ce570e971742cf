"""`trainrender diff` shows what a change does to the output, and whether the cluster takes it."""

import os
import tempfile
from typing import NamedTuple

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.findings import Finding, FindingLog, Refusal, UsageError, finding
from trainrender.integrations.invocation import Invocation, Request
from trainrender.options import LockRequest
from trainrender.pipeline import Rendering
from trainrender.project import config
from trainrender.project.files import Files
from trainrender.project.revision import RevisionFiles
from trainrender.reports.diff.comparison import compare
from trainrender.reports.diff.json_format import as_json
from trainrender.reports.diff.markdown import as_markdown
from trainrender.reports.diff.sides import side_of
from trainrender.reports.diff.text import as_text


class _Rendered(NamedTuple):
    """A _Rendered is one side. The default is that of a project which doesn't exist there."""

    rendering: Rendering = Rendering()
    findings: tuple[Finding, ...] = ()


def run(arguments: Arguments) -> int:
    """Render both sides and print their differences. Fail if there is any, or any that --fail-on names."""
    old, new = _revision_and_working_tree(arguments) if arguments.base is not None else _two_paths(arguments)
    if console.print_findings([*old.findings, *new.findings]) != console.DONE:
        return console.FAILED
    comparison = compare(side_of(old.rendering), side_of(new.rendering))
    console.write_stdout({"text": as_text, "json": as_json, "markdown": as_markdown}[arguments.format](comparison))
    if arguments.fail_on is None:
        return console.FAILED if comparison.jobs or comparison.others else console.DONE
    return console.FAILED if any(comparison.counts[verdict] for verdict in arguments.fail_on) else console.DONE


def _two_paths(arguments: Arguments) -> tuple[_Rendered, _Rendered]:
    if len(arguments.paths) != 2:
        raise UsageError("diff takes OLD and NEW, or --base REV")
    old_path, new_path = arguments.paths
    if not arguments.config and _is_project(old_path) and _is_project(new_path):
        after = load(arguments, arguments.project_request(new_path))
        return _render_old_project(arguments, old_path, Files(FindingLog()), after), _render(after)
    old_request, new_request = (arguments._replace(paths=[path]).request() for path in arguments.paths)
    after = load(arguments, new_request)
    if arguments.config:
        message = "both sides share this config, so an edit to it or to its runtimes and templates is not seen"
        fix = f"use --base, or compare two folders that each hold a {config.FILE} without --config"
        after.log.add(finding("shared-config", message, fix, arguments.config))
    return _render_old(old_request, Files(FindingLog())), _render(after)


def _revision_and_working_tree(arguments: Arguments) -> tuple[_Rendered, _Rendered]:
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
        old = _render_old_project(arguments, old_folder, files, after) if _is_project(old_folder) else _Rendered()
    return old._replace(findings=tuple(map(files.as_revision, old.findings))), _render(after) if after else _Rendered()


def _is_project(folder: str) -> bool:
    return os.path.lexists(config.file_in(folder))


def _render_old_project(arguments: Arguments, folder: str, files: Files, after: Invocation | None) -> _Rendered:
    """Render a project's old side. If the change turns the lock on, what runs is what its output folder held."""
    request = arguments.project_request(folder)
    if after and after.options.lock and after.options.output_dir:
        output_dir = os.path.relpath(after.options.output_dir, after.request.project)
        request = request._replace(defaults=[{"lock": True, "output_dir": os.path.join(folder, output_dir)}])
    return _render_old(request, files)


def _render_old(request: Request, files: Files) -> _Rendered:
    """Render the old side. Its warnings are past, so they are neither shown nor made into errors."""
    overrides = [*request.overrides, {"strict": False}]
    rendering, findings = _render(Invocation(request._replace(overrides=overrides, lock=LockRequest()), files))
    return _Rendered(rendering, tuple(found for found in findings if found.severity == "error"))


def _render(invocation: Invocation) -> _Rendered:
    rendering = invocation.dry_run()
    return _Rendered(rendering, tuple(invocation.findings))
