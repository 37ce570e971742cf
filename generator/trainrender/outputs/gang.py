"""Work out a job's gang: which of its pods must start together, and what they need."""

from trainrender.documents import Object, dig
from trainrender.kube import resources
from trainrender.kube.quantity import LARGEST
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import INITIALIZERS, POD, ReplicatedJob

QUEUE = "scheduling.volcano.sh/queue-name"


def form_gang(plan: Plan) -> None:
    """Mark the gang's pods and record the spec of its PodGroup on the plan, if the job asks for a gang."""
    gang = plan.gang
    if not (gang and gang.scheduler == "kai"):
        _warn_of_kais_grouper(plan)
    if not gang:
        return
    members = _members(plan)
    pods = sum(job.pods for job in members)
    size = min(gang.settings.get("minMember", pods - plan.spare_nodes), pods)
    if gang.scheduler == "kai":
        from trainrender.outputs import kai

        plan.pod_group = kai.form_groups(plan, members, {**gang.settings, "minMember": size})
        return
    if not members:
        return
    spec = {"minResources": _needs(plan, members, size), **gang.settings, "minMember": size}
    if gang.scheduler == "volcano":
        plan.pod_group = _volcano(plan, members, spec)
        return
    for job in members:
        job.set_pod_metadata("labels", "scheduling.x-k8s.io/pod-group", plan.name)
    plan.pod_group = {"scheduleTimeoutSeconds": 60, **spec}


def pod_groups(plan: Plan) -> dict[str, Object]:
    """Return the spec of each of the job's PodGroups, by its name. The gang's comes last."""
    if not (plan.gang and plan.pod_group):
        return {}
    if plan.gang.scheduler != "kai":
        return {plan.name: plan.pod_group}

    from trainrender.outputs import kai

    return kai.pod_groups(plan)


def _warn_of_kais_grouper(plan: Plan) -> None:
    if any(job.pod.get("schedulerName") == "kai-scheduler" for job in plan.jobs):
        from trainrender.outputs import kai

        kai.warn_of_grouper(plan)


def _members(plan: Plan) -> list[ReplicatedJob]:
    """Return the jobs that start together. If a later one were a member, it and the gang would wait for each other."""
    awaited = set(plan.awaited(plan.main_job)) if plan.main_job else set()
    return [job for job in plan.jobs if job.role not in INITIALIZERS and set(plan.awaited(job)) == awaited]


def _needs(plan: Plan, members: list[ReplicatedJob], size: int) -> Object:
    """Sum the requests of `size` pods. Nodes come last, as they are what an elastic job can spare."""
    parts = []
    for job in sorted(members, key=lambda job: job in plan.nodes):
        pods = min(job.pods, size)
        size -= pods
        if pods:
            parts.append({name: amount.times(pods) for name, amount in resources.pod_requests(job.pod).items()})
    needs = resources.total(parts)
    for name in (name for name, amount in needs.items() if amount.nanos > LARGEST):
        plan.add_job_finding(
            "limit-exceeded", (), f"its gang needs {needs[name]} of {name}, above the limit of 2^63 - 1"
        )
    return {name: str(amount) for name, amount in needs.items()}


def _volcano(plan: Plan, members: list[ReplicatedJob], spec: Object) -> Object:
    queue = spec.get("queue") or dig(plan.jobset, "metadata", "annotations", QUEUE)
    if queue == "":
        plan.add_jobset_finding(
            "invalid-value", ("metadata", "annotations", QUEUE), "must not be empty", "name a queue, or remove it"
        )
    for job in plan.jobs:
        if job in members:
            job.set_pod_metadata("annotations", "scheduling.k8s.io/group-name", plan.name)
        elif queue:
            job.set_pod_metadata("annotations", QUEUE, queue)  # Volcano makes them a group of their own
    for job in members:
        if job.pod.get("schedulerName", "default-scheduler") in ("default-scheduler", ""):
            message = f"the default scheduler places the pods of {job.name}, and it ignores Volcano's gang"
            plan.add_jobset_finding(
                "scheduler-name", plan.path(job, *POD, "schedulerName"), message, "set schedulerName: volcano"
            )
    classes = [job.pod["priorityClassName"] for job in plan.jobs if job.pod.get("priorityClassName")]
    if "networkTopology" in spec:
        spec["networkTopology"] = {"mode": "hard", "highestTierAllowed": 1, **spec["networkTopology"]}
    return {"priorityClassName": classes[-1] if classes else None, **spec, "queue": queue}
