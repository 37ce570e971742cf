"""Report a fault that several trials of a sweep share only once."""

import re
from collections.abc import Sequence

from trainrender.documents import Document
from trainrender.findings import Finding


def merge_shared(findings: Sequence[Finding], sweep: Document, trials: Sequence[Document]) -> dict[Finding, Finding]:
    """Map each finding that several of these trials have to the one, about the sweep, that takes its place."""
    any_trial = re.compile(rf"{re.escape(sweep.name.removesuffix('-'))}(-[a-z2-7]{{5}})+\b")
    names = {trial.name for trial in trials}
    alike: dict[Finding, list[Finding]] = {}
    for found in dict.fromkeys(each for each in findings if each.name in names):
        message, fix = any_trial.sub("", found.message), any_trial.sub("", found.fix)
        alike.setdefault(found._replace(name="", message=message, fix=fix), []).append(found)
    merged: dict[Finding, Finding] = {}
    for first, *others in (each for each in alike.values() if each[1:]):
        extent = "" if len(others) + 1 >= len(trials) else f" (in the trial {first.name} and {len(others):,} more)"
        merged |= dict.fromkeys((first, *others), first._replace(name=sweep.name, message=first.message + extent))
    return merged
