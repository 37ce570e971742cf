"""This package works out a job's gang: the pods that must start together, and the PodGroups that ask for that.

A scheduler is one module, one row of SCHEDULERS, and the template `podgroup-<name>.yaml.j2`.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module
from types import MappingProxyType
from typing import NamedTuple, Protocol, cast

from trainrender.documents import Document, Object
from trainrender.kube.schema import INTEGER, STRING, Schema, choice, record
from trainrender.plan.plan import Gang, Plan
from trainrender.plan.replicated_job import INITIALIZERS, ReplicatedJob

VOLCANO_QUEUE = "scheduling.volcano.sh/queue-name"
KAI_QUEUE = "kai.scheduler/queue"


class Grouper(Protocol):
    """Each scheduler's module has these two functions."""

    def form_groups(self, plan: Plan, members: list[ReplicatedJob], settings: Object) -> dict[str, Object]:
        """Mark the members' pods, and return the spec of each PodGroup by its name. The gang's comes last."""

    def has_marked(self, job: ReplicatedJob) -> bool:
        """Tell whether `form_groups` has put this job's pods in a group."""


class Scheduler(NamedTuple):
    """A Scheduler is one row of the table."""

    module: str  # within this package
    scheduler_name: str  # by which a pod asks for it
    api_group: str  # of its PodGroups
    policy: Schema  # its settings under a runtime's podGroupPolicy
    legacy_fields: Mapping[str, str]  # the PodGroup's field for each that it takes from a legacy schedulingPolicy
    legacy_priority: bool = False  # whether the old operators chose a PriorityClass for its PodGroup
    queue: tuple[str, str] | None = None  # the label or annotation of a job that names its PodGroups' queue

    @property
    def grouper(self) -> Grouper:
        """Import the scheduler's module. Most runs need none."""
        return cast(Grouper, import_module(f"{__name__}.{self.module}"))


_TOPOLOGY = record(highestTierAllowed={**INTEGER, "default": 1}, mode=choice(("hard", "soft"), default="hard"))

# By their names under a runtime's podGroupPolicy and in --gang-scheduler.
SCHEDULERS: Mapping[str, Scheduler] = MappingProxyType(
    {
        "volcano": Scheduler(
            "volcano",
            scheduler_name="volcano",
            api_group="scheduling.volcano.sh",
            policy=record(networkTopology=_TOPOLOGY),
            legacy_fields={"minResources": "minResources", "queue": "queue", "priorityClass": "priorityClassName"},
            legacy_priority=True,
            queue=("annotations", VOLCANO_QUEUE),
        ),
        "coscheduling": Scheduler(
            "coscheduling",
            scheduler_name="scheduler-plugins-scheduler",
            api_group="scheduling.x-k8s.io",
            policy=record(scheduleTimeoutSeconds={**INTEGER, "default": 60}),
            legacy_fields={"minResources": "minResources", "scheduleTimeoutSeconds": "scheduleTimeoutSeconds"},
        ),
        "kai": Scheduler(
            "kai",
            scheduler_name="kai-scheduler",
            api_group="scheduling.run.ai",
            policy=record(queue={**STRING, "default": ""}),
            legacy_fields={"queue": "queue", "priorityClass": "priorityClassName"},
            queue=("labels", KAI_QUEUE),
        ),
    }
)


def form_gang(plan: Plan) -> None:
    """Mark the gang's pods and record the specs of its PodGroups on the plan, if the job asks for a gang."""
    if gang := plan.gang:
        members, size = gang_members(plan), gang_size(plan, gang)
        grouper = SCHEDULERS[gang.scheduler].grouper
        plan.pod_groups = grouper.form_groups(plan, members, {**gang.settings, "minMember": size})


def recover_gang(plan: Plan, objects: Sequence[Document]) -> None:
    """Record on a recovered plan the gang that these finished objects have, if they have one."""
    for name, scheduler in SCHEDULERS.items():
        groups = [made for made in objects if (made.group, made.kind) == (scheduler.api_group, "PodGroup")]
        if groups and any(map(scheduler.grouper.has_marked, plan.jobs)):
            plan.gang, plan.pod_groups = Gang(name, {}), {made.name: made.data.get("spec", {}) for made in groups}


def gang_size(plan: Plan, gang: Gang) -> int:
    """Count the pods that the gang waits for."""
    pods = sum(job.pods for job in gang_members(plan))
    return min(int(gang.settings.get("minMember", pods - plan.spare_nodes)), pods)


def gang_members(plan: Plan) -> list[ReplicatedJob]:
    """Return the jobs that start together. If a later one were a member, it and the gang would wait for each other."""
    awaited = set(plan.awaited(plan.main_job)) if plan.main_job else set()
    return [job for job in plan.jobs if job.role not in INITIALIZERS and set(plan.awaited(job)) == awaited]
