"""The flow, from documents to documents. It reads none of the user's files, no environment and no clock."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from trainrender.batch import Batch
from trainrender.documents import Document
from trainrender.findings import Finding, has_errors, settle
from trainrender.intake import take_in
from trainrender.inventory import Inventory, Rendered
from trainrender.objects.companions import Companions
from trainrender.objects.customise import customise
from trainrender.objects.jobset import finish
from trainrender.objects.keys import KeyPair, Keys
from trainrender.objects.review import review
from trainrender.options import Options
from trainrender.plan import Plan
from trainrender.policies import gang
from trainrender.templating.templates import Templates
from trainrender.trainjob.catalog import Catalog
from trainrender.trainjob.planning import plan_trainjob


class Supplies(NamedTuple):
    """What a host has loaded for the run."""

    runtimes: Sequence[Document]
    templates: Templates
    keys: Keys


class Rendering(NamedTuple):
    """With any error, there are only findings."""

    findings: list[Finding]
    documents: Sequence[Document] = ()
    jobs: Sequence[Rendered] = ()
    consumed: Collection[Document] = ()  # the jobs and runtimes of the input

    @property
    def passed_through(self) -> list[Document]:
        """The documents that no job made."""
        made = {document for job in self.jobs for document in job.objects}
        return [document for document in self.documents if document not in made]


def run(documents: Sequence[Document], options: Options, supplies: Supplies) -> Rendering:
    catalog, inventory = Catalog(documents, supplies.runtimes, options), Inventory(documents, options)
    intake = take_in(documents, catalog)
    batch, templates = Batch(intake.jobs), supplies.templates

    plans = batch.each(lambda job: _plan(job, catalog, options))
    batch.each(lambda job: _complete(plans[job], templates))
    keys = batch.each(lambda job: None if inventory.secret(plans[job]) else supplies.keys.pair(plans[job]))
    rendered = list(batch.each(lambda job: _render(job, plans[job], keys[job], templates)).values())

    findings = [*intake.findings, *batch.findings(plans), *catalog.check_unused(intake.runtimes)]
    findings = settle(findings + inventory.clashes(rendered), options.ignore, options.strict)
    if has_errors(findings):
        return Rendering(findings)
    consumed = {*intake.jobs, *intake.runtimes}
    return Rendering(findings, inventory.arrange(rendered, consumed, options.inputs == "keep"), rendered, consumed)


def _plan(job: Document, catalog: Catalog, options: Options) -> Plan:
    if job.kind == "TrainJob":
        return plan_trainjob(job, catalog, options)

    from trainrender.legacy.planning import plan_legacy

    return plan_legacy(job, options)


def _complete(plan: Plan, templates: Templates) -> None:
    customise(plan, templates)
    if plan.gang:
        plan.pod_group = gang.form(plan, plan.gang)
    finish(plan)
    review(plan)


def _render(job: Document, plan: Plan, key: KeyPair | None, templates: Templates) -> Rendered:
    companions = Companions(plan, templates)
    secrets = companions.ssh_secret(key)
    others = [*companions.hostfile(), *companions.pod_group(), *companions.users_own()]
    return Rendered(job, plan, [*secrets, *others, Document(plan.jobset)], key_holders=secrets)
