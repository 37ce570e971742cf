"""Work out what a project will deploy once it is built."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from trainrender.documents import Document
from trainrender.findings import Finding
from trainrender.findings.log import FindingLog
from trainrender.gate.deployed import DeployedJob, Side
from trainrender.gate.verdicts import identity
from trainrender.integrations.build import Build, work_out
from trainrender.integrations.invocation import Invocation
from trainrender.project.files import Files
from trainrender.project.output_folder.foreign import read_manifests
from trainrender.project.output_folder.guard import guarded
from trainrender.project.output_folder.special_names import escaped


class After(NamedTuple):
    """An After is the new side of one project."""

    side: Side
    has_folder: bool = False  # whether it is an output folder, and not only a rendering
    held_files: Mapping[DeployedJob, bytes] = MappingProxyType({})  # of the jobs that the lock leaves untouched
    unreadable: Sequence[Finding] = ()  # the errors of the folder's files that we neither wrote nor can read
    updated: Collection[str] = ()  # the patterns of --update that matched a job


def rendered(invocation: Invocation) -> After:
    """Return what the invocation's sources give. It is empty if they have an error."""
    rendering = invocation.dry_run()
    return After(Side(rendering.documents, invocation.options, rendering.jobs), updated=rendering.updated)


def as_it_will_be(invocation: Invocation, root: str | None) -> After:
    """Return the output folder as a build would leave it, or the rendering if there is no folder. Raises Refusal."""
    if invocation.is_refused or not (folder := invocation.options.output_dir):
        return rendered(invocation)
    with guarded(folder, to_write=False):
        if not (build := work_out(invocation, dry_run=True, root=root)):
            return After(Side((), invocation.options))
        kept, _ = read_manifests(build.update.kept, Files(FindingLog()))
    invocation.log.add(*_duplicates(build))
    side = Side([*build.rendering.documents, *kept, *build.foreign], invocation.options, build.rendering.jobs)
    held = {job: job.rendered.held for job in side.jobs if job.rendered and job.rendered.held}
    files = {
        job: build.update.files[escaped(each.file)].data
        for job, each in held.items()
        if each.is_untouched and job.rendered and len(job.rendered.objects) == len(job.supporting) + 1
    }
    return After(side, True, files, build.unreadable, build.rendering.updated)


def _duplicates(build: Build) -> list[Finding]:
    """Refuse an object that the folder holds twice, since which of the two the cluster keeps is a matter of order."""
    seen: dict[tuple[str, ...], Document] = {}
    for document in build.rendering.documents if build.foreign else ():
        seen[identity(document)] = document
    return [
        document.finding("output-collision", ("metadata", "name"), "is in the output folder twice", "remove this copy")
        for document in build.foreign
        if document.metadata.get("name") and seen.setdefault(identity(document), document) is not document
    ]
