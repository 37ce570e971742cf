"""Make the plan for a job of a legacy kind."""

from typing import Protocol

from trainrender.documents import Document, Object
from trainrender.findings import FindingLog, Refusal
from trainrender.inputs.legacy import roles, runpolicy
from trainrender.inputs.legacy.definition import Definition
from trainrender.inputs.legacy.normalize import normalize_job
from trainrender.inputs.legacy.operator_references import warn_of_operator_references
from trainrender.inputs.name_hash import rendered_name
from trainrender.kube.schema import Schema
from trainrender.kube.validate import validate
from trainrender.options import Options
from trainrender.plan.plan import Plan


class LegacyModule(Protocol):
    """Each legacy kind is a module of this package with these two members."""

    @property
    def DEFINITION(self) -> Definition:
        """Describe the kind's roles, container, port and fields."""

    def apply(self, plan: Plan, spec: Object) -> None:
        """Set the operator's variables, lay the jobs out, and say which of them decide success."""


def plan_legacy(written: Document, module: LegacyModule, schema: Schema, options: Options, log: FindingLog) -> Plan:
    """Validate the job and make its plan. Raises Refusal if its faults leave nothing to plan."""
    definition = module.DEFINITION
    written, repeats = normalize_job(written, definition)
    job, faults = validate(written, schema, options.allow_fields)
    try:
        plan = roles.start_plan(job, rendered_name(job), definition, options, log)
    except Refusal as refusal:
        raise Refusal(*(faults or refusal.findings)) from None  # a misspelt role is also a missing one
    log.add(*repeats, *faults)
    spec = job.data["spec"]
    runpolicy.set_restarts(plan, definition, spec.get("runPolicy", {}))
    module.apply(plan, spec)
    runpolicy.apply(plan, spec.get("runPolicy", {}))
    warn_of_operator_references(plan, definition)
    return plan
