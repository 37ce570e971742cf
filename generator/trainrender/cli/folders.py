"""The commands that render into a folder."""

import shlex

from trainrender.cli import console
from trainrender.cli.commands import Arguments, load, render
from trainrender.findings import Finding, Refusal, finding, has_errors, settle
from trainrender.hosts.files import STDIN
from trainrender.pipeline import Rendering


def render_anywhere(arguments: Arguments) -> int:
    if arguments.output_dir is None and not (arguments.check or arguments.prune):
        return render(arguments)
    return _render_to_folder(arguments, as_hook=False)


def hook(arguments: Arguments) -> int:
    """pre-commit fails a hook that changes a tracked file, but not one that creates a file which the commit lacks."""
    return _render_to_folder(arguments._replace(paths=arguments.paths or ["."]), as_hook=True)


def _render_to_folder(arguments: Arguments, as_hook: bool) -> int:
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
        return console.report(rendering.findings)

    update = folder.compare(rendering, arguments.prune)
    notes = _secrets_to_make(rendering, arguments) if options.ssh_keys == "auto" else []
    console.report(settle([*rendering.findings, *notes, *update.findings], options.ignore))
    if not arguments.check:
        folder.apply(update)
    for verb, path in update.differences:
        console.say(f"would {verb} {path}" if arguments.check else f"{verb}d {path}")
    pending = [path for _, path in update.differences]
    if as_hook and not arguments.check:
        from trainrender.hosts.git import untracked

        pending = list(dict.fromkeys(pending + untracked(arguments.output_dir, update.files)))
        if pending:
            # git refuses the name of a file that is gone and was never tracked, but not that of its folder.
            paths = [arguments.output_dir] if update.removed else pending
            console.say(f"stage the rendered files: git add -- {shlex.join(paths)}")
    return console.FAILED if pending and (arguments.check or as_hook) else console.DONE


def _secrets_to_make(rendering: Rendering, arguments: Arguments) -> list[Finding]:
    present = {document.name for document in rendering.documents if document.kind == "Secret"}
    needed = [job.plan.hostfile.secret_name for job in rendering.jobs if job.plan.hostfile]
    if not (missing := [name for name in needed if name not in present]):
        return []
    message = f"no private key is written to the folder, so make {missing[0]}" + (
        f" and {len(missing) - 1} more" if missing[1:] else ""
    )
    fix = f"run `trainrender ssh-secret {shlex.join(arguments.paths)} | kubectl apply -f -` with the same options"
    return [finding("external-secret", f"{message} yourself", fix)]
