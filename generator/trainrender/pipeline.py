"""This is the flow from documents to documents. It reads none of the user's files, no environment and no clock."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from trainrender.checks import Moment, run_checks
from trainrender.documents import Document, Trial
from trainrender.features import Step, run_features
from trainrender.findings import Refusal
from trainrender.findings.log import FindingLog
from trainrender.gangs import form_gang
from trainrender.inputs.annotations import ignored_codes, validate_annotations
from trainrender.inputs.classify import classify
from trainrender.inputs.kinds import KINDS
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.keys import Keys
from trainrender.kube.accelerators import Accelerators
from trainrender.lookahead import Lookahead
from trainrender.options import LockRequest, Options
from trainrender.outputs.files import own_files, shared_files
from trainrender.outputs.inventory import Inventory, RenderedJob
from trainrender.outputs.jobset import finish_jobset
from trainrender.outputs.size import OutputBudget, OutputTooLarge
from trainrender.outputs.supporting import SupportingObjects
from trainrender.plan.features import SWEEP
from trainrender.plan.plan import PatchedResources, Plan
from trainrender.templating.templates import Templates

if TYPE_CHECKING:
    from trainrender.house.rules import Rules
    from trainrender.lock.lock import Lock
    from trainrender.lock.stored import Store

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
        self.check_folder = ""  # if only the checks of this folder are wanted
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
    shared: Collection[Document] = ()  # the outputs that are a sweep's, and no one trial's

    @property
    def passed_through(self) -> list[Document]:
        """Return the documents that no one job made."""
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
        self._comparison_log = FindingLog()  # whose errors fail nothing
        self._trials: list[Trial] = []
        self._lookahead = Lookahead(self._plan_job, context.templates, context.keys)

    def render_job(self, job: Document, log: FindingLog, is_judged: bool = True) -> RenderedJob:
        """Take one job from its source to its objects. Raises Refusal if a step leaves the next nothing to work on.

        A job that is rendered only to compare it is not judged, so it gets no checks, no key and no rules.
        """
        budget = self._budget if is_judged else self._comparison_budget
        log.add(*validate_annotations(job))
        plan = self._patched_plan(job, log)
        budget.spend_on_jobset(plan)
        if is_judged:
            run_checks(plan, Moment.PATCHED, self._context.check_folder)
        form_gang(plan)
        finish_jobset(plan)
        secrets = []
        if is_judged:
            run_features(plan, Step.CHECK)
            run_checks(plan, Moment.FINISHED, self._context.check_folder)
        if is_judged and plan.hostfile:
            secrets = self.ssh_secrets(plan)
            run_checks(plan, Moment.KEYED, self._context.check_folder)
        supporting = SupportingObjects(plan, self._context.templates)
        others = [*own_files(plan), *supporting.hostfile(), *supporting.pod_groups(), *supporting.custom_objects()]
        rendered = RenderedJob(job, plan, [*secrets, *others, Document(plan.jobset)], secrets)
        if self._context.follow_renames:
            self._context.follow_renames(rendered)
        if is_judged and (secrets or others):
            budget.spend(plan, [made.data for made in (*secrets, *others)])
        if is_judged and self._context.rules:
            self._context.rules.submit(plan, log)
        return rendered

    def _plan_job(self, job: Document, log: FindingLog, patched: PatchedResources | None = None) -> Plan:
        """Plan the job as its kind, runtime, framework and features want it. Raises Refusal."""
        catalog, options, templates = self._context.catalog, self._context.options, self._context.templates
        plan = KINDS[job.kind].planner.plan(job, catalog, options, log, patched or {})
        plan.replaced_templates, plan.find_input = templates.replaced, catalog.named
        run_features(plan, Step.APPLY)
        if options.allow_fields:
            from trainrender.inputs.allowed_fields import warn_of_dropped_fields

            warn_of_dropped_fields(plan, templates)
        return plan

    def _patched_plan(self, job: Document, log: FindingLog) -> Plan:
        """Plan the job, and apply the team's templates to it. Raises Refusal."""
        start = log.mark()

        def replan(patched: PatchedResources) -> Plan:
            log.rewind(start)  # only the last plan's findings count
            return self._plan_job(job, log, patched)

        plan, question = self._lookahead.take(job, log)
        if question or plan.has_templated_runtime:
            from trainrender.house.recount import apply_templates_and_recount

            plan = apply_templates_and_recount(plan, self._context.templates, question, replan)
            run_features(plan, Step.VERIFY)
        return plan

    def render_all(self, log: FindingLog, track: Tracker = iter) -> Rendering:
        """Replace each job among the documents by its objects. The result is of no use if the log has an error."""
        options, catalog = self._context.options, self._context.catalog
        sources = classify(self._documents, catalog, options, log)
        if sources.retired:
            from trainrender.lock.retirement import check_records

            log.add(*check_records(sources.retired, sources.jobs, options.namespace or ""))
        jobs = sources.jobs
        if any(SWEEP in job.annotations for job in jobs):
            from trainrender.inputs.sweep.trials import expand_sweeps

            jobs = expand_sweeps(jobs, log)
        self._lookahead.expect(jobs)
        lock = self._open_lock(jobs)
        try:
            rendered = self._render_each(track(jobs), (lock or self).render_job, log)
        except OutputTooLarge as refusal:
            log.add(*refusal.findings)
            return Rendering(trials=self._trials)
        catalog.validate_unused(sources.runtimes, log)
        shared = shared_files(rendered)
        self._inventory.check_clashes(rendered, shared, log)
        consumed = dict.fromkeys((*sources.jobs, *sources.runtimes, *sources.retired))
        documents = self._inventory.arrange(rendered, shared, consumed, options.inputs == "keep")
        rendering = Rendering(
            documents, rendered, consumed, accelerators=self.accelerators, trials=self._trials, shared=shared
        )
        if not lock:
            return rendering
        lock.add_notes(rendered, self._comparison_log.all, log)
        documents += lock.still_needed(rendered, documents)
        return rendering._replace(documents=documents, updated=lock.updated)

    def try_job(self, job: Document) -> RenderedJob | None:
        """Render a job only to compare it. Return None if it can't be rendered."""
        if self._comparison_budget.is_spent:
            return None
        try:
            with self._context.templates.unreported():
                return self.render_job(job, self._comparison_log, is_judged=False)
        except Refusal as refusal:
            self._comparison_log.add(*refusal.findings)
            return None

    def ssh_secrets(self, plan: Plan) -> list[Document]:
        """Make the job's SSH Secret, if it needs one that the input lacks."""
        key = None if self.has_ssh_secret(plan) else self._context.keys.pair(plan)
        return SupportingObjects(plan, self._context.templates).ssh_secret(key)

    def has_ssh_secret(self, plan: Plan) -> bool:
        """Tell whether the input holds the job's SSH Secret."""
        return bool(self._inventory.secret(plan))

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
            self._context.rules.finish(job.plan for job in rendered)
        return rendered

    def _open_lock(self, jobs: Sequence[Document]) -> "Lock | None":
        if not (store := self._context.store):
            return None

        from trainrender.lock.lock import Lock

        return Lock(jobs, store, self._context.lock_request, self, self._context.options)
