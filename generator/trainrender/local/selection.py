"""Pick the one job or trial that a run is for."""

import re
from collections.abc import Sequence

from trainrender.documents import Document, Trial, as_written
from trainrender.findings import Refusal, finding
from trainrender.findings.log import FindingLog
from trainrender.findings.wording import first_of, nearest, shown
from trainrender.inputs.sweep.trials import expand_sweeps
from trainrender.inputs.sweep.values import spelt
from trainrender.plan.features import SWEEP

_MOST_LISTED = 12


def with_trials(jobs: Sequence[Document]) -> list[Document]:
    """Replace each sweep by its trials. A faulty one stays, and reports its fault if it is picked."""
    return [each for job in jobs for each in expand_sweeps([job], FindingLog()) or [job]]


def is_called(job: Document, name: str, namespace: str | None) -> bool:
    """Tell whether this is the job's name or its sweep's, with or without its namespace."""
    names = {each.name.removesuffix("-") for each in (job, as_written(job))}
    return name.removeprefix(f"{job.namespace or namespace}/").removesuffix("-") in names


def pick(jobs: Sequence[Document], name: str | None, namespace: str | None, path: str) -> Document:
    """Return the job of this name, which may end in a hash, or else the only one. Raises Refusal."""
    if not jobs:
        raise Refusal(
            finding(
                "no-input",
                "holds no job to run",
                "name the file of a TrainJob or a legacy job that is neither retired nor skipped",
                path,
            )
        )
    matches = jobs
    if name:
        unhashed = re.sub(r"-\w{5}\Z", "", name)
        matches = [job for job in jobs if is_called(job, name, namespace)] or [
            job for job in jobs if is_called(job, unhashed, namespace) and job.name.removesuffix("-") in unhashed
        ]
    if not matches:
        raise not_found(jobs, str(name), path)
    if len(matches) > 1:
        fix = f"pick one with --job: {_listed(matches)}"
        raise Refusal(finding("job-ambiguous", f"holds {len(matches):,} jobs or trials", fix, path))
    return matches[0]


def not_found(jobs: Sequence[Document], name: str, path: str) -> Refusal:
    """Make the refusal for a name that none of the jobs has."""
    meant = nearest(name, (job.name for job in jobs))
    fix = f"did you mean {meant}?" if meant else f"it has {_listed(jobs)}"
    return Refusal(finding("job-not-found", f"holds no job {shown(name)}", fix, path))


def as_source(job: Document) -> Document:
    """Return a document that renders to this job alone. For a trial, that is its sweep with no other values."""
    if not isinstance(job, Trial):
        return job
    annotations = job.sweep.annotations | {SWEEP: job.annotations[SWEEP]}
    return job.sweep.revised(job.sweep.data | {"metadata": job.sweep.metadata | {"annotations": annotations}})


def _listed(jobs: Sequence[Document]) -> str:
    is_mixed = len({job.namespace for job in jobs}) > 1
    names = [
        (f"{job.namespace}/" if is_mixed and job.namespace else "")
        + job.name.removesuffix("-")
        + (f" ({spelt(dict(job.values))})" if isinstance(job, Trial) else "")
        for job in jobs
    ]
    return first_of(names, _MOST_LISTED)
