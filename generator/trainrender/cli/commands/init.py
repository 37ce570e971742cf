"""`trainrender init` writes a small repository to start from."""

import os
import shlex
from collections.abc import Iterator
from textwrap import indent

from trainrender.cli import console
from trainrender.cli.arguments import Arguments
from trainrender.cli.commands.runtimes import check_bundled
from trainrender.findings import Refusal, UsageError, finding
from trainrender.findings.wording import printable
from trainrender.project import config
from trainrender.project.automation import SHARED_FILES, gate, hooks, place_of
from trainrender.project.installation import Pin, given_pin, installed_pin
from trainrender.project.nearby import require_projects
from trainrender.project.scaffold import FIRST_JOB, has_script, needs_ssh_key, scaffold
from trainrender.project.writing import Content, change_files, usual_mode


def run(arguments: Arguments) -> int:
    """Write the files, or none if one of our own is there already, and print what to do next."""
    check_bundled(arguments.runtime)
    folder = arguments.name or "."
    place = place_of(folder)
    pin = installed_pin() if arguments.install_from is None else given_pin(arguments.install_from)
    texts = _below(place.top, gate(place, arguments.ci, pin))
    if arguments.ci_only:
        if not arguments.ci:
            raise UsageError("--ci-only needs --ci github or --ci gitlab")
        require_projects(folder)
    else:
        texts = _below(folder, scaffold(arguments.runtime)) | _below(place.top, hooks(place, pin)) | texts
    files, additions = {}, {}
    for path, text in texts.items():
        if os.path.basename(path) in SHARED_FILES and os.path.lexists(path):
            additions[path] = text
        elif text or not os.path.lexists(path):  # an empty file only has to exist
            files[path] = Content(text.encode(), usual_mode())
    _refuse_existing(*files)
    change_files(files, check=_refuse_existing)
    console.write_stderr(*(f"created {path}" for path in files))
    if arguments.ci:
        console.write_stderr(*_about_the_gate(pin))
    for path, text in additions.items():
        console.write_stdout(f"{printable(path)} is left as it is. Merge this into it:\n\n{indent(text, '  ')}\n")
    if not arguments.ci_only:
        console.write_stdout(_advice(folder, arguments.runtime))
    return console.DONE


def _below(folder: str, texts: dict[str, str]) -> dict[str, str]:
    return {os.path.join(folder, name).removeprefix("./"): text for name, text in texts.items()}


def _about_the_gate(pin: Pin) -> Iterator[str]:
    """Say what the gate installs, and what may keep a CI runner from doing so."""
    if not pin.url:
        yield (
            "warning: trainrender was not installed from git, and there is no --from URL, so the gate fails until you "
            "fill in TRAINRENDER_URL and TRAINRENDER_VERSION in its file"
        )
        return
    yield f"the gate installs trainrender from {'@'.join(filter(None, (pin.url, pin.revision)))}"
    if not pin.revision:
        yield "warning: that repository did not answer, so no commit is pinned; fill in TRAINRENDER_VERSION"
    if not pin.is_pushed:
        yield "warning: that commit has not been pushed; push it, or change TRAINRENDER_VERSION"
    if pin.url.startswith("file:"):
        yield "warning: only this machine has that URL; change TRAINRENDER_URL, or next time pass --from URL"
    if pin.needs_login:
        yield "warning: no credential or SSH key is written; give the runner one, or use a public https URL"


def _advice(folder: str, runtime: str) -> str:
    enter = f"cd {printable(shlex.quote(os.path.join('.', folder)))} && " if folder != "." else ""
    make_key = "trainrender ssh-secret --config trainrender.yaml --ssh-keys random | kubectl create --filename -"
    commands = [
        f"{enter}trainrender run {FIRST_JOB}{'' if has_script(runtime) else ' --dry-run'}",
        "trainrender build",
        make_key if needs_ssh_key(runtime) else "trainrender explain --config trainrender.yaml",
        "kubectl apply --server-side --recursive --filename rendered",
    ]
    heading = "Try the first job on this machine, and then send it to a cluster:"
    return f"{heading}\n\n" + "".join(f"  {command}\n" for command in commands)


def _refuse_existing(*paths: str) -> None:
    if existing := [path for path in paths if os.path.lexists(path)]:
        is_project = config.FILE in map(os.path.basename, existing)
        fix = "run init in an empty folder, or add just the gate with --ci-only" if is_project else "move it away first"
        raise Refusal(
            *(finding("output-collision", "is there already, so nothing is written", fix, path) for path in existing)
        )
