"""Find what a project deployed before a change: its committed output folder, or else what its sources gave."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from trainrender.documents import SOURCE, Document
from trainrender.findings import Refusal
from trainrender.findings.log import FindingLog
from trainrender.gate.after import After
from trainrender.gate.deployed import Side
from trainrender.gate.verdicts import Change
from trainrender.inputs.classify import classify
from trainrender.integrations.invocation import Invocation, Request
from trainrender.options import LockRequest
from trainrender.pipeline import Rendering
from trainrender.project.files import Files
from trainrender.project.git.revision import Snapshot
from trainrender.project.output_folder.foreign import read_manifests


class Before:
    """A Before is one project in a snapshot. Its sources are read only where its outputs don't tell enough."""

    def __init__(self, snapshot: Snapshot, request: Request | None, output_dir: str | None, is_built: bool) -> None:
        self.snapshot = snapshot
        self.request = request  # None if the snapshot has no such project
        self.output_dir = output_dir
        self.is_built = is_built  # whether that folder holds the project's outputs, and not just other manifests

    @cached_property
    def invocation(self) -> Invocation | None:
        """Read the project's config and sources. Whether they have errors is for the caller to ask."""
        return self.request and _past(self.request, self.snapshot.fresh())

    def change_to(self, after: After) -> Change:
        """Return the change from what was deployed. A job's file that stays as it is isn't read. Raises Refusal."""
        paths = self.snapshot.manifest_files(self.output_dir) if self.output_dir else []
        same = self.snapshot.same_files(paths, after.held_files)
        documents = self._read(sorted(set(paths) - set(same.values())))
        rendering = Rendering() if self.is_built else self._from_sources()
        old = Side([*rendering.documents, *documents], after.side.options, rendering.jobs)
        return Change(old, after.side, unchanged=list(same))

    def had_file(self, path: str) -> bool:
        """Tell whether the output folder had a file just like this one of the new side."""
        with suppress(Refusal):
            data = Files(FindingLog()).read_bytes(path)
            return bool(
                self.output_dir
                and self.snapshot.same_files(self.snapshot.manifest_files(self.output_dir), {path: data})
            )
        return False

    def _read(self, paths: Sequence[str]) -> list[Document]:
        self.snapshot.provide(paths)
        documents, errors = read_manifests(paths, self.snapshot.fresh())
        damaged = {found.file for found in errors}
        stand_ins = self._stand_ins(damaged) if damaged and self.is_built else []
        return [*(each for each in documents if each.file not in damaged), *stand_ins]

    def _from_sources(self) -> Rendering:
        """Return what the sources give. Raises Refusal if they have an error."""
        if not (invocation := self.invocation):
            return Rendering()
        documents = invocation.documents
        if (
            invocation.request.project
            and invocation.sources.has_kptfile
            and any(SOURCE in each.annotations for each in documents)
        ):
            sources = classify(documents, invocation.load_catalog(), invocation.options, FindingLog())
            consumed = {*sources.jobs, *sources.runtimes, *sources.retired}  # a kpt package has its outputs beside them
            return Rendering([each for each in documents if each not in consumed])
        rendering = invocation.dry_run()
        if errors := [found for found in invocation.findings if found.severity == "error"]:
            raise Refusal(*map(self.snapshot.placed, errors))
        return rendering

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
