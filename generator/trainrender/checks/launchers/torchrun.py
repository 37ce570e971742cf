"""Warn of a torchrun that starts more processes than there are GPUs, or whose flags contradict the job."""

import re

from trainrender.checks.calls import Flag, Word, calls, program
from trainrender.checks.launchers import TORCHRUN, Launch, find_launch, is_only_training
from trainrender.checks.launchers.nodes import excess_processes, group_sizes, may_train_apart, warn
from trainrender.documents import dig
from trainrender.findings import Fault, FieldPath
from trainrender.kube.env import command_line, number
from trainrender.kube.merge import index_of
from trainrender.kube.resources import whole_gpus
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

_PROCESSES = "PET_NPROC_PER_NODE"
_JOB_PROCESSES = (("trainer", "numProcPerNode"), ("nprocPerNode",), ("elasticPolicy", "nProcPerNode"))
_RUNTIME_PROCESSES = ("spec", "mlPolicy", "torch", "numProcPerNode")


def check(plan: Plan) -> None:
    """Check the process count and the flags of each job that trains."""
    for job in plan.nodes:
        launch = find_launch(job.main, TORCHRUN)
        _check_processes(plan, job, launch)
        if launch and plan.framework == "torch" and not _is_local_step(job, launch):
            warn(plan, job, _contradiction(plan, job, launch.written_flags))


def _check_processes(plan: Plan, job: ReplicatedJob, launch: Launch | None) -> None:
    """Check the count in torchrun's flag, or else that in its variable, if nothing seems to overrule that."""
    if launch and (flag := launch.written_flags.get("nproc-per-node")):
        warn(plan, job, _excess(job, flag.value, flag.path))
        return
    line = command_line(job.main)
    if "nproc" in line or _sets_variables(job):
        return
    if launch or not line or _may_hide_torchrun(calls(job.main)):
        _check_process_variable(plan, job)


def _sets_variables(job: ReplicatedJob) -> bool:
    """Tell whether the command names one of torchrun's variables other than to read it."""
    return bool(re.search(r"(?<![${(])PET_", command_line(job.main)))


def _is_local_step(job: ReplicatedJob, launch: Launch) -> bool:
    """Tell whether torchrun may be a step that each node takes alone, such as a test, while another command trains."""
    return launch.value("nnodes") in ("1", "1:1") and not is_only_training(job.main, launch)


def _may_hide_torchrun(found: list[list[Word]]) -> bool:
    """Tell whether all that runs is `tune` or a shell script, which are what a process count is set for."""
    return len(found) == 1 and (program(found[0]) == "tune" or any(each.text.endswith(".sh") for each in found[0][:2]))


def _excess(job: ReplicatedJob, written: str, path: FieldPath) -> Fault | None:
    """Return the fault of a process count that is above the node's GPUs."""
    processes = number(written) or 0
    if not (message := excess_processes(job, processes)):
        return None
    fix = f"set it to {whole_gpus(job.final_resources)}, or ask for {processes} GPUs"
    return Fault("too-many-processes", path, message, fix)


def _check_process_variable(plan: Plan, job: ReplicatedJob) -> None:
    """Warn of too high a count in torchrun's variable, at the field that it was made from."""
    at = index_of(job.main.get("env"), "name", _PROCESSES)
    if at is None or plan.one_process_per_cpu:
        return
    written = job.variables[_PROCESSES]
    if not (fault := _excess(job, written, ("env", at, "value"))):
        return
    sources = [*((plan.source, ("spec", *path)) for path in _JOB_PROCESSES), (plan.runtime, _RUNTIME_PROCESSES)]
    for document, path in sources:
        if document and str(dig(document.data, *path)) == written:
            plan.add_finding(document, fault.code, path, fault.message, fault.fix)
            return
    warn(plan, job, fault)


def _contradiction(plan: Plan, job: ReplicatedJob, flags: dict[str, Flag]) -> Fault | None:
    """Return the fault of the first flag with which the job's nodes can't form one group."""
    nodes = plan.node_count
    if flag := flags.get("nnodes"):
        least, most = number(flag.value.partition(":")[0]), number(flag.value.rpartition(":")[2])
        if least is None or most is None or (most == 1 and may_train_apart(plan)):
            return None
        if not any(least <= count <= most for count in group_sizes(plan, TORCHRUN)):
            message = f"--nnodes={flag.value} overrides the job, which has {nodes} node{'s' * (nodes > 1)}"
            fix = "remove the flag, as torchrun gets the count from PET_NNODES"
            return Fault("launcher-flag", flag.path, message, fix)
    if nodes == 1 or _sets_variables(job):
        return None
    if (flag := flags.get("standalone")) and group_sizes(plan, TORCHRUN) == {nodes}:
        needs_no_others = job.variables.get("PET_NNODES", "").startswith("1:")
        outcome = "trains alone" if needs_no_others else "waits for the others on its own"
        message = f"with --standalone, each of the {nodes} nodes {outcome}"
        return Fault("launcher-flag", flag.path, message, "remove the flag")
    is_static = "rdzv-backend" not in flags and "PET_RDZV_BACKEND" not in job.variables
    if (flag := flags.get("node-rank")) and is_static and job.pods > 1 and number(flag.value) is not None:
        message = f"--node-rank={flag.value} gives {job.pods} nodes the same rank"
        fix = "remove the flag, as torchrun gets the rank from PET_NODE_RANK"
        return Fault("launcher-flag", flag.path, message, fix)
    return None
