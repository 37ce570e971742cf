"""Put each pod of KAI Scheduler in a PodGroup of ours. KAI's own grouper waits for pods that dependsOn holds back."""

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath
from trainrender.findings.wording import shown
from trainrender.gangs import SCHEDULERS
from trainrender.gangs.kai_settings import NODE_POOL, PRIORITY, Metadata
from trainrender.kube import names
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob

SCHEDULER = SCHEDULERS["kai"].scheduler_name
SKIP_GROUPER = "kai.scheduler/skip-podgrouper"

_GROUP = "pod-group-name"
_NOT_CARRIED_OVER = ("kai.scheduler/batch-min-member", "kai.scheduler/topology")


def form_groups(plan: Plan, members: list[ReplicatedJob], settings: Object) -> dict[str, Object]:
    """Mark the members' pods as the gang and each other job's as a group of their own. Return their specs."""
    if not plan.namespace:
        message = "KAI merges PodGroups of one name across namespaces, so their names hold the namespace"
        plan.add_job_finding("missing-field", ("metadata", "namespace"), message, "set it, or pass --namespace")
    for job in plan.jobs:
        job.pod["schedulerName"] = job.pod.get("schedulerName") or SCHEDULER
        if job.pod["schedulerName"] != "default-scheduler":
            job.set_pod_metadata("annotations", _GROUP, _gang_name(plan) if job in members else _own_name(plan, job))
            job.set_pod_metadata("annotations", SKIP_GROUPER, "true")
        elif job in members:
            message = f"the default scheduler places the pods of {job.name}, and it ignores KAI's gang"
            plan.add_jobset_finding("scheduler-name", plan.path(job, *POD, "schedulerName"), message, "remove it")
    metadata = Metadata(plan.jobset, [job.name for job in members])
    given = {field: value for field, value in settings.items() if value or field != "queue"}  # "" names no queue
    gang = metadata.fields() | given
    if "queue" in settings and (problem := names.dns_subdomain(gang["queue"])):
        policy = ("podGroupPolicy", "kai") if plan.runtime else ("runPolicy", "schedulingPolicy")
        plan.add_runtime_finding("invalid-name", ("spec", *policy, "queue"), problem)
    _warn_of_unused(plan, metadata, gang, PRIORITY in settings)
    return _specs(plan, metadata, gang, PRIORITY in settings)


def has_marked(job: ReplicatedJob) -> bool:
    """Tell whether the job's pods name a group."""
    return _GROUP in job.pod_metadata("annotations")


def read_groups(jobset: Object) -> dict[str, dict[FieldPath, str | None]]:
    """Return what the metadata of a finished JobSet asks of each of its PodGroups, by the paths of their fields."""
    gang_name = f"{dig(jobset, 'metadata', 'namespace')}.{jobset['metadata']['name']}"
    groups = {name: job.pod_metadata("annotations").get(_GROUP) for name, job in Metadata(jobset).jobs.items()}
    metadata = Metadata(jobset, [name for name, group in groups.items() if group == gang_name])
    return {
        group: {
            ("metadata", "labels", NODE_POOL) if field == "nodePool" else ("spec", field): value
            for field, value in metadata.fields("" if group == gang_name else name).items()
        }
        for name, group in groups.items()
        if group
    }


def _specs(plan: Plan, metadata: Metadata, gang: Object, policy_has_priority: bool) -> dict[str, Object]:
    """Return the spec of each group that has pods, by its name."""
    marked = [(job, job.pod_metadata("annotations").get(_GROUP)) for job in plan.jobs]
    groups = {}
    for job, name in marked:
        if name == _own_name(plan, job):
            groups[name] = {**metadata.fields(job.name), "queue": gang["queue"], "minMember": job.pods}
            if policy_has_priority:
                groups[name][PRIORITY] = job.pod.get(PRIORITY) or gang[PRIORITY]
    if any(name == _gang_name(plan) for _, name in marked):
        groups[_gang_name(plan)] = gang
    return groups


def _gang_name(plan: Plan) -> str:
    """Return the name of the gang's PodGroup. No part may hold a dot, so no two jobs get the same name."""
    return f"{plan.namespace}.{plan.name}"


def _own_name(plan: Plan, job: ReplicatedJob) -> str:
    return f"{_gang_name(plan)}.{job.name}"


def _warn_of_unused(plan: Plan, metadata: Metadata, gang: Object, policy_has_priority: bool) -> None:
    """Warn of what the grouper would have read, and the PodGroups don't have."""
    owners = [(), *(plan.path(job, "template") for job in plan.jobs)]
    for path in ((*owner, "metadata", "annotations", key) for owner in owners for key in _NOT_CARRIED_OVER):
        if dig(plan.jobset, *path) is not None:
            message = "has no effect, as only KAI's grouper reads it and these pods skip that"
            fix = "set the PodGroup's own field in a template podgroup-kai.yaml.j2"
            plan.add_jobset_finding("field-unused", path, message, fix)
    rivals = [("queue", gang["queue"], metadata.queue_labels())]
    if NODE_POOL not in plan.jobset["metadata"].get("labels", ()):  # with that, a job overrules its runtime's pods
        rivals.append(("node pool", gang["nodePool"] or "", metadata.node_pool_labels()))
    if policy_has_priority:
        rivals.append(("priority class", gang[PRIORITY], metadata.entries("labels", PRIORITY)))
    for what, chosen, labels in rivals:
        for path in (path for path, value in labels.items() if value != chosen):
            message = f"has no effect, as the job's PodGroups name the {what} {shown(chosen)}"
            plan.add_jobset_finding("field-unused", path, message, f"name the {what} in one place")
