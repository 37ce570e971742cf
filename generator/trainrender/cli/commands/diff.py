"""`trainrender diff` shows what a change does to what is deployed, and whether the cluster takes it."""

import os
import tempfile
from collections.abc import Sequence

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.findings import Finding, Refusal, UsageError, finding, has_errors
from trainrender.findings.wording import first_of
from trainrender.gate.after import After, as_it_will_be, rendered
from trainrender.gate.base import Base, in_folder
from trainrender.gate.before import Before
from trainrender.gate.deployed import Side
from trainrender.gate.failures import find_failures
from trainrender.gate.judgement import Project, judge
from trainrender.gate.policy import PARTS, changed_policy
from trainrender.inputs.annotations import RUN
from trainrender.integrations.invocation import Invocation, Request
from trainrender.lock.updates import unmatched_errors
from trainrender.options import Options
from trainrender.project import config
from trainrender.project.git.revision import Revision, Snapshot
from trainrender.project.nearby import suggest_projects
from trainrender.reports.diff.comparison import REFUSED, RESTARTED, Comparison
from trainrender.reports.diff.json_format import as_json
from trainrender.reports.diff.markdown import as_markdown
from trainrender.reports.diff.text import as_text


def run(arguments: Arguments) -> int:
    """Compare both sides and print their differences. Fail if there is any, or any that --fail-on names."""
    projects: list[Project] = []
    with tempfile.TemporaryDirectory() as scratch:
        try:
            if arguments.base is None:
                projects, moved_out = [_two_paths(arguments)], _nothing()
            else:
                projects, moved_out = _revision_and_working_tree(arguments, arguments.base, scratch)
            if has_errors(_findings(projects)):
                raise Refusal
            comparison = judge(projects, moved_out, arguments.allow_reruns)
        except Refusal as refusal:
            return _report(None, [*refusal.findings, *_findings(projects)], (), arguments)
        code = _report(comparison, _findings(projects), projects, arguments)
    if arguments.fail_on is None:
        return console.FAILED if comparison.jobs or comparison.objects else code
    failures = find_failures(comparison, arguments.fail_on)
    for verdict, names in failures.items():
        console.write_stderr(f"this change fails --fail-on {verdict}: {first_of(names, 10)}")
    if REFUSED in failures and any(job.verdict == REFUSED for job in comparison.jobs):
        console.write_stderr("to replace a job, rename it, which stops its old run")
    if RESTARTED in failures and arguments.allow_reruns:
        console.write_stderr(f"to restart a job on purpose, change its {RUN}")
    return console.FAILED if failures else code


def _report(
    comparison: Comparison | None, findings: Sequence[Finding], projects: Sequence[Project], arguments: Arguments
) -> int:
    code = console.print_findings(findings)
    if arguments.format == "markdown":
        changed = {part for before, _, after in projects if after for part in changed_policy(before, after)}
        errors = [found for found in findings if found.severity == "error"]
        console.write_stdout(as_markdown(comparison, errors, [part for part in PARTS if part in changed]))
    elif comparison is not None:
        console.write_stdout((as_json if arguments.format == "json" else as_text)(comparison))
    return code


def _findings(projects: Sequence[Project]) -> list[Finding]:
    return list(dict.fromkeys(found for each in projects if each.invocation for found in each.invocation.findings))


def _two_paths(arguments: Arguments) -> Project:
    if len(arguments.paths) != 2:
        raise UsageError("diff takes OLD and NEW, or --base REV")
    old_path, new_path = arguments.paths
    if not arguments.config and _is_project(old_path) and _is_project(new_path):
        invocation = _load_new(arguments, arguments.project_request(new_path))
        after = as_it_will_be(invocation, root=None)
        return Project(in_folder(old_path, after.side, arguments.project_request(old_path)), after, invocation)
    old_request, new_request = (arguments._replace(paths=[path]).request() for path in arguments.paths)
    invocation = _load_new(arguments, new_request)
    if arguments.config:
        message = "both sides share this config, so an edit to it or to its runtimes and templates is not seen"
        fix = f"use --base, or compare two folders that each hold a {config.FILE} without --config"
        invocation.log.add(finding("shared-config", message, fix, arguments.config))
    return Project(Before(Snapshot(), old_request, None, is_built=False), rendered(invocation), invocation)


def _revision_and_working_tree(arguments: Arguments, name: str, scratch: str) -> tuple[list[Project], Side]:
    """Return the projects, and what has left the output folders of all others. Raises Refusal."""
    if arguments.config:
        raise UsageError(f"with --base, diff takes folders and no --config: each side has its own {config.FILE}")
    folders = arguments.project_folders()
    revision = Revision(name, folders[0], scratch)
    base, projects, updated = Base(revision, arguments.project_request), [], set[str]()
    for folder in folders:
        if _is_project(folder):
            invocation = _load_new(arguments, arguments.project_request(folder)._replace(is_whole=False))
            after = as_it_will_be(invocation, revision.top)
        elif base.has_project(folder):
            invocation, after = None, After(_nothing(), has_folder=True)
        else:
            message = f"is neither in the working tree nor in {name}"
            raise Refusal(finding("unreadable", message, suggest_projects(folder), config.file_in(folder)))
        projects.append(Project(base.before(folder, after.side), after, invocation))
        updated.update(after.updated)
    if not has_errors(_findings(projects)) and (errors := unmatched_errors(arguments.update, updated)):
        raise Refusal(*errors)
    abandoned = base.abandoned(folders, {each.before.output_dir for each in projects})
    projects += [Project(before, After(_nothing(), has_folder=True), None) for before in abandoned]
    return projects, base.moved_out({each.before.output_dir for each in projects})


def _load_new(arguments: Arguments, request: Request) -> Invocation:
    return load(arguments, request._replace(defers_rules=True))


def _nothing() -> Side:
    return Side((), Options())


def _is_project(folder: str) -> bool:
    return os.path.lexists(config.file_in(folder))
