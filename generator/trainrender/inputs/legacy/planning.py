"""Make the plan for a job of a legacy kind."""

from collections.abc import Callable

from trainrender.documents import Document, Object, as_written
from trainrender.findings import Refusal
from trainrender.findings.log import FindingLog
from trainrender.inputs.legacy import accelerators, roles, runpolicy
from trainrender.inputs.legacy.definition import Definition
from trainrender.inputs.legacy.normalize import normalize_job
from trainrender.inputs.legacy.operator_references import resolve_operator_references
from trainrender.inputs.name_hash import rendered_name
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.kube.normalize import normalize_leniently
from trainrender.kube.validate import validate
from trainrender.options import Options
from trainrender.plan.features import TPU
from trainrender.plan.plan import PatchedResources, Plan


class LegacyPlanner:
    """A LegacyPlanner plans one legacy kind, with the steps that they all share around the kind's own.

    That step, `apply`, takes the plan and the job's spec. It sets the operator's variables, lays the jobs out, and says
    which of them decide success. A kind may add `finish`, for what depends on the input's other objects.
    """

    def __init__(
        self,
        definition: Definition,
        apply: Callable[[Plan, Object], None],
        finish: Callable[[Plan, Catalog], None] | None = None,
    ) -> None:
        self.schema = definition.schema()
        self._definition = definition
        self._apply = apply
        self._finish = finish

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
        plan.written_name = as_written(written).name
        plan.count_devices_by(catalog.accelerators, patched)
        if tpu := plan.feature(TPU):
            fix = "write a TrainJob on the runtime jax-tpu, or set the node selectors and google.com/tpu yourself"
            plan.add_job_finding("not-supported", tpu.path, f"is for TrainJobs, and not for a {job.kind}", fix)
        spec = job.data["spec"]
        runpolicy.set_restarts(plan, definition, spec.get("runPolicy", {}))
        self._apply(plan, spec)
        if plan.framework == "torch":
            accelerators.count_processes(plan)
        runpolicy.apply(plan, spec.get("runPolicy", {}))
        if self._finish:
            self._finish(plan, catalog)
        resolve_operator_references(plan, definition, catalog)
        return plan

    def canonical(self, written: Document, jobset: Object | None) -> Document | None:
        """Return the job normalized, or None if it is faulty."""
        data = normalize_leniently(normalize_job(written, self._definition)[0].data, self.schema)
        return written.revised(data) if data else None
