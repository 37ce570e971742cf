"""Form a gang for Volcano."""

from trainrender.documents import Object, dig
from trainrender.gangs import VOLCANO_QUEUE
from trainrender.gangs.needs import min_resources
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob

_GROUP = "scheduling.k8s.io/group-name"


def form_groups(plan: Plan, members: list[ReplicatedJob], settings: Object) -> dict[str, Object]:
    """Annotate the members' pods, and return the spec of their one PodGroup."""
    if not members:
        return {}
    spec = {"minResources": min_resources(plan, members, settings["minMember"]), **settings}
    queue = spec.get("queue") or dig(plan.jobset, "metadata", "annotations", VOLCANO_QUEUE)
    if queue == "":
        plan.add_jobset_finding(
            "invalid-value",
            ("metadata", "annotations", VOLCANO_QUEUE),
            "must not be empty",
            "name a queue, or remove it",
        )
    for job in plan.jobs:
        if job in members:
            job.set_pod_metadata("annotations", _GROUP, plan.name)
        elif queue:
            job.set_pod_metadata("annotations", VOLCANO_QUEUE, queue)  # Volcano makes them a group of their own
    for job in members:
        if job.pod.get("schedulerName", "default-scheduler") in ("default-scheduler", ""):
            message = f"the default scheduler places the pods of {job.name}, and it ignores Volcano's gang"
            plan.add_jobset_finding(
                "scheduler-name", plan.path(job, *POD, "schedulerName"), message, "set schedulerName: volcano"
            )
    classes = [job.pod["priorityClassName"] for job in plan.jobs if job.pod.get("priorityClassName")]
    if "networkTopology" in spec:
        spec["networkTopology"] = {"mode": "hard", "highestTierAllowed": 1, **spec["networkTopology"]}
    return {plan.name: {"priorityClassName": classes[-1] if classes else None, **spec, "queue": queue}}


def has_marked(job: ReplicatedJob) -> bool:
    """Tell whether the job's pods name a group."""
    return _GROUP in job.pod_metadata("annotations")
