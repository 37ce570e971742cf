"""Tell a restart or a removal that its author asks for from one that nobody does."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence

from trainrender.documents import Document, as_written
from trainrender.gate.before import Before
from trainrender.gate.deployed import DeployedJob, Side
from trainrender.gate.verdicts import JobChange
from trainrender.inputs.annotations import RUN, has_hashed_name
from trainrender.inputs.classify import is_retired
from trainrender.inputs.kinds import KINDS
from trainrender.integrations.invocation import Invocation
from trainrender.lock.seal import read_seal
from trainrender.options import Options
from trainrender.plan.features import SWEEP
from trainrender.project.output_folder.special_names import escaped
from trainrender.reports.diff.comparison import REFUSED, REMOVED, RESTARTED


def find_reruns(jobs: Sequence[JobChange], before: Before, side: Side) -> Iterator[JobChange]:
    """Yield the project's restarted jobs whose `trainrender/run` has changed. Only the old sources can tell that."""
    restarted = [each for each in jobs if each.diff.verdict == RESTARTED and each.new and each.new.side is side]
    if not (restarted and (past := before.invocation)):
        return
    old = Counter(_run(job, past.options) for job in past.documents if job.kind in KINDS)
    new = Counter(_run(job, side.options) for job in {as_written(each.source) for each in side.jobs})
    known = {run[:2] for run in old}
    for change in restarted:
        if change.new and change.new.rendered and has_hashed_name(job := as_written(change.new.source)):
            run = _run(job, side.options)
            is_new_run = run[:2] in known and new[run] > old[run]  # counted, as jobs may share a generateName
            if is_new_run and job.annotation(RUN):
                yield change


def find_retired(jobs: Sequence[JobChange], old_side: Side, invocation: Invocation) -> Iterator[DeployedJob]:
    """Yield the project's removed jobs whose source it still has, as a retired job."""
    default = invocation.options.namespace or ""
    # Of the jobs that share a generateName, the name can't tell which is which.
    named = (job for job in invocation.documents if is_retired(job) and job.metadata.get("name"))
    retired = {(job.namespace or default, job.name) for job in named}
    for diff, old, _ in jobs:
        is_removed = old and diff.verdict == REMOVED and old.side is old_side
        if old and is_removed and (old.jobset.namespace, old.jobset.labels.get(SWEEP, old.name)) in retired:
            yield old


def restore_command(change: JobChange, before: Before) -> str:
    """Return the command that puts back the output of a job which stops although its source is the same, or ""."""
    diff, old, new = change
    if not (old and new and diff.verdict in (RESTARTED, REFUSED) and (folder := new.side.options.output_dir)):
        return ""
    seals = read_seal(old.jobset), read_seal(new.jobset)
    if not (seals[0] and seals[1] and seals[0].source == seals[1].source and seals[0].outputs != seals[1].outputs):
        return ""
    target = os.path.join(folder, old.jobset.namespace, escaped(os.path.basename(old.jobset.file)))
    return before.snapshot.restore_command(old.jobset.file, target)


def _run(job: Document, options: Options) -> tuple[str, str, str]:
    return job.namespace or options.namespace or "", job.name, job.annotation(RUN)
