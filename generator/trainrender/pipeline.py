"""This is the flow from documents to documents. It reads none of the user's files, no environment and no clock."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from trainrender.documents import Document
from trainrender.findings import FindingLog, Refusal
from trainrender.inputs.annotations import ignored_codes, validate_annotations
from trainrender.inputs.classify import classify
from trainrender.inputs.kinds import KINDS
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.options import Options
from trainrender.outputs.checks import check_jobset
from trainrender.outputs.gang import form_gang
from trainrender.outputs.inventory import Inventory, RenderedJob
from trainrender.outputs.jobset import finish_jobset
from trainrender.outputs.keys import Keys
from trainrender.outputs.size import OutputBudget, OutputTooLarge
from trainrender.outputs.supporting import SupportingObjects
from trainrender.plan.plan import PatchedResources, Plan
from trainrender.templating.templates import Templates


class RunContext(NamedTuple):
    """A RunContext holds what all the jobs of one run share. The caller has loaded it from the user's files."""

    options: Options
    catalog: Catalog
    templates: Templates
    keys: Keys


class Rendering(NamedTuple):
    """A Rendering is the output of one run."""

    documents: Sequence[Document] = ()  # all that is printed, in order
    jobs: Sequence[RenderedJob] = ()
    consumed: Collection[Document] = ()  # the jobs and runtimes of the input

    @property
    def passed_through(self) -> list[Document]:
        """Return the documents that no job made."""
        made = {document for job in self.jobs for document in job.objects}
        return [document for document in self.documents if document not in made]


class Pipeline:
    """A Pipeline renders the documents of one run."""

    def __init__(self, documents: Sequence[Document], context: RunContext) -> None:
        self._documents = documents
        self._context = context
        self._inventory = Inventory(documents, context.options)
        self._budget = OutputBudget()

    def render_job(self, job: Document, log: FindingLog) -> RenderedJob:
        """Take one job from its source to its objects. Raises Refusal if a step leaves the next nothing to work on."""
        log.add(*validate_annotations(job))
        plan = self._plan(job, log)
        self._budget.spend_on_jobset(plan)
        form_gang(plan)
        finish_jobset(plan)
        check_jobset(plan)

        supporting = SupportingObjects(plan, self._context.templates)
        secrets = self._ssh_secrets(plan, supporting)
        others = [*supporting.hostfile(), *supporting.pod_group(), *supporting.custom_objects()]
        self._budget.spend(plan, [made.data for made in (*secrets, *others)])
        return RenderedJob(job, plan, [*secrets, *others, Document(plan.jobset)], secrets)

    def render_all(self, log: FindingLog) -> Rendering:
        """Replace each job among the documents by its objects. The result is of no use if the log has an error."""
        options, catalog = self._context.options, self._context.catalog
        sources = classify(self._documents, catalog, log)
        rendered = []
        for job in sources.jobs:
            job_log = log.ignoring(ignored_codes(job))
            try:
                rendered.append(self.render_job(job, job_log))
            except OutputTooLarge as refusal:
                log.add(*refusal.findings)
                return Rendering()
            except Refusal as refusal:
                job_log.add(*refusal.findings)
        catalog.validate_unused(sources.runtimes, log)
        self._inventory.check_clashes(rendered, log)
        consumed = {*sources.jobs, *sources.runtimes}
        return Rendering(self._inventory.arrange(rendered, consumed, options.inputs == "keep"), rendered, consumed)

    def _plan(self, job: Document, log: FindingLog) -> Plan:
        """Make the plan as the job's kind and framework want it, and apply the user's templates to it."""
        options, templates, start = self._context.options, self._context.templates, log.mark()

        def make_plan(patched: PatchedResources) -> Plan:
            log.rewind(start)  # only the last plan's findings count
            plan = KINDS[job.kind].planner.plan(job, self._context.catalog, options, log, patched)
            if options.allow_fields:
                from trainrender.inputs.allowed_fields import warn_of_dropped_fields

                warn_of_dropped_fields(plan, templates)
            return plan

        plan = make_plan({})
        if not (plan.has_templated_runtime or templates.patches):
            return plan

        from trainrender.outputs.recount import apply_templates_and_recount

        return apply_templates_and_recount(plan, templates, make_plan)

    def _ssh_secrets(self, plan: Plan, supporting: SupportingObjects) -> list[Document]:
        """Make the job's SSH Secret, unless the input has it."""
        return [] if self._inventory.secret(plan) else supporting.ssh_secret(self._context.keys.pair(plan))
