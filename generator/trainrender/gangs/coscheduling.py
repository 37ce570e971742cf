"""Form a gang for the coscheduling plugin of scheduler-plugins."""

from trainrender.documents import Object
from trainrender.gangs.needs import min_resources
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

_GROUP = "scheduling.x-k8s.io/pod-group"


def form_groups(plan: Plan, members: list[ReplicatedJob], settings: Object) -> dict[str, Object]:
    """Label the members' pods, and return the spec of their one PodGroup."""
    if not members:
        return {}
    for job in members:
        job.set_pod_metadata("labels", _GROUP, plan.name)
    needs = min_resources(plan, members, settings["minMember"])
    return {plan.name: {"scheduleTimeoutSeconds": 60, "minResources": needs, **settings}}


def has_marked(job: ReplicatedJob) -> bool:
    """Tell whether the job's pods name a group."""
    return _GROUP in job.pod_metadata("labels")
