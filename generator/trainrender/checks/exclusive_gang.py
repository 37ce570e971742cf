"""Find a gang that waits for pods which exclusive topology holds back.

Under exclusive topology, JobSet admits a Job's other pods only once its first has a node. A gang that needs those pods
gives the first no node, so neither moves.
"""

from collections.abc import Iterator
from typing import NamedTuple

from trainrender.documents import dig
from trainrender.features.tpu.slices import EXCLUSIVE
from trainrender.findings import FieldPath
from trainrender.gangs import gang_members, gang_size
from trainrender.plan.features import TPU
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

_BY_NODE_SELECTOR = "alpha.jobset.sigs.k8s.io/node-selector"  # with this beside it, JobSet holds no pod back


class _Gang(NamedTuple):
    name: str  # as a message has it
    members: list[ReplicatedJob]
    size: int | None  # the pods that it waits for, if that is known
    fix: str


def check(plan: Plan) -> None:
    """Refuse such a gang on the slices of `trainrender/tpu`, and warn of any other."""
    for gang in _gangs(plan):
        held = {job: path for job in gang.members if (path := _held_back_by(plan, job))}
        admitted = sum(job.replicas if job in held else job.pods for job in gang.members)
        if held and (gang.size is None or gang.size > admitted):
            _report(plan, gang, *next(iter(held.items())))


def _gangs(plan: Plan) -> Iterator[_Gang]:
    """Yield the gang that we form, and each PodGroup of Kubernetes' own that the pods name."""
    if plan.gang:
        fix = "use a runtime with no podGroupPolicy" if plan.runtime else "render the job with no gang scheduler"
        yield _Gang(f"a {plan.gang.scheduler} gang", gang_members(plan), gang_size(plan, plan.gang), fix)
    groups: dict[str, list[ReplicatedJob]] = {}
    for job in plan.jobs:
        if name := dig(job.pod, "schedulingGroup", "podGroupName"):
            groups.setdefault(name, []).append(job)
    for name, members in groups.items():
        fix = "remove the pods' schedulingGroup"
        if not (group := plan.find_input("PodGroup", plan.namespace, name)):
            fix += ", or add its PodGroup to the input if that is no gang"
            yield _Gang(f"a gang, as the schedulingGroup {name} may be", members, None, fix)
        elif isinstance(size := dig(group.data, "spec", "schedulingPolicy", "gang", "minCount"), int):
            yield _Gang(f"the gang of the schedulingGroup {name}", members, size, fix)


def _held_back_by(plan: Plan, job: ReplicatedJob) -> FieldPath:
    """Return the path of the annotation that makes some of the job's pods wait, if there is one."""
    places = (plan.path(job, "template", "metadata", "annotations"), ("metadata", "annotations"))
    exclusive = [place for place in places if EXCLUSIVE in (dig(plan.jobset, *place) or ())]
    if job.count == 1 or not exclusive or any(_BY_NODE_SELECTOR in dig(plan.jobset, *place) for place in exclusive):
        return ()
    return (*exclusive[0], EXCLUSIVE)


def _report(plan: Plan, gang: _Gang, job: ReplicatedJob, path: FieldPath) -> None:
    reason = "JobSet holds its other pods back until the first has a node, and the gang waits for all of them"
    if plan.tpu and job is plan.main_job and (feature := plan.feature(TPU)):
        code = "conflicting-fields" if gang.size else "exclusive-gang"
        message = f"a slice's exclusive node pool can't be had beside {gang.name}: {reason}"
        plan.add_finding(feature.document, code, feature.path, message, gang.fix)
    else:
        message = f"a Job's exclusive topology can't be had beside {gang.name}: {reason}"
        plan.add_jobset_finding("exclusive-gang", path, message, f"remove this annotation, or {gang.fix}")
