"""Make the plan for a job of a legacy kind."""

from collections.abc import Callable, Sequence

from trainrender.documents import Document, Object
from trainrender.features import Step, run_features
from trainrender.findings import Refusal
from trainrender.findings.log import FindingLog
from trainrender.inputs.legacy import roles, runpolicy
from trainrender.inputs.legacy.definition import Definition
from trainrender.inputs.legacy.normalize import normalize_job
from trainrender.inputs.legacy.operator_references import resolve_operator_references
from trainrender.inputs.name_hash import rendered_name
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.kube.normalize import normalize_leniently
from trainrender.kube.validate import validate
from trainrender.options import Options
from trainrender.plan.plan import PatchedResources, Plan


class LegacyPlanner:
    """A LegacyPlanner plans one legacy kind, with the steps that they all share around the kind's own.

    That step, `apply`, takes the plan and the job's spec. It sets the operator's variables, lays the jobs out, and says
    which of them decide success. A kind may add `finish`, for what depends on the input's other objects, and `recover`,
    if `apply` records more on the plan than the definition says.
    """

    def __init__(
        self,
        definition: Definition,
        apply: Callable[[Plan, Object], None],
        finish: Callable[[Plan, Catalog], None] | None = None,
        recover: Callable[[Plan, Sequence[Document]], None] | None = None,
    ) -> None:
        self.schema = definition.schema()
        self._definition = definition
        self._apply = apply
        self._finish = finish
        self._recover = recover

    def plan(
        self, written: Document, catalog: Catalog, options: Options, log: FindingLog, patched: PatchedResources
    ) -> Plan:
        """Validate the job and make its plan. Raises Refusal if its faults leave nothing to plan."""
        definition = self._definition
        respelt, repeats = normalize_job(written, definition)
        job, faults = validate(respelt, self.schema, options.allow_fields)
        try:
            plan = roles.start_plan(job, rendered_name(job), definition, options, log)
        except Refusal as refusal:
            raise Refusal(*(faults or refusal.findings)) from None  # a misspelt role is also a missing one
        log.add(*repeats, *faults)
        plan.written = written
        plan.count_devices_by(catalog.accelerators, patched)
        run_features(plan, Step.PATCH)
        run_features(plan, Step.PREPARE)
        spec = job.data["spec"]
        runpolicy.set_restarts(plan, definition, spec.get("runPolicy", {}))
        self._apply(plan, spec)
        run_features(plan, Step.VERIFY)
        runpolicy.apply(plan, spec.get("runPolicy", {}))
        if self._finish:
            self._finish(plan, catalog)
        resolve_operator_references(plan, definition, catalog)
        return plan

    def canonical(self, written: Document, jobset: Object | None) -> Document | None:
        """Return the job normalized, or None if it is faulty."""
        data = normalize_leniently(normalize_job(written, self._definition)[0].data, self.schema)
        return written.revised(data) if data else None

    def recover(self, plan: Plan, objects: Sequence[Document]) -> None:
        """Fill in the plan of a finished JobSet of this kind."""
        roles.recover(plan, self._definition)
        if self._recover:
            self._recover(plan, objects)
