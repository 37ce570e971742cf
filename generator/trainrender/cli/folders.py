"""Render into an output folder. The commands `render --output-dir` and `hook` share this."""

import shlex

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.findings import Finding, Refusal, finding
from trainrender.outputs.keys import KeySettings
from trainrender.pipeline import Rendering
from trainrender.project.files import STDIN
from trainrender.project.folder_files import our_files
from trainrender.project.folder_lock import locked
from trainrender.project.output_folder import OutputFolder, Update


def update_folder(arguments: Arguments) -> Update:
    """Bring the output folder up to date, or with --check only say what that would take. Raises Refusal."""
    if not arguments.output_dir:
        raise console.UsageError("this needs --output-dir DIR")
    folder = OutputFolder(arguments.output_dir, arguments.paths or ["-"])
    invocation = load(arguments)
    if invocation.resource_list:
        raise console.UsageError("a ResourceList is answered on standard output, so --output-dir can't be used with it")
    if set(arguments.paths) <= {"-"} and not (invocation.documents or invocation.failed):
        message = "is empty, as when the command before a pipe has failed, so the output folder is left as it is"
        raise Refusal(finding("no-input", message, file=STDIN))
    without_keys = invocation.options.ssh_keys == "auto"  # the folder is for committing
    rendering = invocation.render(KeySettings("external") if without_keys else None)
    if invocation.failed:
        raise Refusal(*invocation.findings)

    invocation.log.add(*(_secrets_to_make(rendering, arguments) if without_keys else ()))
    with locked(arguments.output_dir, to_write=not arguments.check):
        update = folder.compare(rendering, our_files(arguments.output_dir), arguments.prune)
        if not arguments.check:
            folder.apply(update)

    if note := update.kept_note:
        fails_check = arguments.check and update.keeps_deleted_job  # that job would go on running
        invocation.log.add(note._replace(severity="error") if fails_check else note)
    if invocation.failed:
        raise Refusal(*invocation.findings)
    console.print_findings(invocation.findings)
    for verb, path in update.differences:
        console.write_stderr(f"would {verb} {path}" if arguments.check else f"{verb}d {path}")
    return update


def _secrets_to_make(rendering: Rendering, arguments: Arguments) -> list[Finding]:
    present = {document.name for document in rendering.documents if document.kind == "Secret"}
    needed = [job.plan.hostfile.secret_name for job in rendering.jobs if job.plan.hostfile]
    if not (missing := [name for name in needed if name not in present]):
        return []
    others = f" and {len(missing) - 1} more" if missing[1:] else ""
    message = f"no private key is written to the folder, so make {missing[0]}{others} yourself"
    fix = f"run `trainrender ssh-secret {shlex.join(arguments.paths)} | kubectl apply -f -` with the same options"
    return [finding("external-secret", message, fix)]
