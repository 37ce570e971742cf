"""The flow, from documents to documents. It reads none of the user's files, no environment and no clock."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from trainrender.annotations import annotation_faults, ignored
from trainrender.documents import Document
from trainrender.findings import Finding, Refusal, has_errors, settle
from trainrender.intake import take_in
from trainrender.inventory import Inventory, Rendered
from trainrender.objects.companions import Companions
from trainrender.objects.customise import customise
from trainrender.objects.jobset import finish
from trainrender.objects.keys import Keys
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


def run(documents: Sequence[Document], options: Options, supplies: Supplies) -> Rendering:
    catalog, inventory = Catalog(documents, supplies.runtimes, options), Inventory(documents, options)
    intake = take_in(documents, catalog)
    findings, jobs = intake.findings, []
    for job in intake.jobs:
        found: list[Finding] = []
        try:
            plan = _plan(job, catalog, options)
            found = plan.findings
            jobs.append(_render(job, plan, inventory, supplies))
        except Refusal as refusal:
            found += refusal.findings
        findings += settle([*annotation_faults(job), *found], ignored(job))
    findings += catalog.check_unused(intake.runtimes)
    findings += inventory.clashes(jobs)
    findings = settle(findings, options.ignore, options.strict)
    if has_errors(findings):
        return Rendering(findings)
    consumed = {*intake.jobs, *intake.runtimes}
    return Rendering(findings, inventory.arrange(jobs, consumed, options.inputs == "keep"), jobs, consumed)


def _plan(job: Document, catalog: Catalog, options: Options) -> Plan:
    if job.kind == "TrainJob":
        return plan_trainjob(job, catalog, options)

    from trainrender.legacy.planning import plan_legacy

    return plan_legacy(job, options)


def _render(job: Document, plan: Plan, inventory: Inventory, supplies: Supplies) -> Rendered:
    customise(plan, supplies.templates)
    pod_group = gang.form(plan, plan.gang) if plan.gang else {}
    finish(plan)
    review(plan)
    key = supplies.keys.pair(plan) if plan.hostfile and not inventory.secret(plan) else None
    companions = Companions(plan, supplies.templates)
    secrets = companions.ssh_secret(key)
    others = [*companions.hostfile(), *companions.pod_group(pod_group), *companions.users_own()]
    return Rendered(job, plan, [*secrets, *others, Document(plan.jobset)], key_holders=secrets)
