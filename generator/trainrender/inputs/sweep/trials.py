"""Make a job of each trial."""

import json
from collections.abc import Sequence
from itertools import count

from trainrender.documents import Document, Trial
from trainrender.findings import Refusal
from trainrender.findings.log import FindingLog
from trainrender.findings.wording import shown
from trainrender.inputs.annotations import ignored_codes
from trainrender.inputs.name_hash import five_characters
from trainrender.inputs.sweep.values import PATH, Values, read_trials, spelt
from trainrender.plan.features import SWEEP
from trainrender.yamlio.loader import AliasBudget

_MAX_TRIALS_IN_A_RUN = 50_000
_MAX_TEXT_IN_A_RUN = 64 * 2**20  # of the trials' values, which a grid repeats


def expand_sweeps(jobs: Sequence[Document], log: FindingLog) -> list[Document]:
    """Return the jobs, with each sweep replaced by its trials. A faulty sweep has none."""
    expanded = []
    aliases, trials_left, text_left = AliasBudget(), _MAX_TRIALS_IN_A_RUN, _MAX_TEXT_IN_A_RUN
    for job in jobs:
        if job.annotations.get(SWEEP) is None or not job.name:  # with no name, it gets that error
            expanded.append(job)
            continue
        try:
            trials = read_trials(job, aliases)
        except Refusal as refusal:
            log.add(*refusal.findings)
            continue
        trials_left -= len(trials)
        text_left -= sum(len(name) + len(value) for values in trials for name, value in values.items())
        if min(trials_left, text_left) < 0:
            message = (
                f"with this sweep the run passes its limit of {_MAX_TRIALS_IN_A_RUN:,} trials, or 64 MiB of values"
            )
            log.add(job.finding("limit-exceeded", PATH, message, "render fewer sweeps at a time"))
            return []
        suffixes = _suffixes(job, trials, log.ignoring(ignored_codes(job)))
        expanded += [_trial(job, *named) for named in zip(trials, suffixes, strict=True)]
    return expanded


def _suffixes(job: Document, trials: Sequence[Values], log: FindingLog) -> list[str]:
    """Name each trial by its values alone. Never change this: a new name is a new training run.

    Among thousands of trials two may get the same five characters, and then the later in sorted order hashes again.
    """
    suffixes = [five_characters(values) for values in trials]
    taken, given = set(suffixes), set()
    for index in sorted(range(len(trials)), key=lambda index: list(trials[index].items())):
        if suffixes[index] in given:
            others = (five_characters([trials[index], attempt]) for attempt in count())
            suffix = next(other for other in others if other not in taken)
            message = f"two trials hash to {suffixes[index]}, so {shown(spelt(trials[index]))} gets {suffix}"
            log.add(job.finding("trial-name", PATH, message, "it keeps that name as long as both are in the sweep"))
            suffixes[index] = suffix
            taken.add(suffix)
        given.add(suffixes[index])
    return suffixes


def _trial(job: Document, values: Values, suffix: str) -> Trial:
    """Make a job that knows only its own values, so that neither its name hash nor its lock depends on the others."""
    stem = job.name.removesuffix("-")
    name = {"name": f"{stem}-{suffix}"} if job.metadata.get("name") else {"generateName": f"{stem}-{suffix}-"}
    has_sound_labels = isinstance(job.metadata.get("labels"), dict | None)
    labels = {"labels": job.labels | {SWEEP: stem}} if has_sound_labels else {}
    annotations = {"annotations": job.annotations | {SWEEP: json.dumps([values])}}
    return Trial(job.data | {"metadata": job.metadata | name | labels | annotations}, job, values)
