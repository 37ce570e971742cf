"""Warn of a `deepspeed` that doesn't reach all of the job's nodes. It learns of them only from a hostfile."""

import re
from posixpath import dirname

from trainrender.checks.launchers import DEEPSPEED, Launch, find_launch, is_only_training
from trainrender.checks.launchers.nodes import is_first_node, is_loopback, loopback_fault, may_train_apart, warn
from trainrender.findings import Fault
from trainrender.frameworks.steps.mpirun import HOSTFILE, OPEN_MPI
from trainrender.kube.env import command_line, number
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

_DEFAULT_HOSTFILE = "/job/hostfile"


def check(plan: Plan) -> None:
    """Report the first fault of each job that calls DeepSpeed's launcher."""
    if plan.node_count < 2 or may_train_apart(plan):
        return
    for job in plan.training_jobs:
        if (launch := find_launch(job.main, DEEPSPEED)) and is_only_training(job.main, launch):
            warn(plan, job, _missing_hostfile(plan, job, launch) or _contradiction(plan, job, launch))


def _missing_hostfile(plan: Plan, job: ReplicatedJob, launch: Launch) -> Fault | None:
    """Return the fault of a hostfile that is not there, or that DeepSpeed can't read. One elsewhere is the image's."""
    path = launch.value("hostfile", _DEFAULT_HOSTFILE)
    is_readable = plan.hostfile and plan.hostfile.implementation == OPEN_MPI
    if plan.hostfile and path == HOSTFILE:
        problem = "" if is_readable else f"can't read the hostfile of {plan.hostfile.implementation}"
    else:
        is_missing = path in (_DEFAULT_HOSTFILE, HOSTFILE) and not _may_make(job, launch, path)
        problem = f"finds no {path}" if is_missing else ""
    if not problem:
        return None
    message = f"deepspeed {problem}, so nothing joins the {plan.node_count} nodes"
    fix = f"start the script with {'mpirun' if plan.hostfile else 'torchrun'}"
    if is_readable:
        fix += f", or pass --hostfile={HOSTFILE}"
    return Fault("no-rendezvous", launch.field, message, fix)


def _may_make(job: ReplicatedJob, launch: Launch, path: str) -> bool:
    """Tell whether a mount or another command may put a hostfile at this path."""
    mounts = (mount["mountPath"].rstrip("/") for mount in job.main.get("volumeMounts", ()))
    mentions = re.findall(rf"(?<![\w/]){dirname(path)}(?:/hostfile|/)?(?![\w./-])", command_line(job.main))
    own_mentions = int("hostfile" in launch.flags)
    is_mounted = any(mount in (dirname(path), path) for mount in mounts)
    return is_mounted or len(mentions) > own_mentions or path in str(job.main.get("lifecycle"))


def _contradiction(plan: Plan, job: ReplicatedJob, launch: Launch) -> Fault | None:
    nodes, flags = plan.node_count, launch.flags
    used = number(launch.value("num-nodes")) or 0
    if 0 < used < nodes and launch.value("hostfile") == HOSTFILE:
        message = f"--num_nodes={used} leaves {nodes - used} of the job's {nodes} nodes idle"
        return Fault("launcher-flag", flags["num-nodes"].path, message, "remove the flag")
    if "no-ssh" in flags and job.pods > 1 and (rank := number(launch.value("node-rank"))) is not None:
        message = f"--node_rank={rank} gives {job.pods} nodes the same rank"
        return Fault("launcher-flag", flags["node-rank"].path, message, "give it each pod's own index")
    # Under pdsh, every node gets this address. Without ssh, each has its own flag.
    is_shared = not is_first_node(plan, job) if "no-ssh" in flags else launch.value("launcher", "pdsh") == "pdsh"
    if is_shared and is_loopback(launch.value("master-addr")):
        return loopback_fault(plan, flags["master-addr"], "give it the address of the hostfile's first node")
    return None
