"""This is the flow from documents to documents. It reads none of the user's files, no environment and no clock."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from trainrender.documents import Document, Trial
from trainrender.features import check_features
from trainrender.findings import Refusal
from trainrender.findings.log import FindingLog
from trainrender.inputs.annotations import ignored_codes, validate_annotations
from trainrender.inputs.classify import classify
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.kube.accelerators import Accelerators
from trainrender.options import LockRequest, Options
from trainrender.outputs.checks import check_jobset
from trainrender.outputs.gang import form_gang
from trainrender.outputs.inventory import Inventory, RenderedJob
from trainrender.outputs.jobset import finish_jobset
from trainrender.outputs.keys import Keys
from trainrender.outputs.size import OutputBudget, OutputTooLarge
from trainrender.outputs.supporting import SupportingObjects
from trainrender.plan.features import SWEEP
from trainrender.plan.plan import Plan
from trainrender.planning import Planning
from trainrender.templating.templates import Templates

if TYPE_CHECKING:
    from trainrender.lock.lock import Lock
    from trainrender.lock.stored import Store
    from trainrender.outputs.rules import Rules

Tracker = Callable[[Sequence[Document]], Iterable[Document]]

_MOST_FAILED_TRIALS = 100  # of one sweep. The others would only take time to say the same


class RunContext:
    """A RunContext holds what all the jobs of one run share. The caller has loaded it from the user's files."""

    def __init__(self, options: Options, catalog: Catalog, templates: Templates, keys: Keys) -> None:
        self.options = options
        self.catalog = catalog
        self.templates = templates
        self.keys = keys
        self.rules: Rules | None = None
        self.store: Store | None = None  # the earlier outputs, if the lock is on
        self.lock_request = LockRequest()
        self.follow_renames: Callable[[RenderedJob], None] | None = None  # if we have run kustomize ourselves

    def close(self) -> None:
        """End the processes that the templates, rules and keys have started."""
        for owner in (self.templates, self.rules, self.keys):
            if owner:
                owner.close()


class Rendering(NamedTuple):
    """A Rendering is the output of one run."""

    documents: Sequence[Document] = ()  # all that is printed, in order
    jobs: Sequence[RenderedJob] = ()
    consumed: Collection[Document] = ()  # the jobs and runtimes of the input
    updated: Collection[str] = ()  # the patterns of --update that matched a job
    accelerators: Accelerators | None = None  # what the jobs' devices were counted by
    trials: Sequence[Trial] = ()  # all that had their turn, even if they were refused
    unclaimed: Sequence[Document] = ()  # the stored outputs that belong to none of the jobs, if the lock is on

    @property
    def passed_through(self) -> list[Document]:
        """Return the documents that no job made."""
        made = {document for job in self.jobs for document in job.objects}
        return [document for document in self.documents if document not in made]


class Pipeline:
    """A Pipeline renders the documents of one run."""

    def __init__(self, documents: Sequence[Document], context: RunContext) -> None:
        self.accelerators = context.catalog.accelerators
        self._documents = documents
        self._context = context
        self._inventory = Inventory(documents, context.options)
        self._budget = OutputBudget()
        self._comparison_budget = OutputBudget()  # for the jobs that are rendered only to compare them
        self._comparison_log = FindingLog()  # which nobody reads
        self._trials: list[Trial] = []
        self._planning = Planning(context.catalog, context.templates, context.keys, context.options)

    def render_job(self, job: Document, log: FindingLog) -> RenderedJob:
        """Take one job from its source to its objects. Raises Refusal if a step leaves the next nothing to work on."""
        log.add(*validate_annotations(job))
        plan = self._planning.plan(job, log)
        self._budget.spend_on_jobset(plan)
        form_gang(plan)
        finish_jobset(plan)
        check_jobset(plan)
        check_features(plan, job)
        rendered = self._objects(job, plan, self._context.keys)
        self._budget.spend(plan, [made.data for made in rendered.objects[:-1]])
        if self._context.rules:
            self._context.rules.submit(plan, log)
        return rendered

    def render_all(self, log: FindingLog, track: Tracker = iter) -> Rendering:
        """Replace each job among the documents by its objects. The result is of no use if the log has an error."""
        options, catalog = self._context.options, self._context.catalog
        sources = classify(self._documents, catalog, options, log)
        jobs = _expand_sweeps(sources.jobs, log)
        self._planning.expect(jobs)
        lock = self._open_lock(jobs)
        try:
            rendered = self._render_each(track(jobs), (lock or self).render_job, log)
        except OutputTooLarge as refusal:
            log.add(*refusal.findings)
            return Rendering(trials=self._trials)
        catalog.validate_unused(sources.runtimes, log)
        self._inventory.check_clashes(rendered, log)
        consumed = {*sources.jobs, *sources.runtimes}
        documents = self._inventory.arrange(rendered, consumed, options.inputs == "keep")
        rendering = Rendering(documents, rendered, consumed, accelerators=self.accelerators, trials=self._trials)
        if not lock:
            return rendering
        lock.note_held_back(rendered, log)
        documents += lock.still_needed(rendered, documents)
        return rendering._replace(documents=documents, updated=lock.updated, unclaimed=lock.unclaimed)

    def try_job(self, job: Document) -> RenderedJob | None:
        """Render a job only to compare it, with no checks and no key. Return None if it can't be rendered."""
        if self._comparison_budget.is_spent:
            return None
        try:
            with self._context.templates.unreported():
                plan = self._planning.plan(job, self._comparison_log)
                self._comparison_budget.spend(plan, plan.jobset)
                form_gang(plan)
                finish_jobset(plan)
                return self._objects(job, plan, keys=None)
        except Refusal:
            return None

    def ssh_secrets(self, plan: Plan) -> list[Document]:
        """Make the SSH Secret of a job that is not rendered."""
        return self._ssh_secrets(plan, SupportingObjects(plan, self._context.templates), self._context.keys)

    def _render_each(
        self, jobs: Iterable[Document], render_job: Callable[[Document, FindingLog], RenderedJob], log: FindingLog
    ) -> list[RenderedJob]:
        """Render the jobs, and log the faults of those that are refused. Raises OutputTooLarge."""
        rendered, failures = [], Counter[Document]()
        for job in jobs:
            if isinstance(job, Trial) and failures[job.sweep] == _MOST_FAILED_TRIALS:
                continue
            job_log = log.ignoring(ignored_codes(job))
            try:
                rendered.append(render_job(job, job_log))
            except OutputTooLarge:
                raise
            except Refusal as refusal:
                job_log.add(*refusal.findings)
            if isinstance(job, Trial):
                self._trials.append(job)
                failures[job.sweep] += job_log.has_errors
        if self._context.rules:
            self._context.rules.finish()
        return rendered

    def _open_lock(self, jobs: Sequence[Document]) -> "Lock | None":
        if not (store := self._context.store):
            return None

        from trainrender.lock.lock import Lock

        return Lock(jobs, store, self._context.lock_request, self, self._context.options)

    def _objects(self, job: Document, plan: Plan, keys: Keys | None) -> RenderedJob:
        """Make the objects of a finished plan, with the JobSet last."""
        supporting = SupportingObjects(plan, self._context.templates)
        secrets = self._ssh_secrets(plan, supporting, keys) if keys else []
        others = [*supporting.hostfile(), *supporting.pod_group(), *supporting.custom_objects()]
        rendered = RenderedJob(job, plan, [*secrets, *others, Document(plan.jobset)], secrets)
        if self._context.follow_renames:
            self._context.follow_renames(rendered)
        return rendered

    def _ssh_secrets(self, plan: Plan, supporting: SupportingObjects, keys: Keys) -> list[Document]:
        """Make the job's SSH Secret, unless the input has it."""
        return [] if self._inventory.secret(plan) else supporting.ssh_secret(keys.pair(plan))


def _expand_sweeps(jobs: Sequence[Document], log: FindingLog) -> Sequence[Document]:
    """Return the jobs, with each sweep replaced by its trials."""
    if not any(SWEEP in job.annotations for job in jobs):
        return jobs

    from trainrender.features.sweep.trials import expand_sweeps

    return expand_sweeps(jobs, log)
