"""The commands that render into a folder."""

import shlex
from typing import TYPE_CHECKING

from trainrender.cli import commands, console
from trainrender.cli.commands import Arguments, load
from trainrender.findings import Finding, Refusal, finding, has_errors, settle
from trainrender.hosts.files import STDIN
from trainrender.pipeline import Rendering

if TYPE_CHECKING:
    from trainrender.hosts.outputdir import Update


def render(arguments: Arguments) -> int:
    if arguments.output_dir is None and not (arguments.check or arguments.prune):
        return commands.render(arguments)
    update = _update_folder(arguments)
    return console.FAILED if arguments.check and update.differences else console.DONE


def hook(arguments: Arguments) -> int:
    """pre-commit fails a hook that changes a tracked file, but not one that creates a file which the commit lacks."""
    from trainrender.hosts.git import untracked

    update, folder = _update_folder(arguments._replace(paths=arguments.paths or ["."])), str(arguments.output_dir)
    pending = [path for _, path in update.differences]
    if not arguments.check and (pending := list(dict.fromkeys(pending + untracked(folder, update.files)))):
        # git refuses the name of a file that is gone and was never tracked, but not that of its folder.
        console.say(f"stage the rendered files: git add -- {shlex.join([folder] if update.removed else pending)}")
    return console.FAILED if pending else console.DONE


def _update_folder(arguments: Arguments) -> "Update":
    """With --check, only says what it would do. Raises Refusal."""
    from trainrender.hosts.outputdir import OutputDir

    if not arguments.output_dir:
        raise console.UsageError("this needs --output-dir DIR")
    folder = OutputDir(arguments.output_dir, arguments.paths or ["-"])
    invocation = load(arguments)
    options = invocation.options
    if invocation.resource_list:
        raise console.UsageError("a ResourceList is answered on standard output, so --output-dir can't be used with it")
    if set(arguments.paths) <= {"-"} and not (invocation.documents or invocation.files.findings):
        message = "is empty, as when the command before a pipe has failed, so the output folder is left as it is"
        raise Refusal(finding("no-input", message, file=STDIN))
    if options.ssh_keys == "auto":  # the folder is for committing
        invocation.options = options._replace(ssh_keys="external")
    rendering = invocation.render()
    if has_errors(rendering.findings):
        raise Refusal(*rendering.findings)

    update = folder.compare(rendering, arguments.prune)
    notes = _secrets_to_make(rendering, arguments) if options.ssh_keys == "auto" else []
    console.report(settle([*rendering.findings, *notes, *update.findings], options.ignore))
    if not arguments.check:
        folder.apply(update)
    for verb, path in update.differences:
        console.say(f"would {verb} {path}" if arguments.check else f"{verb}d {path}")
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
