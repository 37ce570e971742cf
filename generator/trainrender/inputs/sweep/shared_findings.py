"""Report a fault that several trials of a sweep share only once."""

import re
from collections import Counter
from collections.abc import Sequence

from trainrender.documents import Document, Trial
from trainrender.findings import Finding
from trainrender.findings.log import FindingLog
from trainrender.inputs.name_hash import HASH


def merge_shared(trials: Sequence[Trial], log: FindingLog) -> None:
    """Replace the findings that differ only in the trial's name by one about the sweep."""
    sweeps = {(trial.file, str(trial)): trial.sweep for trial in trials}
    alike: dict[tuple[Document, Finding], list[Finding]] = {}
    for found in dict.fromkeys(log.all):
        if sweep := sweeps.get((found.file, found.object)):
            alike.setdefault((sweep, _without_name(found, sweep)), []).append(found)
    sizes = Counter(trial.sweep for trial in trials)
    merged: dict[Finding, Finding] = {}
    for (sweep, _), (first, *others) in alike.items():
        if others:
            extent = "" if len(others) + 1 >= sizes[sweep] else f" (in the trial {first.name} and {len(others):,} more)"
            merged |= dict.fromkeys((first, *others), first._replace(name=sweep.name, message=first.message + extent))
    log.replace(merged)


def _without_name(found: Finding, sweep: Document) -> Finding:
    any_trial = re.compile(rf"{re.escape(sweep.name.removesuffix('-'))}(-{HASH})+\b")
    return found._replace(name="", message=any_trial.sub("", found.message), fix=any_trial.sub("", found.fix))
