"""Map a legacy job's restartPolicy and runPolicy onto its JobSet."""

from trainrender.documents import Object
from trainrender.frameworks.steps.elastic import ignore_evictions
from trainrender.gangs import SCHEDULERS
from trainrender.inputs.legacy import priority
from trainrender.inputs.legacy.definition import Definition
from trainrender.kube.kueue import is_queued
from trainrender.kube.limits import MAX_INT32
from trainrender.plan.deadline import set_deadline
from trainrender.plan.plan import Gang, Plan
from trainrender.plan.replicated_job import ReplicatedJob
from trainrender.plan.tracing import Overlay

PATH = ("spec", "runPolicy")

_OPERATORS = ("kubeflow.org/training-operator", "kubeflow.org/mpi-operator")


def set_restarts(plan: Plan, definition: Definition, policy: Object) -> None:
    """Map each role's restartPolicy. This comes before the kind lays its jobs out, so that copies inherit it."""
    for role in definition.roles:
        if not (job := plan.job(role.name.lower())):
            continue
        path = ("spec", definition.field, role.name)
        restart = plan.source.data["spec"][definition.field][role.name].get("restartPolicy", role.restart)
        if job.pod.get("restartPolicy", restart) != restart:
            message = f"the role's restartPolicy, {restart}, applies instead"
            plan.add_job_finding(
                "legacy-field", (*path, "template", "spec", "restartPolicy"), message, "move it up to the role"
            )
        if restart == "Always":
            message = "a Job can't restart Always: these pods restart on failure, and stay down after exit 0"
            plan.add_job_finding("legacy-field", (*path, "restartPolicy"), message, "use OnFailure")
        _set_restart(job, restart, policy.get("backoffLimit", MAX_INT32))


def apply(plan: Plan, policy: Object) -> None:
    """Map the rest of the runPolicy. This comes after the kind has laid its jobs out."""
    for field in ("suspend", "ttlSecondsAfterFinished"):
        if field in policy:
            plan.spec[field] = policy[field]
            plan.overlays.append(Overlay(plan.source, (*PATH, field), ("spec", field)))
    if "activeDeadlineSeconds" in policy:
        set_deadline(plan, (*PATH, "activeDeadlineSeconds"))
    for job in plan.jobs:
        if "podFailurePolicy" in job.spec:  # an evicted program may exit with any code
            ignore_evictions(plan, job)
    _request_gang(plan, policy.get("schedulingPolicy", {}))
    if is_queued(plan.jobset):
        priority.pass_to_kueue(plan)
    _warn_of_lost_fields(plan, policy)


def _set_restart(job: ReplicatedJob, restart: str, backoff_limit: int) -> None:
    job.restarts_always = restart == "Always"
    job.pod["restartPolicy"] = "OnFailure" if restart in ("OnFailure", "Always") else "Never"
    job.spec["backoffLimit"] = 0 if restart == "Never" else backoff_limit
    if restart == "ExitCode":  # from 128 up, a signal ended it, and it is tried again
        codes = {"containerName": job.main_name, "operator": "In", "values": list(range(1, 128))}
        job.spec["podFailurePolicy"] = {"rules": [{"action": "FailJob", "onExitCodes": codes}]}


def _request_gang(plan: Plan, policy: Object) -> None:
    path, scheduler = (*PATH, "schedulingPolicy"), plan.options.gang_scheduler
    for_gang = policy.keys() - ({"priorityClass"} if is_queued(plan.jobset) else set())
    if not scheduler:
        if for_gang:
            fix = "pass --gang-scheduler, which stands in for the operator's flag"
            plan.add_job_finding("legacy-field", path, "no PodGroup is made, so the pods are scheduled one by one", fix)
        return
    fields = {"minAvailable": "minMember", **SCHEDULERS[scheduler].legacy_fields}
    for field in sorted(for_gang - fields.keys()):
        plan.add_job_finding(
            "legacy-field", (*path, field), f"has no effect, as a {scheduler} PodGroup has no such field"
        )
    if policy.get("minAvailable", 0) > (pods := sum(job.pods for job in plan.jobs)):
        plan.add_job_finding(
            "invalid-value", (*path, "minAvailable"), f"is more than the job's {pods} pods, so none would start"
        )
    settings = {fields[field]: value for field, value in policy.items() if field in fields}
    if SCHEDULERS[scheduler].legacy_priority:
        settings["priorityClassName"] = priority.pod_group_class(plan)
    plan.gang = Gang(scheduler, settings)
    for job in plan.jobs:
        job.pod["schedulerName"] = job.pod.get("schedulerName") or SCHEDULERS[scheduler].scheduler_name


def _warn_of_lost_fields(plan: Plan, policy: Object) -> None:
    if policy.get("cleanPodPolicy", "Running") != "Running":
        message = (
            "when the job ends, JobSet deletes the Jobs that still run and keeps the finished pods, as Running does"
        )
        plan.add_job_finding("legacy-field", (*PATH, "cleanPodPolicy"), message, "remove it")
    if policy.get("managedBy", _OPERATORS[0]) not in _OPERATORS:
        plan.add_job_finding(
            "legacy-field", (*PATH, "managedBy"), "is not carried over: the JobSet controller runs the job", "remove it"
        )
    if limit := policy.get("backoffLimit"):
        counting = sum(job.replicas for job in plan.jobs if job.spec["backoffLimit"] == limit)
        if counting != 1:
            message = (
                f"is counted in each of {counting} Jobs, not across them"
                if counting
                else "has no effect: no role restarts"
            )
            plan.add_job_finding("legacy-field", (*PATH, "backoffLimit"), message)
