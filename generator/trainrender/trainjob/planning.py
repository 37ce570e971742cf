"""From a TrainJob to its plan, in Trainer's order."""

from trainrender.annotations import TEMPLATE, is_on, rendered_name
from trainrender.documents import Document, clone
from trainrender.findings import Refusal
from trainrender.kube.check import check
from trainrender.kube.provenance import Overlay
from trainrender.options import GANG_SCHEDULERS, Options
from trainrender.plan import Gang, Plan
from trainrender.policies import POLICIES, policy, trainer
from trainrender.policies.deadline import set_deadline
from trainrender.trainjob.catalog import Catalog
from trainrender.trainjob.initializers import apply_initializers
from trainrender.trainjob.patches import apply_patches
from trainrender.trainjob.runtime import JOBSET_SPEC, Runtime
from trainrender.trainjob.schemas import MULTIKUEUE, TRAINJOB
from trainrender.trainjob.upgrade import upgrade_job


def plan_trainjob(written: Document, catalog: Catalog, options: Options) -> Plan:
    """Raises Refusal if there is no plan to speak of. Otherwise the plan holds the findings."""
    job, findings = check(written, TRAINJOB, options.allow_fields, overlay=True)
    if any(found.path.startswith("spec.runtimeRef") for found in findings):
        raise Refusal(*findings)  # which runtime was meant is anyone's guess
    try:
        runtime = catalog.find(job)
    except Refusal as refusal:
        raise Refusal(*findings, *refusal.findings) from None
    findings += runtime.findings
    if not runtime.usable:
        raise Refusal(*findings)

    job, older_fields = upgrade_job(job, runtime.document.data, options.allow_fields)
    plan = _start(job, rendered_name(job, runtime.spec), runtime, options)
    plan.findings += findings + older_fields
    spec = job.data["spec"]
    apply_patches(plan, spec.get("runtimePatches", []))
    if options.allow_fields:
        plan.recheck()
    apply_initializers(plan, spec.get("initializer", {}))
    _apply_policy(plan, runtime)
    if "activeDeadlineSeconds" in spec:
        set_deadline(plan, spec["activeDeadlineSeconds"])
    if spec.get("managedBy") == MULTIKUEUE:
        fix = "the JobSet runs in the cluster that it is applied to, unless Kueue's webhook hands it on"
        plan.report("multikueue", ("spec", "managedBy"), "is not carried over", fix)
    return plan


def _start(job: Document, name: str, runtime: Runtime, options: Options) -> Plan:
    plan = Plan(job, name, clone(runtime.spec["template"]["spec"]), options)
    plan.runtime = runtime.document
    plan.overlays.append(Overlay(runtime.document, JOBSET_SPEC, ("spec",)))
    plan.lay_metadata(runtime.document, ("spec", "template", "metadata"))
    plan.spec.pop("suspend", None)
    if job.data["spec"].get("suspend"):
        plan.spec["suspend"] = True
        plan.overlays.append(Overlay(job, ("spec", "suspend"), ("spec", "suspend")))
    for scheduler, settings in runtime.spec.get("podGroupPolicy", {}).items():
        if scheduler in GANG_SCHEDULERS:
            plan.gang = Gang(scheduler, settings)
    return plan


def _apply_policy(plan: Plan, runtime: Runtime) -> None:
    framework, ml_policy = runtime.framework, runtime.spec.get("mlPolicy")
    settings = ml_policy[framework] if ml_policy and framework else {}
    request = trainer.Request(plan.source.data["spec"].get("trainer", {}), runtime.document, ml_policy, settings)
    if framework and framework in POLICIES:
        plan.framework = framework
        trainer.reserve(plan, request, policy(framework).RESERVED)
        policy(framework).apply(plan, request)
        return
    trainer.assign(plan, request)
    if framework:
        message = f"the {framework} policy is not supported: its key is derived from a live TrainJob"
        fix = "leave its jobs to Trainer, with the annotation trainrender/skip"
        plan.findings.append(runtime.document.finding("not-supported", ("spec", "mlPolicy", framework), message, fix))
    elif not is_on(runtime.document, TEMPLATE):  # which may read procs_per_node
        trainer.warn_unused_processes(plan, request)
