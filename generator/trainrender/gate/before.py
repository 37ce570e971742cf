"""Find what a project deployed before a change: its committed output folder, or else what its sources gave."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property

from trainrender.documents import SOURCE, Document
from trainrender.findings import Refusal
from trainrender.findings.log import FindingLog
from trainrender.gate.after import After
from trainrender.gate.deployed import DeployedJob, Side
from trainrender.inputs.classify import classify
from trainrender.integrations.invocation import Invocation, Request
from trainrender.options import LockRequest
from trainrender.project.files import Files
from trainrender.project.git.revision import Snapshot
from trainrender.project.output_folder.foreign import read_manifests


class Before:
    """A Before is one project in a snapshot. Its sources are read only where its outputs don't tell enough."""

    def __init__(self, snapshot: Snapshot, request: Request | None, output_dir: str | None) -> None:
        self.snapshot = snapshot
        self.request = request  # None if the snapshot has no such project
        self.output_dir = output_dir  # None if it has no committed output folder

    @cached_property
    def invocation(self) -> Invocation | None:
        """Read the project's config and sources. Whether they have errors is for the caller to ask."""
        return self.request and _past(self.request, self.snapshot.fresh())

    def side(self, after: After) -> tuple[Side, list[DeployedJob]]:
        """Return what was deployed, less the jobs whose file stays as it is, and those jobs. Raises Refusal."""
        if not self.output_dir:
            return self._from_sources(after), []
        paths = self.snapshot.manifest_files(self.output_dir)
        same = self.snapshot.same_files(paths, after.held_files)
        skipped = set(same.values())
        changed = [path for path in paths if path not in skipped]
        self.snapshot.provide(changed)
        documents, errors = read_manifests(changed, self.snapshot.fresh())
        if damaged := {found.file for found in errors}:
            documents = [each for each in documents if each.file not in damaged] + self._stand_ins(damaged)
        return Side(documents, after.side.options), list(same)

    def had_file(self, path: str) -> bool:
        """Tell whether the output folder had a file just like this one of the new side."""
        with suppress(Refusal):
            data = Files(FindingLog()).read_bytes(path)
            return bool(
                self.output_dir
                and self.snapshot.same_files(self.snapshot.manifest_files(self.output_dir), {path: data})
            )
        return False

    def _from_sources(self, after: After) -> Side:
        if not (invocation := self.invocation):
            return Side((), after.side.options)
        if (
            invocation.request.project
            and invocation.sources.has_kptfile
            and any(SOURCE in each.annotations for each in invocation.documents)
        ):
            sources = classify(invocation.documents, invocation.load_catalog(), invocation.options, FindingLog())
            consumed = {*sources.jobs, *sources.runtimes}  # a kpt package keeps its outputs beside those
            return Side([each for each in invocation.documents if each not in consumed], invocation.options)
        return _render(invocation, self.snapshot)

    def _stand_ins(self, damaged: Collection[str]) -> list[Document]:
        """Render the jobs whose file can't be read, as after a bad merge. That file was never what ran."""
        places = {os.path.relpath(path, self.output_dir).removesuffix(".yaml") for path in damaged}
        jobs = self.invocation.dry_run().jobs if self.invocation else ()
        lost = (job for job in jobs if os.path.join(job.plan.namespace, job.source.name.removesuffix("-")) in places)
        return [made for job in lost for made in job.keyless_objects]


def _past(request: Request, files: Files) -> Invocation:
    """Read an old side. It is past, so its warnings, its policy and edits to its outputs fail nothing."""
    lenient: dict[str, object] = {"strict": False, "rules": (), "allow_kinds": None}
    if request.project:  # whose outputs are read apart, if it has any
        lenient["lock"] = False
    lock = LockRequest(takes_edits=True)
    return Invocation(
        request._replace(overrides=[*request.overrides, lenient], lock=lock, renders_at_once=False), files
    )


def _render(invocation: Invocation, snapshot: Snapshot) -> Side:
    """Return what an old side's sources give. Raises Refusal if they have an error."""
    rendering = invocation.dry_run()
    if errors := [found for found in invocation.findings if found.severity == "error"]:
        raise Refusal(*map(snapshot.placed, errors))
    return Side(rendering.documents, invocation.options, rendering.jobs)
