"""Work out what it takes to bring an output folder up to date, and do that."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from trainrender.findings import Finding, Refusal, finding
from trainrender.findings.wording import first_of
from trainrender.lock.seal import SEAL_TEXT
from trainrender.pipeline import Rendering
from trainrender.project.files import RECORD, is_within
from trainrender.project.git.gaps import Gaps
from trainrender.project.git.sparse import sparse_errors
from trainrender.project.output_folder.layout import PRIVATE, lay_out
from trainrender.project.output_folder.owner import refuse_other_owner
from trainrender.project.output_folder.record import Record
from trainrender.project.output_folder.special_names import escaped, unescaped
from trainrender.project.writing import Content, change_files, is_temporary, remove_if_empty, usual_mode


class Update(NamedTuple):
    """An Update says what it takes to bring the folder up to date."""

    folder: str
    files: dict[str, Content]  # all that it should hold
    created: list[str]
    changed: list[str]
    removed: list[str]
    exposed: list[str]  # private files that others can read, as git does not keep their mode
    kept: list[str]  # the files that stay although these inputs don't give them
    kept_note: Finding | None  # which says so
    keeps_deleted_job: bool  # whether one of those may be a deleted job's

    @property
    def differences(self) -> list[tuple[str, str]]:
        """List each file to create, change or remove, after that verb."""
        verbs = {"create": self.created, "change": self.changed, "remove": self.removed}
        return [(verb, path) for verb, paths in verbs.items() for path in paths]

    @property
    def moved(self) -> list[str]:
        """List the removed files whose objects stay, in a file with an escaped name."""
        return [path for path in self.removed if escaped(path) in self.files]


class OutputFolder:
    """An OutputFolder is where these inputs are rendered to. Making one raises Refusal if an input lies in it.

    The caller holds the folder's guard from listing `our_files` until the update is applied.
    """

    def __init__(self, folder: str, inputs: Sequence[str], project: str | None) -> None:
        real = os.path.realpath(folder)
        for path in inputs:
            if path != "-" and is_within(path, real):
                message = f"the output folder {folder} is never read as input"
                raise Refusal(finding("output-collision", message, "keep the sources outside it", path))
        self._folder, self._inputs, self._project = folder, inputs, project
        self._top = os.path.dirname(os.path.join(folder, RECORD))  # without any slash at its end

    def compare(self, rendering: Rendering, present: Mapping[str, Content], prune: bool) -> Update:
        """Work out the update from our files that are present, and touch nothing. Raises Refusal."""
        record = Record(self._folder, self._inputs, present)
        may_remove = prune or record.has_same_inputs
        if self._project and not may_remove:
            refuse_other_owner(self._folder, self._project, present)
        gone = [] if may_remove else record.gone()
        files = lay_out(self._folder, rendering, present, keeps_others=not may_remove)
        unwanted = [path for path in present if path not in files and path != record.path]
        must_go = {path for path in unwanted if may_remove or is_temporary(path) or escaped(path) in files}
        removed = [path for path in unwanted if path in must_go]
        kept = [path for path in unwanted if path not in must_go]
        # Other paths that happen to give every file are only some of the sources, unless a project's config names them.
        if may_remove or (not kept and (self._project or gone or record.is_empty)):
            files[record.path] = Content(record.renewed(), usual_mode())
        self._refuse_to_overwrite(files, present)
        existing = {path: present[path] for path in files if path in present}
        return Update(
            self._top,
            files,
            created=[path for path in files if path not in present],
            changed=[path for path, old in existing.items() if old.data != files[path].data],
            removed=removed,
            exposed=[path for path, old in existing.items() if files[path].mode == PRIVATE != old.mode],
            kept=kept,
            kept_note=self._note_on(kept, gone) if kept else None,
            keeps_deleted_job=bool(kept and (gone or record.is_covered())),
        )

    def objections(
        self,
        update: Update,
        rendering: Rendering,
        present: Mapping[str, Content],
        gaps: Gaps,
        *,
        is_locked: bool,
        prune: bool,
        check: bool,
    ) -> Iterator[Finding]:
        """Find what the update would do to jobs that nobody asked to change, and the stale files that it keeps."""
        runtimes = {job.plan.runtime.name for job in rendering.jobs if job.plan.runtime and not job.held}
        moved = update.moved
        created = [*update.created, *map(unescaped, update.created)]  # git may have the file by either name
        deleted = [path for path in update.removed if path not in moved]
        yield from sparse_errors(gaps, created, deleted, runtimes, prune)
        rewritten = [*update.changed, *moved]
        if not is_locked and (sealed := [path for path in rewritten if SEAL_TEXT.search(present[path].data)]):
            message = f"the lock is off, so it doesn't hold {first_of(sealed)}"
            yield finding("lock-off", message, "to keep them, restore them from git and pass --lock")
        if note := update.kept_note:
            # A deleted job would go on running. A project's config names all its sources, so any stale job is deleted.
            fails_check = check and (update.keeps_deleted_job or self._project)
            yield note._replace(severity="error") if fails_check else note

    def _refuse_to_overwrite(self, paths: Collection[str], ours: Collection[str]) -> None:
        folders = {path: os.path.dirname(path) for path in paths}
        detours = set(filter(self._is_detour, set(folders.values())))
        taken = {path for path in paths if path not in ours and os.path.lexists(path)}
        if foreign := [path for path in paths if path in taken or folders[path] in detours]:
            message = "is in the way, and trainrender did not write it"
            raise Refusal(
                *(finding("output-collision", message, "move it, or rename the object", path) for path in foreign)
            )

    def _is_detour(self, folder: str) -> bool:
        """Tell whether a namespace's folder takes its files somewhere else: it is a link, or another run's folder."""
        return folder != self._top and (os.path.islink(folder) or os.path.lexists(os.path.join(folder, RECORD)))

    def _note_on(self, kept: Sequence[str], gone: Sequence[str]) -> Finding:
        cause = f"was rendered from {first_of(gone)}, now gone" if gone else "was not rendered from these paths"
        message = f"{cause}, so the files that these paths don't give are kept: {first_of(kept)}"
        return finding("stale-files", message, "pass all the sources and --prune to remove them", self._folder)


def apply_updates(updates: Sequence[Update]) -> None:
    """Write and remove the files of these updates, all or none. Raises Refusal."""
    changes: dict[str, Content | None] = {}
    for update in updates:
        # The record goes first, so that the run after a killed one knows that it may remove that one's files.
        paths = [*update.created, *update.changed, *update.exposed]
        paths.sort(key=lambda path: os.path.basename(path) != RECORD)
        changes |= {path: update.files[path] for path in paths} | dict.fromkeys(update.removed)
    change_files(changes)
    for update in updates:
        for namespace in {os.path.dirname(path) for path in update.removed} - {update.folder}:
            remove_if_empty(namespace)
