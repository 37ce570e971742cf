"""Rewrite older Trainer fields in a file's text."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from trainrender.documents import Document, Object, clone, dig
from trainrender.findings import FieldPath, Finding, Refusal, has_errors
from trainrender.inputs.trainjob import older_fields
from trainrender.inputs.trainjob.catalog import Catalog, is_runtime
from trainrender.inputs.trainjob.older_fields import JOB_PROCESSES, MOVED_FIELDS, RUNTIME_PROCESSES
from trainrender.inputs.trainjob.schemas import API_VERSION, MAX_PATCHES, TRAINJOB
from trainrender.kube.normalize import normalize
from trainrender.kube.schema import record
from trainrender.kube.validate import validate
from trainrender.migrate.objects import objects_in
from trainrender.migrate.scope import Scope
from trainrender.yamlio.editor import edited
from trainrender.yamlio.reader import read_values

Edit = Callable[[Any], None]  # of one object, as plain data or as ruamel's nodes

_SPEC_FIELDS = TRAINJOB["properties"]["spec"]["properties"]


def migrate(text: str, file: str, catalog: Catalog, scope: Scope) -> tuple[str, list[Finding]]:
    """Return the file's new text, and findings that say what was done and what was left."""
    lines = text.splitlines(keepends=True)
    findings: list[Finding] = []
    for value, origin in read_values(text, file)[0]:
        found: list[Finding] = []
        edits: list[tuple[FieldPath, Edit]] = []
        for path, document in objects_in(value, file, origin):
            if note := scope.exclusion(document):
                found.append(note)
            else:
                edits += ((path, edit) for edit in _edits(document, catalog, scope, found))
        old = lines[origin.span] if edits else []
        if edits and (result := edited("".join(old), value, partial(_apply, edits))):
            lines[origin.span] = [result, *[""] * (len(old) - 1)]  # as many as before, so that line numbers stay true
        elif edits:
            found = [_undone(each) if each.code == "migrated" else each for each in found]
        findings += found
    return "".join(lines), findings


def _undone(note: Finding) -> Finding:
    message = "is left as it is: its layout can't be edited safely"
    return note._replace(severity="warning", code="older-api", message=message, fix="rewrite it by hand")


def _apply(edits: list[tuple[FieldPath, Edit]], root: Any) -> None:
    for path, edit in edits:
        edit(dig(root, *path))


def _edits(document: Document, catalog: Catalog, scope: Scope, findings: list[Finding]) -> Iterator[Edit]:
    is_job = (document.kind, document.api_version) == ("TrainJob", API_VERSION)
    if is_runtime(document):
        yield from _runtime_edits(document, findings)
    elif is_job and isinstance(document.data.get("spec"), dict):
        yield from _override_edits(document, findings)
        yield from _process_edits(document, catalog, scope.held_jobset(document), findings)


def _runtime_edits(runtime: Document, findings: list[Finding]) -> Iterator[Edit]:
    for path in older_fields.workload_references(runtime.data):
        findings.append(_left(runtime, path, "see whether schedulingGroup serves instead"))
    if dig(runtime.data, *RUNTIME_PROCESSES) == "auto":
        findings.append(runtime.finding("migrated", RUNTIME_PROCESSES, "removed, as auto is the default"))
        yield partial(_set_processes, RUNTIME_PROCESSES, None)
    elif dig(runtime.data, *RUNTIME_PROCESSES) is not None:
        findings.append(_left(runtime, RUNTIME_PROCESSES, "move it to each TrainJob's spec.trainer"))


def _override_edits(job: Document, findings: list[Finding]) -> Iterator[Edit]:
    spec = job.data["spec"]
    if not (fields := [field for field in MOVED_FIELDS if field in spec]):
        return
    # Only these fields are checked, so that a file with placeholders elsewhere can still be migrated.
    involved = {field: spec.get(field) for field in (*fields, "runtimePatches")}
    try:
        faults = validate(job.revised({"spec": involved}), record(spec=record(**_SPEC_FIELDS)), ())[1]
    except Refusal as refusal:
        faults = list(refusal.findings)
    findings += (found._replace(kind=job.kind, namespace=job.namespace, name=job.name) for found in faults)
    if has_errors(faults):
        return
    moved = clone(involved)
    older_fields.move_to_patches(moved)
    if len(moved["runtimePatches"] or ()) > MAX_PATCHES:
        findings.append(_left(job, ("spec", fields[-1]), f"merge its entries, to need at most {MAX_PATCHES} patches"))
        return
    findings += (job.finding("migrated", ("spec", field), "moved to runtimePatches") for field in fields)
    yield _move_overrides


def _move_overrides(job: Object) -> None:
    spec: Any = job["spec"]
    position = min(list(spec).index(field) for field in (*MOVED_FIELDS, "runtimePatches") if field in spec)
    older_fields.move_to_patches(spec)
    if hasattr(spec, "insert") and "runtimePatches" in spec:  # ruamel's node: the new field takes the old one's place
        spec.insert(position, "runtimePatches", spec.pop("runtimePatches"))


def _process_edits(job: Document, catalog: Catalog, held: Object | None, findings: list[Finding]) -> Iterator[Edit]:
    if not isinstance(word := dig(job.data, *JOB_PROCESSES), str):
        return
    runtime = _runtime_of(job, catalog)
    written = dig(job.data, "spec", "trainer", "resourcesPerNode") or {}
    per_node, fits = normalize(written, _SPEC_FIELDS["trainer"]["properties"]["resourcesPerNode"])
    trainer = {"numProcPerNode": word, "resourcesPerNode": per_node}
    is_sound = fits and not older_fields.process_word_fault(word, (), runtime)
    modern = older_fields.modern_processes(trainer, runtime) if is_sound else word
    if modern == word:
        fix = "write the number" if runtime else "write the number, or pass its runtime with --runtimes"
        findings.append(_left(job, JOB_PROCESSES, fix))
    elif held and modern != (running := older_fields.modern_processes(trainer, {"spec": {"template": held}})):
        message = "is left as it is, since the job would train again: the lock holds it with other resources"
        fix = f"write {running} to keep the count that it runs with" if isinstance(running, int) else ""
        findings.append(job.finding("no-migration", JOB_PROCESSES, message, fix))
    else:
        findings.append(job.finding("migrated", JOB_PROCESSES, f"{word} is now {modern or 'left out'}"))
        if not runtime and not modern:
            message = "its runtime was not found: if that sets torch.numProcPerNode, that setting now applies"
            findings.append(job.finding("older-api", JOB_PROCESSES, message, "check the runtime"))
        yield partial(_set_processes, JOB_PROCESSES, modern)


def _runtime_of(job: Document, catalog: Catalog) -> Object | None:
    """Return the job's runtime, or None if that is missing or faulty."""
    try:
        found = catalog.find(job)
    except Refusal:
        return None
    return found.document.data if found.usable else None


def _set_processes(path: FieldPath, value: int | str | None, root: Object) -> None:
    older_fields.set_processes(dig(root, *path[:-1]), value)


def _left(document: Document, path: FieldPath, fix: str) -> Finding:
    return document.finding("older-api", path, "is left as it is: it has no form in Trainer 2.3", fix)
