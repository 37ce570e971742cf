"""Make the plan for a TrainJob, in the order of Trainer's own steps."""

from collections.abc import Sequence

from trainrender.documents import Document, Object, clone, dig
from trainrender.features import Step, run_features
from trainrender.findings import Refusal, has_errors
from trainrender.findings.log import FindingLog
from trainrender.frameworks import FRAMEWORKS, load_framework
from trainrender.frameworks.steps import trainer
from trainrender.gangs import SCHEDULERS
from trainrender.inputs.annotations import TEMPLATE, ignored_codes, is_on
from trainrender.inputs.name_hash import rendered_name
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.inputs.trainjob.initializers import apply_initializers
from trainrender.inputs.trainjob.patches import apply_patches
from trainrender.inputs.trainjob.runtime import JOBSET_SPEC, Runtime
from trainrender.inputs.trainjob.schemas import TRAINJOB
from trainrender.inputs.trainjob.upgrade import upgrade_job
from trainrender.kube.kueue import MULTIKUEUE
from trainrender.kube.normalize import normalize_leniently
from trainrender.kube.validate import validate
from trainrender.options import Options
from trainrender.plan.deadline import set_deadline
from trainrender.plan.plan import Gang, PatchedResources, Plan
from trainrender.plan.replicated_job import TRAINER
from trainrender.plan.tracing import Overlay


class TrainJobPlanner:
    """The TrainJobPlanner lays a TrainJob over its runtime."""

    schema = TRAINJOB

    def plan(
        self, written: Document, catalog: Catalog, options: Options, log: FindingLog, patched: PatchedResources
    ) -> Plan:
        """Validate the job and make its plan. Raises Refusal if its faults leave nothing to plan."""
        job, faults = validate(written, TRAINJOB, options.allow_fields, overlay=True)
        log.add(*faults)
        if any(found.path.startswith("spec.runtimeRef") for found in faults):
            raise Refusal  # which runtime was meant is anyone's guess
        runtime = catalog.find(job)
        runtime.for_job(job).add_findings_to(log)
        if not runtime.usable:
            raise Refusal

        job, warnings = upgrade_job(job, runtime.document.data, options.allow_fields)
        log.add(*warnings)
        plan = _start_plan(job, runtime, options, log)
        plan.written = written
        plan.count_devices_by(catalog.accelerators, patched)
        plan.one_process_per_cpu = dig(written.data, "spec", "trainer", "numProcPerNode") == "cpu"  # before its upgrade
        spec = job.data["spec"]
        run_features(plan, Step.DEFAULT)
        apply_patches(plan, spec.get("runtimePatches", []))
        run_features(plan, Step.PATCH)
        if options.allow_fields:
            plan.revalidate()
        apply_initializers(plan, spec.get("initializer", {}))
        run_features(plan, Step.PREPARE)
        _apply_policy(plan)
        _run_each_node_once(plan, runtime)
        run_features(plan, Step.VERIFY)
        if "activeDeadlineSeconds" in spec:
            set_deadline(plan, ("spec", "activeDeadlineSeconds"))
        if spec.get("managedBy") == MULTIKUEUE:
            fix = "the JobSet runs in the cluster that it is applied to, unless Kueue's webhook hands it on"
            plan.add_job_finding("multikueue", ("spec", "managedBy"), "is not carried over", fix)
        return plan

    def canonical(self, written: Document, jobset: Object | None) -> Document | None:
        """Return the job normalized and upgraded, or None if it is faulty."""
        if not (data := normalize_leniently(written.data, TRAINJOB, overlay=True)):
            return None
        runtime = {"spec": {"template": jobset}} if jobset else {}
        job, findings = upgrade_job(written.revised(data), runtime, ())
        return None if has_errors(findings) else job

    def recover(self, plan: Plan, objects: Sequence[Document]) -> None:
        """Let the framework that has made these objects fill the plan in."""
        own = {entry["name"] for entry in trainer.request_of(plan).trainer.get("env", ())}
        for name in sorted(FRAMEWORKS, key=lambda name: not load_framework(name).RESERVED):
            # A job can't set what its framework reserves. One that reserves nothing is easily mimicked, so it is last.
            if own.isdisjoint(load_framework(name).RESERVED) and load_framework(name).recover(plan, objects):
                plan.framework = name
                break
        else:
            jobs = trainer.candidates(plan)
            is_ours = plan.source.kind == "TrainJob" and plan.with_role(TRAINER)  # then only the first holds the nodes
            trainer.recover(plan, jobs[:1] if is_ours else sorted(jobs, key=lambda job: -job.pods))


PLANNER = TrainJobPlanner()


def _start_plan(job: Document, runtime: Runtime, options: Options, log: FindingLog) -> Plan:
    plan = Plan(job, rendered_name(job, runtime.document), clone(runtime.spec["template"]["spec"]), options, log)
    plan.runtime, plan.has_templated_runtime = runtime.document, is_on(runtime.document, TEMPLATE)
    plan.runtime_ignores, plan.ml_policy = ignored_codes(runtime.document), runtime.framework
    plan.overlays.append(Overlay(runtime.document, JOBSET_SPEC, ("spec",)))
    plan.merge_metadata(runtime.document, ("spec", "template", "metadata"))
    plan.spec.pop("suspend", None)
    if job.data["spec"].get("suspend"):
        plan.spec["suspend"] = True
        plan.overlays.append(Overlay(job, ("spec", "suspend"), ("spec", "suspend")))
    for scheduler, settings in runtime.spec.get("podGroupPolicy", {}).items():
        if scheduler in SCHEDULERS:
            plan.gang = Gang(scheduler, settings)
    return plan


def _apply_policy(plan: Plan) -> None:
    framework, request = plan.ml_policy, trainer.request_of(plan)
    if framework and framework in FRAMEWORKS:
        plan.framework = framework
        trainer.refuse_reserved_env(plan, request, load_framework(framework).RESERVED)
        load_framework(framework).apply(plan, request)
        return
    trainer.assign(plan, request)
    if framework:
        message = f"the {framework} policy is not supported, as it is not built yet"
        fix = "leave its jobs to Trainer, with the annotation trainrender/skip"
        plan.add_runtime_finding("not-supported", ("spec", "mlPolicy", framework), message, fix)
    elif not plan.has_templated_runtime:  # which may read procs_per_node
        trainer.warn_unused_processes(plan, request)


def _run_each_node_once(plan: Plan, runtime: Runtime) -> None:
    """Give a framework's nodes one completion each, as they must all run together. Warn if that loses shards."""
    for job in plan.nodes if plan.ml_policy else ():
        if "completions" in job.spec:
            job.count = job.parallelism
    for index, written in enumerate(runtime.spec["template"]["spec"]["replicatedJobs"]):
        counts = written["template"]["spec"]
        if (shards := counts.get("completions", 0)) > counts.get("parallelism", shards):
            kept = [job.spec["completions"] for job in plan.nodes if job.origin == written["name"]]
            if kept and shards > sum(kept):
                path = (*JOBSET_SPEC, "replicatedJobs", index, "template", "spec", "completions")
                message = f"has no effect, as each node runs once: of the {shards} indexes, the later ones never run"
                plan.add_runtime_finding("field-unused", path, message, "remove it, or move the shards to another job")
