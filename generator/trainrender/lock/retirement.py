"""Write and check the annotation `trainrender/retired`, which ties a job's outcome to the source that ran."""

import re
from collections.abc import Iterator, Sequence

from trainrender.documents import Document
from trainrender.findings import Finding, Refusal
from trainrender.findings.wording import shown
from trainrender.inputs.annotations import RETIRED
from trainrender.inputs.kinds import KINDS
from trainrender.lock.digests import digest, source_digest
from trainrender.plan.features import FILES, SWEEP
from trainrender.yamlio.loader import AliasBudget
from trainrender.yamlio.reader import read_as_written

_RECORD = re.compile(
    r"(?:succeeded|failed)(?: in (?P<namespace>[-a-z0-9]+))?, source (?P<source>[0-9a-f]{16})"
    r"(?:, files (?P<files>[0-9a-f]{10}))?"
)
_PATH = ("metadata", "annotations", RETIRED)
_REMOVE = "remove this annotation to run the job"


def record_of(job: Document, outcome: str, default_namespace: str) -> str:
    """Return the annotation's value for a job that has `succeeded` or `failed`."""
    namespace = job.namespace or default_namespace
    files = f", files {job.shipment.digest[:10]}" if job.shipment else ""
    return f"{outcome}{f' in {namespace}' if namespace else ''}, source {_digest(job)}{files}"


def check_records(retired: Sequence[Document], jobs: Sequence[Document], default_namespace: str) -> Iterator[Finding]:
    """Find the jobs whose annotation was not written for them. They would otherwise never run, and nothing say so."""
    first: dict[tuple[str | None, str], Document] = {}
    current = (job for job in (*jobs, *retired) if not _has_edited_files(job))
    in_use = {file for job in current if job.shipment for file in job.shipment.files.values()}
    for job in retired:
        if not (record := _RECORD.fullmatch(job.annotation(RETIRED))):
            message = f"{shown(job.annotations[RETIRED])} is not what `trainrender retire` writes"
            yield job.finding("retired", _PATH, message, f"{_REMOVE}, and let that command add it")
        elif record["source"] != _digest(job):
            message = "belongs to another source, as this job was copied or edited after it was retired"
            yield job.finding("retired", _PATH, message, f"{_REMOVE}, or undo the edit")
        elif job.shipment and _has_edited_files(job) and in_use.isdisjoint(job.shipment.files.values()):
            message = "belongs to other files, as this job's were edited after it was retired, and no job runs the edit"
            yield job.finding("retired", _PATH, message, f"{_REMOVE}, or cut `, files ...` from it to keep the record")
        elif _has_moved(job, record["namespace"], default_namespace):
            message = f"belongs to a job of another namespace than {job.namespace or default_namespace}"
            yield job.finding("retired", _PATH, message, f"{_REMOVE} there, or give it the namespace that it ran in")
        elif (original := first.setdefault((record["namespace"], record["source"]), job)) is not job:
            message = f"is also on {original} ({original.place}), so one of the two is a copy"
            yield job.finding("retired", _PATH, message, f"{_REMOVE}, or delete the copy")


def _has_edited_files(job: Document) -> bool:
    """Tell whether a retired job's files are still there, and differ from those that ran."""
    record = _RECORD.fullmatch(job.annotation(RETIRED))
    return bool(record and record["files"] and job.shipment and not job.shipment.digest.startswith(record["files"]))


def _has_moved(job: Document, ran_in: str | None, default_namespace: str) -> bool:
    """Tell whether the job is now for another namespace. Some runs, as of one file alone, don't know its namespace."""
    if job.namespace:
        return job.namespace != ran_in
    return bool(ran_in and default_namespace and ran_in != default_namespace)


def _digest(job: Document) -> str:
    """Digest what the lock counts as the job's source, but without its files, as those may be gone.

    Never change this: every retired job would become an error.
    """
    metadata = {key: value for key, value in job.metadata.items() if key != "namespace"}
    metadata["annotations"] = {
        key: value for key, value in job.annotations.items() if key not in (RETIRED, FILES, SWEEP)
    }
    if not (canonical := KINDS[job.kind].planner.canonical(Document(job.data | {"metadata": metadata}), None)):
        return ""
    return digest([source_digest(canonical), *(_unformatted(job.annotation(key)) for key in (FILES, SWEEP))], 16)


def _unformatted(text: str) -> object:
    """Return what an annotation's YAML says, whatever its layout and comments."""
    try:
        return read_as_written(text, AliasBudget())
    except Refusal:
        return text
