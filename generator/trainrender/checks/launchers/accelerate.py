"""Warn of an `accelerate launch` that can't join the job's nodes, or whose flags contradict the job."""

import re

from trainrender.checks.launchers import ACCELERATE, Launch, find_launch, is_only_training
from trainrender.checks.launchers.nodes import (
    excess_processes,
    group_sizes,
    is_first_node,
    is_loopback,
    loopback_fault,
    may_train_apart,
    warn,
)
from trainrender.findings import Fault
from trainrender.kube.env import command_line, number
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

_STARTS_TORCHRUN = ("multi-gpu", "use-fsdp", "use-deepspeed", "use-megatron-lm")
_HOSTFILES = ("mpirun-hostfile", "deepspeed-hostfile")
_DEFAULT_CONFIG = r"default_config|huggingface/accelerate|/accelerate/?$"
# For each flag that joins the nodes, the variable that may hold its value, and that value in words.
_VALUES = {
    "--machine_rank": ("PET_NODE_RANK", "each pod's own index"),
    "--main_process_ip": ("PET_MASTER_ADDR", "the address of the first node"),
}


def check(plan: Plan) -> None:
    """Report the first fault of each job that calls Accelerate. A hostfile or a TPU slice names the nodes instead."""
    for job in plan.training_jobs:
        launch = find_launch(job.main, ACCELERATE)
        if not launch or plan.tpu or any(name in launch.flags for name in _HOSTFILES):
            continue
        is_single = launch.value("num-machines", "1") == "1"
        fault = _one_machine(plan, job, launch) if is_single else _several_machines(plan, job, launch)
        warn(plan, job, fault or _miscount(job, launch) or _left_to_defaults(plan, job, launch))


def _one_machine(plan: Plan, job: ReplicatedJob, launch: Launch) -> Fault | None:
    """Return the fault of a launch that takes itself for the only machine."""
    if plan.node_count < 2 or _has_config(job, launch) or not is_only_training(job.main, launch):
        return None
    variables = launch.variables
    if _starts_torchrun(job, launch):
        # For one machine, Accelerate leaves torchrun's nodes, rank and address to the PET_* variables.
        joined_by = "PET_NODE_RANK" if _is_static(launch) else "PET_RDZV_ENDPOINT"
        if joined_by in variables or (may_train_apart(plan) and "PET_NNODES" not in variables):
            return None
    elif may_train_apart(plan) or _inherits_rank(job, launch):
        return None
    fix = "start the script with mpirun" if plan.hostfile else "start the script with torchrun"
    if flag := launch.flags.get("num-machines"):
        return Fault("launcher-flag", flag.path, f"--num_machines=1 leaves {plan.node_count} nodes unjoined", fix)
    message = f"`accelerate launch` has no --num_machines, so nothing joins the {plan.node_count} nodes"
    flags = "--multi_gpu, --num_machines, --num_processes, --machine_rank and --main_process_ip"
    return Fault("no-rendezvous", launch.field, message, fix if plan.hostfile else f"{fix}, or pass {flags}")


def _several_machines(plan: Plan, job: ReplicatedJob, launch: Launch) -> Fault | None:
    """Return the fault of a launch that is told of several machines."""
    nodes, flags = plan.node_count, launch.flags
    count, rank, address = flags["num-machines"], flags.get("machine-rank"), flags.get("main-process-ip")
    if (machines := number(count.value)) and machines not in group_sizes(plan, ACCELERATE):
        message = f"--num_machines={machines} contradicts the job, which has {nodes} node{'s' * (nodes > 1)}"
        return Fault("launcher-flag", count.path, message, f"set it to {nodes}")
    if nodes < 2 or plan.hostfile:
        return None
    if rank and number(rank.value) is not None and job.pods > 1 and _is_static(launch):
        message = f"--machine_rank={rank.value} gives {job.pods} nodes the same rank"
        return Fault("launcher-flag", rank.path, message, _advice(launch, "--machine_rank"))
    if address and is_loopback(address.value) and not is_first_node(plan, job):
        return loopback_fault(plan, address, _advice(launch, "--main_process_ip"))
    if _has_config(job, launch):
        return None
    if not (rank and address):
        missing = "--main_process_ip" if rank else "--machine_rank"
        message = f"`accelerate launch` has no {missing}, so the {nodes} nodes can't meet"
        return Fault("no-rendezvous", launch.field, message, _advice(launch, missing))
    if "use-deepspeed" in flags and "deepspeed-multinode-launcher" not in flags:
        message = f"--use_deepspeed looks for the other machines in a hostfile, so each of {nodes} nodes trains alone"
        fix = "pass --deepspeed_multinode_launcher=standard"
        return Fault("no-rendezvous", flags["use-deepspeed"].path, message, fix)
    return None


def _miscount(job: ReplicatedJob, launch: Launch) -> Fault | None:
    """Return the fault of a --num_processes that is too low, or that gives a machine more than its GPUs."""
    total = number(launch.value("num-processes"))
    machines = number(launch.value("num-machines", "" if _has_config(job, launch) else "1"))
    if not (total and machines and _starts_torchrun(job, launch)):
        return None
    path, right = launch.flags["num-processes"].path, machines * (job.devices.processes or 1)
    fix = f"it counts the processes of all of --num_machines, so set it to {right}" if right > 1 else "remove the flag"
    if total < machines:
        return Fault("launcher-flag", path, f"--num_processes={total} is too few for {machines} machines", fix)
    if total == 1 and "multi-gpu" in launch.flags:
        return Fault("launcher-flag", path, "Accelerate refuses --num_processes=1 beside --multi_gpu", fix)
    excess = excess_processes(job, total // machines)
    return Fault("too-many-processes", path, excess, fix) if excess else None


def _left_to_defaults(plan: Plan, job: ReplicatedJob, launch: Launch) -> Fault | None:
    """Return a note if several machines get the defaults of one. The image may hold a config with better ones."""
    machines, gpus = number(launch.value("num-machines")) or 1, job.devices.processes
    if machines < 2 or not gpus or plan.hostfile or _has_config(job, launch) or _inherits_rank(job, launch):
        return None
    if not _starts_torchrun(job, launch):
        message = "without --multi_gpu, Accelerate doesn't join nodes that have one GPU each"
    elif "num-processes" not in launch.flags:
        message = f"without --num_processes, Accelerate starts {gpus // machines} processes on each node, not {gpus}"
    else:
        return None
    fix = f"pass {'' if _asks_for_torchrun(launch) else '--multi_gpu '}--num_processes={machines * gpus}"
    return Fault("launcher-default", launch.field, message, fix)


def _inherits_rank(job: ReplicatedJob, launch: Launch) -> bool:
    """Tell whether Accelerate starts just one process, which may take its place in the group from the pod."""
    is_on_cpus = "cpu" in launch.flags or not job.devices.units
    has_place = "WORLD_SIZE" in launch.variables and (is_on_cpus or "LOCAL_RANK" in launch.variables)
    return has_place and not _starts_torchrun(job, launch)


def _starts_torchrun(job: ReplicatedJob, launch: Launch) -> bool:
    """Tell whether Accelerate may hand over to torchrun, as it does unasked when it finds several GPUs."""
    if "cpu" in launch.flags:
        return False
    devices = job.devices
    has_several = devices.processes > 1 or (devices.has_gpu and not devices.processes)
    return _asks_for_torchrun(launch) or (has_several and launch.value("num-processes") != "1")


def _asks_for_torchrun(launch: Launch) -> bool:
    return any(name in launch.flags for name in _STARTS_TORCHRUN)


def _is_static(launch: Launch) -> bool:
    """Tell whether the ranks are fixed beforehand, and not handed out at the rendezvous."""
    return launch.value("rdzv-backend", "static") == "static"


def _has_config(job: ReplicatedJob, launch: Launch) -> bool:
    """Tell whether a config file is named, or is put where Accelerate looks for one. It may hold any setting."""
    mounts = (mount["mountPath"] for mount in job.main.get("volumeMounts", ()))
    places = (*map(command_line, job.containers), *mounts, str(job.pod.get("volumes")))
    return "config-file" in launch.flags or any(re.search(_DEFAULT_CONFIG, place) for place in places)


def _advice(launch: Launch, flag: str) -> str:
    variable, words = _VALUES[flag]
    return f"pass {flag}=$({variable})" if variable in launch.variables else f"give {flag} {words}"
