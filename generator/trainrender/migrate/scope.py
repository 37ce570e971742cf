"""Tell which jobs and runtimes `migrate` leaves alone, and why."""

from collections.abc import Mapping, Sequence

from trainrender.documents import Document, Object
from trainrender.findings import Finding
from trainrender.inputs.annotations import RETIRED, SKIP
from trainrender.inputs.kinds import KINDS
from trainrender.inputs.trainjob.catalog import Catalog, is_runtime


class Scope:
    """A Scope knows what the input leaves to Trainer, which may need the older fields, and what the lock holds."""

    def __init__(self, documents: Sequence[Document], catalog: Catalog, held: Mapping[Document, Object]) -> None:
        self._jobsets = {(job.file, str(job)): jobset for job, jobset in held.items()}
        skipped = (document for document in documents if document.kind == "TrainJob" and _is_skipped(document))
        self._users = {_identity(runtime): job for job in skipped for runtime in catalog.candidates(job)}

    def held_jobset(self, job: Document) -> Object | None:
        """Return the JobSet that the lock holds for this job, if it holds one."""
        return self._jobsets.get((job.file, str(job)))

    def exclusion(self, document: Document) -> Finding | None:
        """Return the note that says why this job or runtime is left alone, or None if there is no such reason."""
        is_job = document.kind in KINDS and document.api_version == KINDS[document.kind].api_version
        if (is_job or is_runtime(document)) and _is_skipped(document):
            message = f"is left as it is, since it has {SKIP}"
        elif is_job and RETIRED in document.annotations:
            message = "is left as it is, since it is the record of a retired job"
        elif is_runtime(document) and (job := self._users.get(_identity(document))):
            message = f"is left as it is, since the skipped {job} uses it"
        elif is_job and document.kind != "TrainJob":
            message = "needs no migration, since trainrender renders this kind as it is"
        elif document.kind in KINDS and document.group == "kubeflow.org":
            message = "is left as it is, since only TrainJobs and runtimes are migrated"
        else:
            return None
        return document.finding("no-migration", (), message)


def _is_skipped(document: Document) -> bool:
    """Tell whether the document asks to be skipped. To be safe, a misspelling such as `True` counts."""
    return document.annotations.get(SKIP) not in (None, "false", False)


def _identity(runtime: Document) -> tuple[str, str, str]:
    return runtime.kind, runtime.namespace, runtime.name
