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


def render_job(
    job: Document, context: RunContext, inventory: Inventory, budget: OutputBudget, log: FindingLog
) -> RenderedJob:
    """Take one job from its source to its objects. Raises Refusal if a step leaves the next nothing to work on."""
    log.add(*validate_annotations(job))
    plan = KINDS[job.kind].planner.plan(job, context.catalog, context.options, log)
    if context.options.allow_fields:
        from trainrender.inputs.allowed_fields import warn_of_dropped_fields

        warn_of_dropped_fields(plan, context.templates)
    if plan.has_templated_runtime or context.templates.patches:
        from trainrender.outputs.user_templates import apply_user_templates

        apply_user_templates(plan, context.templates)
    budget.spend_on_jobset(plan)
    form_gang(plan)
    finish_jobset(plan)
    check_jobset(plan)

    supporting = SupportingObjects(plan, context.templates)
    secrets = [] if inventory.secret(plan) else supporting.ssh_secret(context.keys.pair(plan))
    others = [*supporting.hostfile(), *supporting.pod_group(), *supporting.custom_objects()]
    budget.spend(plan, [made.data for made in (*secrets, *others)])
    return RenderedJob(job, plan, [*secrets, *others, Document(plan.jobset)], secrets)


def render_all(documents: Sequence[Document], context: RunContext, log: FindingLog) -> Rendering:
    """Replace each job among the documents by its objects. The result is of no use if the log has an error."""
    inventory, budget = Inventory(documents, context.options), OutputBudget()
    sources = classify(documents, context.catalog, log)
    rendered = []
    for job in sources.jobs:
        job_log = log.ignoring(ignored_codes(job))
        try:
            rendered.append(render_job(job, context, inventory, budget, job_log))
        except OutputTooLarge as refusal:
            log.add(*refusal.findings)
            return Rendering()
        except Refusal as refusal:
            job_log.add(*refusal.findings)
    context.catalog.validate_unused(sources.runtimes, log)
    inventory.check_clashes(rendered, log)
    consumed = {*sources.jobs, *sources.runtimes}
    return Rendering(inventory.arrange(rendered, consumed, context.options.inputs == "keep"), rendered, consumed)
