"""Tell what a job's nodes need of any launcher, and word the faults that the launchers share."""

import re

from trainrender.checks.calls import Flag, calls
from trainrender.checks.launchers import Launcher, arguments
from trainrender.findings import Fault
from trainrender.kube.resources import whole_gpus
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

_LOOPBACK = r"(?i)(?:localhost(?:\.localdomain)?|127(?:\.[0-9]+){3}|0\.0\.0\.0|\[::1?\]|::1)(?::[^:]+)?"


def may_train_apart(plan: Plan) -> bool:
    """Tell whether the nodes are a legacy job's workers that nothing joins, as in a sweep."""
    return not (plan.runtime or plan.hostfile or plan.job("master") or "elasticPolicy" in plan.source.data["spec"])


def group_sizes(plan: Plan, launcher: Launcher) -> set[int]:
    """Return how many pods may meet. A Master may only host the store, and a runtime may have further trainers."""
    launching = (job for job in plan.jobs if any(arguments(call, launcher) is not None for call in calls(job.main)))
    return {plan.node_count, sum(job.pods for job in launching)}


def is_loopback(address: str) -> bool:
    """Tell whether an address, with or without a port, leads each pod to itself."""
    return bool(re.fullmatch(_LOOPBACK, address.strip()))


def is_first_node(plan: Plan, job: ReplicatedJob) -> bool:
    """Tell whether the job is only the node at which the others meet. That one may look for itself on loopback."""
    return job.pods == 1 and job is plan.nodes[0]


def excess_processes(job: ReplicatedJob, processes: int) -> str:
    """Say that a node has too few GPUs for this many processes, or return nothing if it may have enough."""
    gpus = whole_gpus(job.final_resources)
    if not 0 < gpus < processes or job.devices.processes != gpus:  # the config may let processes share a GPU
        return ""
    return f"starts {processes} processes on a node with {gpus} GPU{'s' * (gpus > 1)}, and each needs its own"


def loopback_fault(plan: Plan, setting: Flag, fix: str, cause: str = "") -> Fault:
    """Return the fault of a setting that puts the rendezvous on loopback."""
    cause = cause or f"with the address {setting.value}"
    message = f"{cause}, each of the {plan.node_count} nodes looks for the others on itself, so they never meet"
    return Fault("no-rendezvous", setting.path, message, fix)


def warn(plan: Plan, job: ReplicatedJob, fault: Fault | None) -> None:
    """Add the fault of the container that trains, if there is one, where the user set its field."""
    if fault:
        plan.add_jobset_finding(fault.code, plan.container_path(job, job.main, *fault.path), fault.message, fault.fix)
