"""Warn of several nodes whose torchruns each look for the others on loopback, where they find only themselves."""

from trainrender import bundled
from trainrender.checks.calls import Flag, program
from trainrender.checks.launchers import TORCHRUN, Launch, find_launch
from trainrender.checks.launchers.nodes import is_first_node, is_loopback, loopback_fault, may_train_apart, warn
from trainrender.documents import dig
from trainrender.kube.env import number
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

_ENDPOINT = "--rdzv-endpoint=$(PET_MASTER_ADDR):$(PET_MASTER_PORT)"
_ELASTIC_FIELDS = {"PET_RDZV_ENDPOINT": "rdzvHost", "PET_STANDALONE": "standalone"}  # of a PyTorchJob
_NUM_NODES = ("spec", "trainer", "numNodes")


def check(plan: Plan) -> None:
    """Check where each job's torchrun or `tune run` meets the others."""
    for job in plan.nodes:
        launch = None if is_first_node(plan, job) else find_launch(job.main, TORCHRUN)
        if launch and _awaits_others(plan, launch) and (fault := _fault(plan, launch)):
            _warn(plan, job, launch, *fault)


def _setting(launch: Launch, name: str) -> Flag | None:
    """Return one of torchrun's flags, or else the variable that it takes the flag's default from."""
    return launch.flags.get(name) or launch.variables.get(f"PET_{name.upper().replace('-', '_')}")


def _awaits_others(plan: Plan, launch: Launch) -> bool:
    if not (nodes := _setting(launch, "nnodes")):
        return False
    most = number(nodes.value.rpartition(":")[2])
    return most > 1 if most else not may_train_apart(plan)


def _fault(plan: Plan, launch: Launch) -> tuple[Flag, str] | None:
    """Return the setting that puts the rendezvous on loopback, and the words for it. This follows torchrun's order."""
    backend, endpoint, master = (_setting(launch, name) for name in ("rdzv-backend", "rdzv-endpoint", "master-addr"))
    if "standalone" in launch.flags or (backend and backend.value not in ("static", "c10d")):
        return None  # the first is a `launcher-flag`, and etcd on loopback may be a sidecar that reaches a real one
    if (standalone := launch.variables.get("PET_STANDALONE")) and number(standalone.value):
        return standalone, "in standalone mode"
    if endpoint and endpoint.value:
        return (endpoint, f"with the endpoint {endpoint.value}") if is_loopback(endpoint.value) else None
    is_static = not backend or backend.value == "static"
    is_tune = program(launch.call) == "tune"
    if master and is_static and not is_tune:
        return (master, f"with the master at {master.value}") if is_loopback(master.value) else None
    return _missing_address(plan, launch, None if is_static else backend) if launch.sees_all_variables else None


def _missing_address(plan: Plan, launch: Launch, c10d: Flag | None) -> tuple[Flag, str] | None:
    call = Flag("", "", launch.field)
    if program(launch.call) == "tune":
        is_distributed = launch.flags or any(word.text.endswith("_distributed") for word in launch.call[2:3])
        return (call, "as `tune run` has no --rdzv-endpoint") if is_distributed else None
    if may_train_apart(plan) and "rdzv-backend" not in launch.flags:
        return None  # the PyTorchJob's planner warns of this, as it can also read ConfigMaps
    return (c10d, "as c10d has no --rdzv-endpoint") if c10d else (call, "as torchrun has no --master-addr")


def _warn(plan: Plan, job: ReplicatedJob, launch: Launch, setting: Flag, cause: str) -> None:
    """Warn at the setting. If that is ours, warn at the job's field that led to it."""
    fault = loopback_fault(plan, setting, _fix(job, launch, setting), cause)
    path = plan.container_path(job, job.main, *setting.path)
    field = _ELASTIC_FIELDS.get(setting.name, "")
    if dig(plan.source.data, "spec", "elasticPolicy", field):
        plan.add_job_finding(fault.code, ("spec", "elasticPolicy", field), fault.message, "remove it")
    elif plan.trace(path)[0].file.startswith(bundled.PLACE) and dig(plan.source.data, *_NUM_NODES):
        fix = f"set it to 1, or replace the runtime's command with one that has {_ENDPOINT}"
        plan.add_job_finding(fault.code, _NUM_NODES, fault.message, fix)
    else:
        warn(plan, job, fault)


def _fix(job: ReplicatedJob, launch: Launch, setting: Flag) -> str:
    endpoint, master = (job.variables.get(name) for name in ("PET_RDZV_ENDPOINT", "PET_MASTER_ADDR"))
    if setting.name == "PET_STANDALONE" or (endpoint and not is_loopback(endpoint)):
        return f"remove {_spelt(setting)}"
    if not master or is_loopback(master):
        return "give it the address of the first node"
    if program(launch.call) == "tune" or (setting.name != "rdzv-backend" and _setting(launch, "rdzv-backend")):
        return f"pass {_ENDPOINT}"
    return f"remove {_spelt(setting)}, as torchrun already gets the first node's address"


def _spelt(setting: Flag) -> str:
    return setting.name if setting.name.startswith("PET_") else f"--{setting.name}"
