"""Let the accelerators and CPUs that patch templates give a job reach its process count and slots.

A template sees the plan that the framework has made. If it then changes what the framework counted, the job is planned
once more, with the framework told what is to come.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from trainrender.findings import Refusal
from trainrender.house.patches import apply_user_templates, ask_for_patches
from trainrender.kube import resources
from trainrender.kube.accelerators import Devices
from trainrender.plan.plan import PatchedResources, Plan
from trainrender.plan.replicated_job import ReplicatedJob
from trainrender.templating.templates import Templates

if TYPE_CHECKING:
    from trainrender.templating.remote import Question

_Amounts = dict[str, tuple[Devices, int]]  # by the name of the job


def apply_templates_and_recount(
    plan: Plan, templates: Templates, question: "Question | None", replan: Callable[[PatchedResources], Plan]
) -> Plan:
    """Apply the user's templates, and return the plan to go on with. Raises Refusal."""
    counted = _amounts(plan)
    apply_user_templates(plan, templates, question)
    if (amounts := _amounts(plan)) == counted:
        return plan

    patched = {job.origin: job for job in plan.nodes}
    unlike = [(job, lead) for job, lead in _sharing_a_count(plan, counted) if _differ(job, lead)]
    alternatives = [replan({**patched, lead.origin: job}) for job, lead in unlike]
    plan = replan(patched)
    if any(other.spec != plan.spec for other in alternatives):
        names = " and ".join(job.name for job in unlike[0])
        message = f"templates give the jobs {names} unlike GPUs or CPUs, and no process count fits all"
        raise _refusal(plan, message, "patch every job in `trainers` alike")
    apply_user_templates(plan, templates, ask_for_patches(plan, templates))
    if _amounts(plan) != amounts:
        message = "templates work out its GPUs or CPUs from its process count, which follows from those"
        raise _refusal(plan, message, "keep procs_per_node out of the resources")
    return plan


def _sharing_a_count(plan: Plan, counted: _Amounts) -> list[tuple[ReplicatedJob, ReplicatedJob]]:
    """Pair each job with the one whose resources decide its process count.

    The parts of a split job share a count. So do all of MPI's hosts, unless they were unlike before any template.
    """
    if plan.hostfile and (lead := plan.main_job) and lead.name in counted:
        return [(job, lead) for job in plan.nodes if counted[job.name] == counted[lead.name]]
    last_parts = {job.origin: job for job in plan.nodes}
    return [(job, last_parts[job.origin]) for job in plan.nodes]


def _differ(job: ReplicatedJob, other: ReplicatedJob) -> bool:
    return job.final_resources != other.final_resources or job.devices != other.devices


def _amounts(plan: Plan) -> _Amounts:
    return {job.name: _amount(job) for job in plan.nodes}


def _amount(job: ReplicatedJob) -> tuple[Devices, int]:
    """Return the accelerators that a node has as it stands, and its CPUs if those are counted instead."""
    devices = job.present_devices
    return devices, 0 if devices.has_gpu or devices.processes else resources.cpus(job.main.get("resources", {}))


def _refusal(plan: Plan, message: str, fix: str) -> Refusal:
    return Refusal(plan.source.finding("template", (), message, f"{fix}, or set the job's numProcPerNode"))
