"""Work out what a build would make of an output folder, and touch nothing. `build` and the gate both start here."""

from typing import NamedTuple

from trainrender.documents import Document
from trainrender.findings import Finding, Refusal, finding
from trainrender.findings.log import FindingLog
from trainrender.house.allowed_kinds import refuse_other_kinds
from trainrender.integrations.invocation import Invocation
from trainrender.keys import Destination, KeySettings
from trainrender.pipeline import Rendering
from trainrender.project.files import OUTPUTS, STDIN, SUFFIXES, Files, Place
from trainrender.project.git.gaps import Gaps
from trainrender.project.output_folder.files import our_files
from trainrender.project.output_folder.foreign import manifest_files, read_manifests
from trainrender.project.output_folder.secrets import exposed_secrets
from trainrender.project.output_folder.store import make_store
from trainrender.project.output_folder.update import OutputFolder, Update


class Build(NamedTuple):
    """A Build is the output folder as it will be."""

    rendering: Rendering
    update: Update
    foreign: list[Document]  # the objects in it that we didn't write
    unreadable: list[Finding]  # the errors of the files in it that we neither wrote nor can read


def work_out(
    invocation: Invocation, *, prune: bool = False, check: bool = False, dry_run: bool = False, root: str | None = None
) -> Build | None:
    """Render the invocation, and compare the result with its folder. Return None if it has an error. Raises Refusal.

    The caller holds the folder's guard. No link in the folder is followed out of the root.
    """
    path, inputs, is_locked = str(invocation.options.output_dir), invocation.sources.inputs, invocation.options.lock
    folder = OutputFolder(path, inputs, invocation.request.project)
    if inputs == ["-"] and not (invocation.documents or invocation.failed):
        message = "is empty, as when the command before a pipe has failed, so the output folder is left as it is"
        raise Refusal(finding("no-input", message, file=STDIN))
    is_project = bool(invocation.request.project)
    present = our_files(path, is_locked=is_locked)
    store = (
        make_store(path, inputs, present, is_written=True, is_project=is_project, prune=prune) if is_locked else None
    )
    rendering = invocation.render(KeySettings(Destination.OUTPUT_FOLDER, dry_run=dry_run), store=store)
    gaps = Gaps([*invocation.files.places, Place(path, True, SUFFIXES, OUTPUTS)])
    invocation.log.add(*gaps.errors())
    if invocation.failed:
        return None

    update = folder.compare(rendering, present, prune)
    invocation.log.add(
        *folder.objections(update, rendering, present, gaps, is_locked=is_locked, prune=prune, check=check)
    )
    invocation.log.add(*exposed_secrets(rendering.passed_through, invocation.sources.generated_secrets, path))
    foreign, unreadable = read_manifests(manifest_files(path, but=present), Files(FindingLog(), root))
    invocation.log.add(*refuse_other_kinds(foreign, invocation.options))
    return Build(rendering, update, foreign, unreadable)
