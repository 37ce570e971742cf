"""Warn of a torchrun that starts more processes than there are GPUs, or whose flags contradict the job."""

from trainrender.checks.calls import Flag, Word, calls, command_line, own_flags, program
from trainrender.documents import Object, dig
from trainrender.kube.env import number
from trainrender.kube.merge import index_of
from trainrender.kube.resources import whole_gpus
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

_MODULES = ("torch.distributed.run", "torch.distributed.launch")
_CHORES = """
    echo printf set export unset source . cd pwd ls cat mkdir cp mv rm ln chmod tee tar sleep wait true exit date
    hostname ulimit nvidia-smi pip pip3 conda apt apt-get git curl wget touch grep sed awk head tail find du df free
    sync unzip rsync aws gsutil gcloud hf huggingface-cli
"""
_SWITCHES = "standalone m module no-python run-path virtual-local-rank use-env"
_VALUED = """
    nnodes nproc-per-node node-rank master-addr master-port local-addr rdzv-backend rdzv-endpoint rdzv-id rdzv-conf
    max-restarts monitor-interval start-method event-log-handler role log-dir r redirects t tee local-ranks-filter
    duplicate-stdout-filters duplicate-stderr-filters logs-specs numa-binding signals-to-handle shutdown-timeout
"""
_SHORTENED = {"nnode": "nnodes", "nproc": "nproc-per-node"}  # argparse may take a prefix, and people write these
_VALUE_COUNTS = dict.fromkeys(_SWITCHES.split(), 0) | dict.fromkeys((*_VALUED.split(), *_SHORTENED), 1)
_CHECKED_FLAGS = ("--nnode", "--nproc", "--node", "--standalone")
_PROCESSES = "PET_NPROC_PER_NODE"
_JOB_PROCESSES = (("trainer", "numProcPerNode"), ("nprocPerNode",), ("elasticPolicy", "nProcPerNode"))
_RUNTIME_PROCESSES = ("spec", "mlPolicy", "torch", "numProcPerNode")


def check(plan: Plan) -> None:
    """Check each job that trains, if it has one of torchrun's flags or a count above its GPUs. Most have neither."""
    for job in plan.nodes:
        line = command_line(job.main)
        if any(flag in line for flag in _CHECKED_FLAGS) or (plan.framework == "torch" and _may_exceed_gpus(job.main)):
            _check_job(plan, job, line)


def _may_exceed_gpus(container: Object) -> bool:
    gpus = whole_gpus(container.get("resources", {}))
    return gpus > 0 and _variable(container, _PROCESSES) not in ("", str(gpus), "auto")


def _check_job(plan: Plan, job: ReplicatedJob, line: str) -> None:
    found = calls(job.main)
    launches = [arguments for call in found if (arguments := _torchrun_arguments(call)) is not None]
    # Of several launches, one may be a step that each node takes alone.
    flags = own_flags(launches[0], _VALUE_COUNTS) if len(launches) == 1 else None
    by_name = {_SHORTENED.get(flag.name, flag.name): flag for flag in flags or ()}
    sets_variables = "PET_" in line.replace("$PET_", "").replace("{PET_", "").replace("(PET_", "")
    if flag := by_name.get("nproc-per-node"):
        if excess := _excess(job, flag.value):
            plan.add_jobset_finding("too-many-processes", plan.container_path(job, job.main, *flag.path), *excess)
    elif not sets_variables and "nproc" not in line and (flags is not None or not line or _may_hide_torchrun(found)):
        _check_process_variable(plan, job)
    if _is_local_step(by_name, found):
        return
    if by_name and plan.framework == "torch" and (clash := _contradiction(plan, job, by_name, sets_variables)):
        flag, message, fix = clash
        plan.add_jobset_finding("launcher-flag", plan.container_path(job, job.main, *flag.path), message, fix)


def _torchrun_arguments(call: list[Word]) -> list[Word] | None:
    if program(call) == "torchrun":
        return call[1:]
    if program(call).startswith("python"):
        for at, word in enumerate(call[1:-1], 1):
            if word.text == "-m":
                return call[at + 2 :] if call[at + 1].text in _MODULES else None
            if not word.text.startswith("-") or word.text == "-c":
                break
    return None


def _is_local_step(flags: dict[str, Flag], found: list[list[Word]]) -> bool:
    """Tell whether torchrun may be a step that each node takes alone, such as a test, while another command trains."""
    is_alone = "nnodes" in flags and flags["nnodes"].value in ("1", "1:1")
    return is_alone and any(_may_train(call) for call in found if _torchrun_arguments(call) is None)


def _may_train(call: list[Word]) -> bool:
    name, arguments = program(call), [word.text for word in call[1:]]
    if name.startswith("python"):
        return arguments[:2] != ["-m", "pip"] and arguments[:1] != ["-c"]
    return name not in _CHORES.split()


def _may_hide_torchrun(found: list[list[Word]]) -> bool:
    """Tell whether all that runs is `tune` or a shell script, which are what a process count is set for."""
    return len(found) == 1 and (program(found[0]) == "tune" or any(each.text.endswith(".sh") for each in found[0][:2]))


def _excess(job: ReplicatedJob, written: str) -> tuple[str, str] | None:
    processes, gpus = number(written) or 0, whole_gpus(job.final_resources)
    if not 0 < gpus < processes or job.devices.processes != gpus:  # the config may let processes share a GPU
        return None
    message = f"starts {processes} processes on a node with {gpus} GPU{'s' * (gpus > 1)}, and each needs its own"
    return message, f"set it to {gpus}, or ask for {processes} GPUs"


def _check_process_variable(plan: Plan, job: ReplicatedJob) -> None:
    """Warn of too high a count in torchrun's variable, at the field that it was made from."""
    written = _variable(job.main, _PROCESSES)
    if plan.one_process_per_cpu or not (excess := _excess(job, written)):
        return
    sources = [*((plan.source, ("spec", *path)) for path in _JOB_PROCESSES), (plan.runtime, _RUNTIME_PROCESSES)]
    for document, path in sources:
        if document and str(dig(document.data, *path)) == written:
            plan.add_finding(document, "too-many-processes", path, *excess)
            return
    at = index_of(job.main["env"], "name", _PROCESSES) or 0
    plan.add_jobset_finding("too-many-processes", plan.container_path(job, job.main, "env", at, "value"), *excess)


def _contradiction(
    plan: Plan, job: ReplicatedJob, flags: dict[str, Flag], sets_variables: bool
) -> tuple[Flag, str, str] | None:
    """Return the first flag with which the job's nodes can't form one group, a message and a fix."""
    nodes = plan.node_count
    if flag := flags.get("nnodes"):
        least, most = number(flag.value.partition(":")[0]), number(flag.value.rpartition(":")[2])
        if least is None or most is None or (most == 1 and _may_train_alone(plan)):
            return None
        if not any(least <= count <= most for count in _group_sizes(plan)):
            message = f"--nnodes={flag.value} overrides the job, which has {nodes} node{'s' * (nodes > 1)}"
            return flag, message, "remove the flag, as torchrun gets the count from PET_NNODES"
    if nodes == 1 or sets_variables or _variable(job.main, "PET_NNODES").startswith("1:"):
        return None
    if (flag := flags.get("standalone")) and _group_sizes(plan) == {nodes}:
        return flag, f"with --standalone, each of the {nodes} nodes waits for the others on its own", "remove the flag"
    is_static = "rdzv-backend" not in flags and index_of(job.main.get("env"), "name", "PET_RDZV_BACKEND") is None
    if (flag := flags.get("node-rank")) and is_static and job.pods > 1 and number(flag.value) is not None:
        message = f"--node-rank={flag.value} gives {job.pods} nodes the same rank"
        return flag, message, "remove the flag, as torchrun gets the rank from PET_NODE_RANK"
    return None


def _group_sizes(plan: Plan) -> set[int]:
    """Return how many pods may meet. A Master may only host the store, and a runtime may have further trainers."""
    launching = (job for job in plan.jobs if any(_torchrun_arguments(call) is not None for call in calls(job.main)))
    return {plan.node_count, sum(job.pods for job in launching)}


def _may_train_alone(plan: Plan) -> bool:
    """Tell whether the nodes are a PyTorchJob's workers that nothing joins, as in a sweep."""
    return not (plan.runtime or plan.job("master") or "elasticPolicy" in plan.source.data["spec"])


def _variable(container: Object, name: str) -> str:
    return next((entry.get("value", "") for entry in container.get("env", ()) if entry["name"] == name), "")
