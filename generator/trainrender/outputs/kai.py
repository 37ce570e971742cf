"""Put each pod of KAI Scheduler in a PodGroup of ours. KAI's own grouper waits for pods that dependsOn holds back."""

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath
from trainrender.findings.wording import shown
from trainrender.kube import names
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob

SCHEDULER = "kai-scheduler"
QUEUE = "kai.scheduler/queue"

_GROUP = "pod-group-name"
_SKIP_GROUPER = "kai.scheduler/skip-podgrouper"
_READ_BY_GROUPER = (
    ("labels", "priorityClassName"),
    ("labels", "kai.scheduler/preemptibility"),
    ("annotations", "kai.scheduler/batch-min-member"),
    ("annotations", "kai.scheduler/topology"),
)


def form_groups(plan: Plan, members: list[ReplicatedJob], settings: Object) -> Object:
    """Mark the members' pods as the gang and each other job's as a group of their own. Return the gang's spec."""
    if not plan.namespace:
        message = "KAI merges PodGroups of one name across namespaces, so their names hold the namespace"
        plan.add_job_finding("missing-field", ("metadata", "namespace"), message, "set it, or pass --namespace")
    for job in plan.jobs:
        job.pod["schedulerName"] = job.pod.get("schedulerName") or SCHEDULER
        if job.pod["schedulerName"] != "default-scheduler":
            job.set_pod_metadata("annotations", _GROUP, gang_name(plan) if job in members else _own_name(plan, job))
            job.set_pod_metadata("annotations", _SKIP_GROUPER, "true")
        elif job in members:
            message = f"the default scheduler places the pods of {job.name}, and it ignores KAI's gang"
            plan.add_jobset_finding("scheduler-name", plan.path(job, *POD, "schedulerName"), message, "remove it")
    for field, key in _READ_BY_GROUPER:
        if key in plan.jobset["metadata"].get(field, ()):
            message = "has no effect, as only KAI's grouper reads it and these pods skip that"
            fix = "set the PodGroup's own field in a template podgroup-kai.yaml.j2"
            plan.add_jobset_finding("field-unused", ("metadata", field, key), message, fix)
    classes = [job.pod["priorityClassName"] for job in members if job.pod.get("priorityClassName")]
    return {"priorityClassName": classes[-1] if classes else None, **settings, "queue": _queue(plan, settings)}


def pod_groups(plan: Plan) -> dict[str, Object]:
    """Return the spec of each group that has pods, by its name. The gang's comes last."""
    marked = [(job, dig(job.spec, "template", "metadata", "annotations", _GROUP)) for job in plan.jobs]
    groups = {}
    for job, name in marked:
        if name == _own_name(plan, job):
            priority = job.pod.get("priorityClassName") or plan.pod_group["priorityClassName"]
            groups[name] = {**plan.pod_group, "minMember": job.pods, "priorityClassName": priority}
    if any(name == gang_name(plan) for _, name in marked):
        groups[gang_name(plan)] = plan.pod_group
    return groups


def gang_name(plan: Plan) -> str:
    """Return the name of the gang's PodGroup. No part may hold a dot, so no two jobs get the same name."""
    return f"{plan.namespace}.{plan.name}"


def warn_of_grouper(plan: Plan) -> None:
    """Warn if the job has dependsOn, and KAI's grouper will see any of its pods."""
    if not any(job.data.get("dependsOn") for job in plan.jobs):
        return
    for job in plan.jobs:
        owners = (plan.jobset, job.data["template"], job.spec["template"])
        skips_grouper = any(dig(each, "metadata", "annotations", _SKIP_GROUPER) == "true" for each in owners)
        if job.pod.get("schedulerName") == SCHEDULER and not skips_grouper:
            message = "KAI's grouper ignores dependsOn, so the job waits for ever, or under KAI 0.15 has no gang"
            fix = "give the runtime `podGroupPolicy: {kai: {}}`" if plan.runtime else "pass --gang-scheduler kai"
            plan.add_jobset_finding("kai-depends-on", plan.path(job, *POD, "schedulerName"), message, fix)
            return


def _own_name(plan: Plan, job: ReplicatedJob) -> str:
    return f"{gang_name(plan)}.{job.name}"


def _queue(plan: Plan, settings: Object) -> str:
    """Return the policy's queue, or else the one that the grouper would choose."""
    paths: list[FieldPath] = [("metadata", "labels", QUEUE)]
    paths += [plan.path(job, "template", "spec", "template", "metadata", "labels", QUEUE) for job in plan.jobs]
    labels = {path: value for path in paths if (value := dig(plan.jobset, *path))}
    queue: str = settings.get("queue") or next(iter(labels.values()), "default-queue")
    if "queue" in settings and (problem := names.dns_subdomain(queue)):
        policy = ("podGroupPolicy", "kai") if plan.runtime else ("runPolicy", "schedulingPolicy")
        plan.add_runtime_finding("invalid-name", ("spec", *policy, "queue"), problem)
    for path in (path for path, value in labels.items() if value != queue):
        message = f"has no effect, as the job's PodGroups name the queue {shown(queue)}"
        plan.add_jobset_finding("field-unused", path, message, "name the queue in one place")
    return queue
