"""Tell the user what the lock has kept from changing."""

from collections.abc import Sequence

from trainrender.documents import LOCK, Document, Trial
from trainrender.findings import Finding, finding, has_errors
from trainrender.findings.log import FindingLog
from trainrender.findings.wording import first_of
from trainrender.inputs.annotations import ignored_codes
from trainrender.lock.updates import address, update_flag
from trainrender.outputs.inventory import RenderedJob


def note_held_back(jobs: Sequence[RenderedJob], log: FindingLog) -> None:
    """Add one note for all the locked jobs that would be rendered otherwise today."""
    if behind := [address(job.source) for job in jobs if _is_behind(job) and LOCK in job.jobset.annotations]:
        count = f"{len(behind):,} job{'s' if behind[1:] else ''}"
        message = f"the lock holds back {count} from today's runtimes, templates or options: {first_of(behind)}"
        log.add(finding("held-back", message, "move one with --update JOB, or all with --update '*'"))


def note_hidden_error(of_tries: Sequence[Finding], log: FindingLog) -> None:
    """Add a note of the first error that a held job would get today. Its runtime may have been deleted on purpose."""
    errors = (found for found in of_tries if found.severity == "error" and found.code != "runtime-not-found")
    if (error := next(errors, None)) and not has_errors(log.all):
        message = f"only the lock keeps this from failing the build: {error.detail}"
        log.add(finding("held-error", message, file=error.file, line=error.line))


def note_mixed_sweeps(jobs: Sequence[RenderedJob], log: FindingLog) -> None:
    """Add a note for each sweep whose trials differ in more than their values, as some are older than others."""
    sweeps: dict[Document, list[RenderedJob]] = {}
    for job in jobs:
        if isinstance(job.source, Trial):
            sweeps.setdefault(job.source.sweep, []).append(job)
    for sweep, trials in sweeps.items():
        behind = sum(map(_is_behind, trials))
        if behind and (behind < len(trials) or len({tuple(trial.plan.images) for trial in trials}) > 1):
            message = "its trials were rendered with different runtimes, templates or options, so they may not compare"
            fix = f"render them alike with {update_flag(sweep)}, which may restart the {behind:,} held back"
            log.ignoring(ignored_codes(sweep)).add(sweep.finding("sweep-mixed", (), message, fix))


def _is_behind(job: RenderedJob) -> bool:
    return bool(job.held and job.held.is_behind)
