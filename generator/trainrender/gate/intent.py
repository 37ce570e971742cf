"""Tell a restart that its author asks for from one that nobody does."""

import os
from collections.abc import Iterator, Sequence

from trainrender.documents import Document, as_written
from trainrender.gate.before import Before
from trainrender.gate.verdicts import JobChange
from trainrender.inputs.annotations import RUN, has_hashed_name
from trainrender.inputs.kinds import KINDS
from trainrender.lock.seal import read_seal
from trainrender.reports.diff.comparison import REFUSED, RESTARTED


def find_reruns(jobs: Sequence[JobChange], befores: Sequence[Before]) -> Iterator[JobChange]:
    """Yield the restarted jobs whose `trainrender/run` has changed. No output has it, so this asks the old sources."""
    restarted = [each for each in jobs if each.diff.verdict == RESTARTED]
    runs: dict[tuple[str, str], set[str]] = {}
    for invocation in filter(None, (before.invocation for before in befores if restarted)):
        for job in (each for each in invocation.documents if each.kind in KINDS):
            runs.setdefault(_address(job, invocation.options.namespace), set()).add(job.annotation(RUN))
    for change in restarted:
        if change.new and change.new.rendered and has_hashed_name(job := as_written(change.new.source)):
            former = runs.get(_address(job, change.new.side.options.namespace))
            if former and job.annotation(RUN) not in former:
                yield change


def restore_command(change: JobChange, before: Before) -> str:
    """Return the command that puts back the output of a job which stops although its source is the same, or ""."""
    diff, old, new = change
    if not (old and new and diff.verdict in (RESTARTED, REFUSED) and (folder := new.side.options.output_dir)):
        return ""
    seals = read_seal(old.jobset), read_seal(new.jobset)
    if not (seals[0] and seals[1] and seals[0].source == seals[1].source and seals[0].outputs != seals[1].outputs):
        return ""
    target = os.path.join(folder, old.jobset.namespace, os.path.basename(old.jobset.file))
    return before.snapshot.restore_command(old.jobset.file, target)


def _address(job: Document, namespace: str | None) -> tuple[str, str]:
    return job.namespace or namespace or "", job.name
