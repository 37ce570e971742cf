"""Make each job's plan, as its kind, framework and features want it, and apply the user's templates to it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from trainrender.documents import Document
from trainrender.features import apply_features
from trainrender.findings import Refusal
from trainrender.findings.log import FindingLog
from trainrender.inputs.kinds import KINDS
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.options import Options
from trainrender.outputs.keys import Keys
from trainrender.plan.plan import PatchedResources, Plan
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


class Planning:
    """Planning makes the plans of one run's jobs.

    It starts some jobs ahead of their turn if a second process can make their patches or keys meanwhile.
    """

    def __init__(self, catalog: Catalog, templates: Templates, keys: Keys, options: Options) -> None:
        self._jobs: Sequence[Document] = ()
        self._positions: dict[Document, int] = {}
        self._catalog = catalog
        self._templates = templates
        self._keys = keys
        self._options = options
        self._started: dict[Document, _Started] = {}

    def expect(self, jobs: Sequence[Document]) -> None:
        """Learn the order in which the jobs will come."""
        self._jobs, self._positions = jobs, {job: position for position, job in enumerate(jobs)}

    def plan(self, job: Document, log: FindingLog) -> Plan:
        """Return the job's plan. Raises Refusal."""
        start = log.mark()
        if self._templates.patches or self._keys.works_ahead:
            plan, question = self._take(job, log)
        else:
            plan, question = self._untemplated(job, log, {}), None
        if not (question or plan.has_templated_runtime):
            return plan

        from trainrender.outputs.recount import apply_templates_and_recount

        def replan(patched: PatchedResources) -> Plan:
            log.rewind(start)  # only the last plan's findings count
            return self._untemplated(job, log, patched)

        return apply_templates_and_recount(plan, self._templates, question, replan)

    def _untemplated(self, job: Document, log: FindingLog, patched: PatchedResources) -> Plan:
        plan = KINDS[job.kind].planner.plan(job, self._catalog, self._options, log, patched)
        apply_features(plan, job)
        if self._options.allow_fields:
            from trainrender.inputs.allowed_fields import warn_of_dropped_fields

            warn_of_dropped_fields(plan, self._templates)
        return plan

    def _take(self, job: Document, log: FindingLog) -> tuple[Plan, "Question | None"]:
        """Start this job and the next ones, as far as they aren't yet, and hand this one over. Raises Refusal."""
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
        from trainrender.outputs.user_templates import ask_for_patches

        started = _Started()
        try:
            plan = self._untemplated(job, started.log, {})
            self._keys.expect(plan)
            started.plan, started.question = plan, ask_for_patches(plan, self._templates)
        except Refusal as refusal:
            started.log.add(*refusal.findings)
        return started
