"""Find what makes a change fail `--fail-on`."""

from collections.abc import Collection, Iterator

from trainrender.findings.wording import describe
from trainrender.inputs.kinds import KINDS
from trainrender.reports.diff.comparison import REFUSED, REMOVED, Comparison

_COSTLY_TO_REMOVE = ("PersistentVolumeClaim", *KINDS)


def find_failures(comparison: Comparison, fail_on: Collection[str]) -> dict[str, list[str]]:
    """Name the jobs and objects that have one of these verdicts, by verdict."""
    failures: dict[str, list[str]] = {}
    for verdict, name in _counted(comparison):
        if verdict in fail_on:
            failures.setdefault(verdict, []).append(name)
    return failures


def _counted(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """Yield each verdict that can fail a change, and the name of what has it.

    Of the other objects, only a refused edit counts, and a removal that loses data or stops a job.
    """
    for job in comparison.jobs:
        if not job.is_rerun:
            yield job.verdict, describe(job.kind, job.jobset.namespace, job.jobset.name)
        for difference in job.differences:
            if not (difference.path or difference.new) and difference.object.kind in _COSTLY_TO_REMOVE:
                yield REMOVED, str(difference.object)
    for each in comparison.objects:
        if each.verdict == REFUSED or (each.verdict == REMOVED and each.object.kind in _COSTLY_TO_REMOVE):
            yield each.verdict, str(each.object)
