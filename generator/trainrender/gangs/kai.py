"""Put each pod of KAI Scheduler in a PodGroup of ours. KAI's own grouper waits for pods that dependsOn holds back."""

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath
from trainrender.findings.wording import shown
from trainrender.gangs import KAI_QUEUE, SCHEDULERS
from trainrender.kube import names
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob

SCHEDULER = SCHEDULERS["kai"].scheduler_name
SKIP_GROUPER = "kai.scheduler/skip-podgrouper"

_GROUP = "pod-group-name"
_READ_BY_GROUPER = (
    ("labels", "priorityClassName"),
    ("labels", "kai.scheduler/preemptibility"),
    ("annotations", "kai.scheduler/batch-min-member"),
    ("annotations", "kai.scheduler/topology"),
)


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
    for field, key in _READ_BY_GROUPER:
        if key in plan.jobset["metadata"].get(field, ()):
            message = "has no effect, as only KAI's grouper reads it and these pods skip that"
            fix = "set the PodGroup's own field in a template podgroup-kai.yaml.j2"
            plan.add_jobset_finding("field-unused", ("metadata", field, key), message, fix)
    classes = [job.pod["priorityClassName"] for job in members if job.pod.get("priorityClassName")]
    gang = {"priorityClassName": classes[-1] if classes else None, **settings, "queue": _queue(plan, settings)}
    return _specs(plan, gang)


def has_marked(job: ReplicatedJob) -> bool:
    """Tell whether the job's pods name a group."""
    return _GROUP in job.pod_metadata("annotations")


def _specs(plan: Plan, gang: Object) -> dict[str, Object]:
    """Return the spec of each group that has pods, by its name."""
    marked = [(job, job.pod_metadata("annotations").get(_GROUP)) for job in plan.jobs]
    groups = {}
    for job, name in marked:
        if name == _own_name(plan, job):
            priority = job.pod.get("priorityClassName") or gang["priorityClassName"]
            groups[name] = {**gang, "minMember": job.pods, "priorityClassName": priority}
    if any(name == _gang_name(plan) for _, name in marked):
        groups[_gang_name(plan)] = gang
    return groups


def _gang_name(plan: Plan) -> str:
    """Return the name of the gang's PodGroup. No part may hold a dot, so no two jobs get the same name."""
    return f"{plan.namespace}.{plan.name}"


def _own_name(plan: Plan, job: ReplicatedJob) -> str:
    return f"{_gang_name(plan)}.{job.name}"


def _queue(plan: Plan, settings: Object) -> str:
    """Return the policy's queue, or else the one that the grouper would choose."""
    paths: list[FieldPath] = [("metadata", "labels", KAI_QUEUE)]
    paths += [plan.path(job, "template", "spec", "template", "metadata", "labels", KAI_QUEUE) for job in plan.jobs]
    labels = {path: value for path in paths if (value := dig(plan.jobset, *path))}
    queue: str = settings.get("queue") or next(iter(labels.values()), "default-queue")
    if "queue" in settings and (problem := names.dns_subdomain(queue)):
        policy = ("podGroupPolicy", "kai") if plan.runtime else ("runPolicy", "schedulingPolicy")
        plan.add_runtime_finding("invalid-name", ("spec", *policy, "queue"), problem)
    for path in (path for path, value in labels.items() if value != queue):
        message = f"has no effect, as the job's PodGroups name the queue {shown(queue)}"
        plan.add_jobset_finding("field-unused", path, message, "name the queue in one place")
    return queue
