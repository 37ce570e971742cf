"""Render into output folders. The commands `render --output-dir`, `build` and their hooks share this."""

import os
import shlex
from collections.abc import Sequence
from contextlib import ExitStack

from trainrender.cli import console
from trainrender.cli.arguments import Arguments
from trainrender.cli.formats import report_findings
from trainrender.findings import Finding, Refusal, UsageError, finding, has_errors
from trainrender.findings.wording import first_of
from trainrender.integrations.build import Build, work_out
from trainrender.integrations.invocation import Invocation
from trainrender.lock.updates import unmatched_errors
from trainrender.pipeline import Rendering
from trainrender.project.output_folder.guard import guarded
from trainrender.project.output_folder.update import Update, apply_updates


def update_folders(invocations: Sequence[Invocation], arguments: Arguments) -> list[Update]:
    """Bring each invocation's output folder up to date, all or none. With --check, only say what that would take.

    Raises Refusal.
    """
    folders = _output_folders(invocations)
    with ExitStack() as guards:
        for folder in sorted(folders, key=os.path.realpath):  # in one order, so that two runs can't wait for each other
            guards.enter_context(guarded(folder, to_write=not arguments.check))
        builds = [build for invocation in invocations if (build := _build(invocation, arguments))]
        findings = _findings(invocations)
        if not has_errors(findings):
            findings += unmatched_errors(
                arguments.update, {each for build in builds for each in build.rendering.updated}
            )
        if has_errors(findings):
            raise Refusal(*findings)
        updates = [build.update for build in builds]
        if not arguments.check:
            apply_updates(updates)
    differences = [difference for update in updates for difference in update.differences]
    if arguments.check and arguments.format != "text":  # a failed check must not come with an empty report
        fix = "run `trainrender build`, and commit the result"
        findings += [
            finding("stale-files", f"a build would {verb} this file", fix, path)._replace(severity="error")
            for verb, path in differences
        ]
    report_findings(findings, arguments)
    for verb, path in differences:
        console.write_stderr(f"would {verb} {path}" if arguments.check else f"{verb}d {path}")
    return updates


def exit_code(updates: Sequence[Update], arguments: Arguments) -> int:
    """Return the exit code of a run without errors, which fails only if --check has found a difference."""
    return console.FAILED if arguments.check and any(update.differences for update in updates) else console.DONE


def _findings(invocations: Sequence[Invocation]) -> list[Finding]:
    """Return each finding once, even if it is about a file that several projects share."""
    return list(dict.fromkeys(found for invocation in invocations for found in invocation.findings))


def _output_folders(invocations: Sequence[Invocation]) -> list[str]:
    """Return the output folder of each invocation. Raises Refusal, or UsageError."""
    if any(invocation.is_refused for invocation in invocations):
        raise Refusal(*_findings(invocations))
    owners: dict[str, Invocation] = {}
    for invocation in invocations:
        folder, config_file = invocation.options.output_dir, invocation.request.config_file or ""
        if invocation.resource_list:
            raise UsageError("a ResourceList is answered on standard output, so --output-dir can't be used with it")
        if not folder and invocation.request.project and config_file:
            fix = "add `outputDir: rendered`"
            raise Refusal(finding("invalid-config", "names no folder for the outputs", fix, config_file))
        if not folder:
            raise UsageError("this needs --output-dir DIR")
        if (other := owners.setdefault(os.path.realpath(folder), invocation)) is not invocation:
            message = f"has the same outputDir as {other.request.config_file}, and each would remove the other's jobs"
            raise Refusal(finding("output-collision", message, "give each project a folder of its own", config_file))
    return [str(invocation.options.output_dir) for invocation in invocations]


def _build(invocation: Invocation, arguments: Arguments) -> Build | None:
    """Work out one folder's update, and tell the user what it leaves to them. Raises Refusal."""
    if not (build := work_out(invocation, prune=arguments.prune, check=arguments.check)):
        return None
    if invocation.options.ssh_keys == "auto":  # whoever says `external` knows already
        invocation.log.add(*_secrets_to_make(build.rendering, invocation))
    if arguments.check and (files := _foreign_files(build)):
        message = f"holds manifests that trainrender did not write, and they are deployed too: {first_of(files, 10)}"
        invocation.log.add(finding("foreign-manifest", message, "move them to the sources", build.update.folder))
    return build


def _secrets_to_make(rendering: Rendering, invocation: Invocation) -> list[Finding]:
    present = {document.name for document in rendering.documents if document.kind == "Secret"}
    needed = [job.plan.hostfile.secret_name for job in rendering.jobs if job.plan.hostfile]
    if not (missing := [name for name in needed if name not in present]):
        return []
    sources, config_file = invocation.sources, invocation.request.config_file
    words = [*sources.paths, *(("-k", sources.kustomization) if sources.kustomization else ())]
    words += ("--config", config_file) if config_file else ()
    message = f"no private key is written to the folder, so make {first_of(missing)} yourself"
    fix = f"run `trainrender ssh-secret {shlex.join(words)} | kubectl apply -f -` with the same options"
    return [finding("external-secret", message, fix)]


def _foreign_files(build: Build) -> list[str]:
    return sorted({each.file for each in build.foreign} | {each.file for each in build.unreadable})
