"""Sort the input into jobs to render, runtimes to look in, and objects to pass through."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from trainrender.documents import Document
from trainrender.features import FEATURES
from trainrender.findings import FieldPath, Finding
from trainrender.findings.log import FindingLog
from trainrender.findings.wording import nearest, shown
from trainrender.inputs.annotations import RETIRED, SKIP, ignored_codes, is_on
from trainrender.inputs.kinds import API_VERSIONS, KINDS
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.inputs.trainjob.schemas import GROUP, RUNTIME_KINDS
from trainrender.options import Options

_MPI_BY_EXEC = ("kubeflow.org/v1alpha1", "kubeflow.org/v1alpha2", "kubeflow.org/v1")


class Sources(NamedTuple):
    """The Sources are the documents that a run consumes. Every other document passes through."""

    jobs: list[Document]
    runtimes: list[Document]
    retired: list[Document]  # the jobs that have no outputs any more


def classify(documents: Sequence[Document], catalog: Catalog, options: Options, log: FindingLog) -> Sources:
    """Pick out the jobs and runtimes, less those that are left to Trainer."""
    jobs, runtimes, retired = [], [], []
    still_needed: set[Document] = set()  # by the jobs that are left to Trainer
    for document in documents:
        if is_retired(document):
            retired.append(document)
        elif is_on(document, SKIP) and document.kind and document.api_version:
            still_needed.update(catalog.candidates(document) if document.kind == "TrainJob" else ())
            if options.rules and not options.allow_skip and document.kind in KINDS:
                fix = "remove it, or set `allowSkip: true` in the config"
                path = ("metadata", "annotations", SKIP)
                log.add(document.finding("skip-refused", path, "would take the job past the rules", fix))
            log.ignoring(ignored_codes(document)).add(*_unheeded(document))
        elif API_VERSIONS.get(document.kind) != document.api_version:
            if mistake := _near_miss(document):
                log.add(mistake)
            elif note := _unrendered(document):
                log.ignoring(ignored_codes(document)).add(note)
        elif document.kind in RUNTIME_KINDS:
            runtimes.append(document)
        else:
            jobs.append(document)
    return Sources(jobs, [runtime for runtime in runtimes if runtime not in still_needed], retired)


def is_job(document: Document) -> bool:
    """Tell whether the document is a job that we render."""
    return _has_job_kind(document) and not (is_on(document, SKIP) or is_retired(document))


def is_retired(document: Document) -> bool:
    """Tell whether the document is a job that claims to be retired. lock/retirement.py checks the claim."""
    return RETIRED in document.annotations and _has_job_kind(document)


def _has_job_kind(document: Document) -> bool:
    return document.kind in KINDS and API_VERSIONS[document.kind] == document.api_version


def _unheeded(skipped: Document) -> Iterator[Finding]:
    """Tell of a skipped job's annotations that only a render would act on."""
    if skipped.kind in KINDS and (keys := [row.key for row in FEATURES if row.key in skipped.annotations]):
        message = f"the job passes through as it is, so its controller runs it without {', '.join(keys)}"
        yield skipped.finding("not-rendered", ("metadata", "annotations", SKIP), message)


def _unrendered(document: Document) -> Finding | None:
    """Tell of an object that makes jobs in the cluster, such as an AppWrapper or a Katib Experiment."""
    held = [((), "TrainJob")] if (document.group, document.kind) == (GROUP, "OptimizationJob") else []
    for path, kind in held or _held_jobs(document.data.get("spec"), ("spec",)):
        operator = "Trainer" if kind == "TrainJob" else "its operator"
        message = f"passes through as it is, so its {kind} is not rendered or checked"
        return document.finding("not-rendered", path, message, f"the cluster needs {operator} to run that")
    return None


def _held_jobs(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    """Yield the path and kind of each job within this value. A reference to a job has no spec."""
    if isinstance(value, dict) and "spec" in value and _has_job_kind(Document(value)):
        yield path, value["kind"]
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _held_jobs(item, (*path, step))


def _near_miss(document: Document) -> Finding | None:
    """Find a mistyped kind or apiVersion. Such a job would pass through, and nothing would say so until the apply."""
    for field, value in (("kind", document.kind), ("apiVersion", document.api_version)):
        if not value:
            written = nearest(field, document.data.keys() - {field}, 0.8)
            fix = f"did you mean {field} by {written}?" if written else ""
            return document.finding("not-kubernetes", (), f"not a Kubernetes object: it has no {field}", fix)
    group = document.group.lower() or document.api_version.lower()
    meant_for_kubeflow = "kubef" in group or "flow.org" in group or group.startswith("trainer")
    if not meant_for_kubeflow and ("." in group or document.kind.lower() not in map(str.lower, API_VERSIONS)):
        return None  # other vendors use some of these kinds too
    if not (kind := nearest(document.kind, API_VERSIONS, 0.82)):
        return None
    if kind != document.kind:
        return document.finding(
            "unknown-kind", ("kind",), f"there is no kind {shown(document.kind)}", f"did you mean {kind}?"
        )
    if kind == "MPIJob" and document.api_version in _MPI_BY_EXEC:
        version = document.api_version.partition("/")[2]
        message = (
            f"MPIJob {version} reaches its workers by kubectl exec and fixed pod names, which a JobSet doesn't have"
        )
        fix = "add sshd to the image, and change the apiVersion to kubeflow.org/v2beta1"
        return document.finding("not-supported", ("apiVersion",), message, fix)
    message = f"{shown(document.api_version)} has no {kind} that trainrender knows"
    return document.finding("unknown-kind", ("apiVersion",), message, f"did you mean {API_VERSIONS[kind]}?")
