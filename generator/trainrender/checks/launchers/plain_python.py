"""Tell of a torch job of several nodes that starts its script with no launcher."""

from trainrender.checks.calls import calls, program
from trainrender.checks.launchers import LAUNCHERS, Launch, arguments, may_train
from trainrender.checks.launchers.nodes import is_first_node, is_loopback, loopback_fault, may_train_apart, warn
from trainrender.findings import Fault
from trainrender.kube.env import command_line
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob


def check(plan: Plan) -> None:
    """Check each job in which only `python` may train. TPU hosts find each other with no launcher."""
    if plan.tpu:
        return
    for job in plan.nodes:
        found = list(filter(may_train, calls(job.main)))
        has_launcher = any(arguments(call, launcher) is not None for call in found for launcher in LAUNCHERS)
        if found and not has_launcher and all(program(call).startswith("python") for call in found):
            warn(plan, job, _fault(plan, job, Launch(job.main, found[-1], [])))


def _fault(plan: Plan, job: ReplicatedJob, launch: Launch) -> Fault | None:
    """Return what keeps the script from finding the others. It may read PET_* itself, so a lack is only a note."""
    master, size = launch.variables.get("MASTER_ADDR"), launch.variables.get("WORLD_SIZE")
    if master:
        is_group = size.value != "1" if size else not may_train_apart(plan)
        if not (is_group and is_loopback(master.value)) or is_first_node(plan, job):
            return None
        address = "$(PET_MASTER_ADDR)" if "PET_MASTER_ADDR" in launch.variables else "the address of the first node"
        return loopback_fault(plan, master, f"set it to {address}")
    if not plan.runtime or not launch.sees_all_variables or "RANK" in launch.variables:
        return None
    if "PET_" in command_line(job.main):
        return None  # the script is handed its place in the group
    message = f"plain python gets no RANK, WORLD_SIZE or MASTER_ADDR, so nothing joins the {plan.node_count} nodes"
    fix = "start the script with torchrun, unless it reads the PET_* variables itself"
    return Fault("no-launcher", launch.field, message, fix)
