"""Plan some jobs ahead of their turn, so that a second process can make their patches or keys meanwhile.

This changes when the work is done, and nothing about its result.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from trainrender.documents import Document
from trainrender.findings import Refusal
from trainrender.findings.log import FindingLog
from trainrender.keys import Keys
from trainrender.plan.plan import Plan
from trainrender.templating.templates import Templates

if TYPE_CHECKING:
    from trainrender.templating.remote import Question

_AHEAD = 32  # jobs: two of the sandbox's batches


class _Started:
    """A _Started is a plan that still lacks the user's templates."""

    def __init__(self) -> None:
        self.log = FindingLog()  # its own, so that findings reach the run's log only when the job's turn comes
        self.plan: Plan | None = None  # which it stays if the job is refused
        self.question: Question | None = None  # for its patches


class Lookahead:
    """A Lookahead calls `plan_job` for each of a run's jobs, early where that pays."""

    def __init__(self, plan_job: Callable[[Document, FindingLog], Plan], templates: Templates, keys: Keys) -> None:
        self._plan_job = plan_job
        self._templates = templates
        self._keys = keys
        self._jobs: Sequence[Document] = ()
        self._positions: dict[Document, int] = {}
        self._started: dict[Document, _Started] = {}

    def expect(self, jobs: Sequence[Document]) -> None:
        """Learn the order in which the jobs will come."""
        self._jobs, self._positions = jobs, {job: position for position, job in enumerate(jobs)}

    def take(self, job: Document, log: FindingLog) -> tuple[Plan, "Question | None"]:
        """Return the job's plan and the question for its patches, and start the next jobs. Raises Refusal."""
        if not (self._templates.patches or self._keys.works_ahead):
            return self._plan_job(job, log), None
        position = self._positions[job]
        coming = self._jobs[position : position + _AHEAD]
        self._started = {each: self._started.get(each) or self._start(each) for each in coming}
        started = self._started.pop(job)
        log.take_over(started.log)
        if not started.plan:
            raise Refusal  # whose findings are in the log by now
        started.plan.log = log
        return started.plan, started.question

    def _start(self, job: Document) -> _Started:
        from trainrender.house.patches import ask_for_patches

        started = _Started()
        try:
            plan = self._plan_job(job, started.log)
            self._keys.expect(plan)
            started.plan, started.question = plan, ask_for_patches(plan, self._templates)
        except Refusal as refusal:
            started.log.add(*refusal.findings)
        return started
