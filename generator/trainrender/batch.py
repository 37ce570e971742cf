"""Take a run's jobs through its steps, and keep what each step has against them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from trainrender.annotations import annotation_faults, ignored
from trainrender.documents import Document
from trainrender.findings import Finding, Refusal, settle
from trainrender.plan import Plan

T = TypeVar("T")


class Batch:
    """Each step is done for all jobs before the next. Job by job defeats the CPU's caches, and is slower."""

    def __init__(self, jobs: Sequence[Document]) -> None:
        self._jobs = jobs
        self._refusals: dict[Document, Sequence[Finding]] = {}

    def each(self, step: Callable[[Document], T]) -> dict[Document, T]:
        """A job whose step raises Refusal has no result, and takes no further step."""
        results = {}
        for job in self._jobs:
            if job not in self._refusals:
                try:
                    results[job] = step(job)
                except Refusal as refusal:
                    self._refusals[job] = refusal.findings
        return results

    def findings(self, plans: Mapping[Document, Plan]) -> Iterator[Finding]:
        """Job by job, less those that the job says to ignore."""
        for job in self._jobs:
            planned = plans[job].findings if job in plans else []
            if found := [*annotation_faults(job), *planned, *self._refusals.get(job, ())]:
                yield from settle(found, ignored(job))
