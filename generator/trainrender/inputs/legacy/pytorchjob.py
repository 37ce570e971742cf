"""Plan a PyTorchJob, with or without a Master, and elastic or not."""

import re
from collections.abc import Sequence

from trainrender.documents import Document, Object
from trainrender.findings.wording import shown
from trainrender.frameworks.steps import elastic
from trainrender.frameworks.steps.uncounted import warn_of_neuron
from trainrender.frameworks.torch import ELASTIC_FIELDS
from trainrender.inputs.legacy import rendezvous, roles
from trainrender.inputs.legacy.definition import Definition, Role
from trainrender.inputs.legacy.planning import LegacyPlanner
from trainrender.kube.env import number, variable
from trainrender.kube.limits import POD_COUNT
from trainrender.kube.schema import ANYTHING, BOOLEAN, COUNT, COUNT_OR_WORD, NATURAL, STRING, array, record
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import HEAD, ReplicatedJob

_ELASTIC = record(
    minReplicas=POD_COUNT,
    maxReplicas=POD_COUNT,
    maxRestarts=NATURAL,
    nProcPerNode=COUNT,
    rdzvBackend={**STRING, "default": ""},
    rdzvHost={**STRING, "default": ""},
    rdzvPort={**COUNT, "maximum": 65535},
    rdzvId=STRING,
    rdzvConf=array(record(key=STRING, value=STRING)),
    standalone=BOOLEAN,
    metrics=array(ANYTHING),
    **ELASTIC_FIELDS,
)
DEFINITION = Definition(
    framework="torch",
    field="pytorchReplicaSpecs",
    roles=(Role("Master", "OnFailure", single=True), Role("Worker", "OnFailure")),
    container="pytorch",
    port_name="pytorchjob-port",
    port=23456,
    more_fields={"nprocPerNode": COUNT_OR_WORD, "elasticPolicy": _ELASTIC},
)

_POLICY = ("spec", "elasticPolicy")


def apply(plan: Plan, spec: Object) -> None:
    """Give every pod torchrun's variables, and lay the jobs out so that their ranks are the operator's."""
    master, workers, policy = plan.job("master"), plan.job("worker"), spec.get("elasticPolicy")
    variables = [variable("PET_NPROC_PER_NODE", _processes(plan, spec))]
    if master:
        variables += _master_variables(plan, str(spec.get("nprocPerNode")))
    if policy is not None and workers:
        _apply_elastic(plan, policy, master, workers, variables)
    else:
        if policy is not None:
            plan.add_job_finding(
                "missing-field", ("spec", DEFINITION.field, "Worker"), "an elasticPolicy needs workers"
            )
        for job in plan.jobs:
            roles.set_variables(plan, job, [*variables, variable("PET_NNODES", plan.node_count)])
        roles.succeed_with(plan, [master or workers])
    if master:
        roles.label_as_master(master)
        for job in plan.jobs:
            roles.use_one_job_per_pod(job)
    _count_accelerators(plan)


def recover(plan: Plan, objects: Sequence[Document]) -> None:
    """Read the process count, and an elastic job's bounds and port, off torchrun's variables."""
    last = plan.nodes[-1]
    plan.procs_per_node = number(last.variables.get("PET_NPROC_PER_NODE", "")) or max(last.gpus, 1)
    if elastic.recover(plan) and not plan.job("master"):
        plan.port = number(last.variables["PET_RDZV_ENDPOINT"].rpartition(":")[2]) or plan.port


def _processes(plan: Plan, spec: Object) -> str:
    older = spec.get("elasticPolicy", {}).get("nProcPerNode")
    if older and "nprocPerNode" in spec:
        plan.add_job_finding(
            "conflicting-fields", (*_POLICY, "nProcPerNode"), "can't be set beside spec.nprocPerNode", "remove it"
        )
    wanted = str(spec.get("nprocPerNode", older or "auto"))
    if not re.fullmatch("[1-9][0-9]{0,8}|auto|cpu|gpu|xpu", wanted):
        plan.add_job_finding(
            "invalid-value", ("spec", "nprocPerNode"), f"must be a number from 1, auto, cpu or gpu, not {shown(wanted)}"
        )
        wanted = "auto"
    plan.procs_per_node = int(wanted) if wanted.isdigit() else max(plan.jobs[-1].gpus, 1)
    return wanted


def _count_accelerators(plan: Plan) -> None:
    """Write a number for `auto` where torchrun may not find the devices. Each role counts its own."""
    for job in plan.nodes:
        devices = job.devices
        if not (devices.needs_number or devices.unknown_neuron):
            continue
        for entry in job.main.get("env", ()):
            if entry["name"] != "PET_NPROC_PER_NODE" or entry.get("value") not in ("auto", "gpu"):
                continue
            if devices.needs_number:
                entry["value"] = str(devices.processes)
                if job is plan.nodes[-1]:
                    plan.procs_per_node = devices.processes
            elif not devices.has_gpu:
                warn_of_neuron(plan, job, "torchrun starts a process for each CPU", ("spec",), "nprocPerNode")


def _master_variables(plan: Plan, processes: str) -> list[Object]:
    return [
        *(variable(f"{prefix}MASTER_ADDR", plan.head) for prefix in ("", "PET_")),
        *(variable(f"{prefix}MASTER_PORT", plan.port) for prefix in ("", "PET_")),
        variable("WORLD_SIZE", plan.node_count * (plan.procs_per_node if processes.isdigit() else 1)),
        roles.rank("RANK"),
        roles.rank("PET_NODE_RANK"),
    ]


def _apply_elastic(
    plan: Plan, policy: Object, master: ReplicatedJob | None, workers: ReplicatedJob, variables: list[Object]
) -> None:
    bounds, host = _bounds(plan, policy, workers), policy.get("rdzvHost")
    names = "|".join(map(re.escape, plan.written_names))
    on_head = not host or bool(re.match(rf"({names})-(master|worker)-[0-9]+(\.|$)", host))
    # torchrun ranks nodes by name, and rank 0 belongs to the Master if there is one.
    name = "store" if master else HEAD
    port = policy.get("rdzvPort") or roles.port_of(workers, DEFINITION)
    variables += elastic.variables(bounds, f"{plan.address(name) if on_head else host}:{port}", policy)
    for job in plan.jobs:
        roles.set_variables(plan, job, variables, elastic.DEFAULTS)
    hosts_store = on_head and policy.get("rdzvBackend", "c10d") == "c10d"
    head, rest = elastic.split_head(plan, workers, bounds, name, hosts_store)
    if master:
        roles.succeed_with(plan, [master])
    else:
        plan.port = port
        roles.label_as_master(head)
        elastic.let_shrink(plan, head, rest, policy)
        roles.succeed_with(plan, [head, rest] if policy.get("successPolicy") else [head])
    _warn_of_lost_fields(plan, policy, master, head)


def _bounds(plan: Plan, policy: Object, workers: ReplicatedJob) -> elastic.Bounds:
    least: int = policy.get("minReplicas") or policy.get("maxReplicas") or workers.count
    most: int = policy.get("maxReplicas", least)
    if least > most:
        plan.add_job_finding("conflicting-fields", (*_POLICY, "minReplicas"), f"{least} is above maxReplicas, {most}")
    elif plan.node_count < least:
        message = f"needs {least} pods, but the job has {plan.node_count} and nothing will scale it up"
        plan.add_job_finding("conflicting-fields", _POLICY, message, "raise the workers' replicas")
    elif plan.node_count > most:
        message = f"allows {most} of the job's {plan.node_count} pods to train, and nothing will scale the others away"
        plan.add_job_finding("legacy-field", _POLICY, message, "raise maxReplicas")
    return elastic.Bounds(least, most)


def _warn_of_lost_fields(plan: Plan, policy: Object, master: ReplicatedJob | None, head: ReplicatedJob) -> None:
    if "metrics" in policy:
        message = "nothing autoscales a JobSet: the job starts with its replicas, and replaces those that it loses"
        plan.add_job_finding("legacy-field", (*_POLICY, "metrics"), message, "remove it")
    if master:
        for field in filter(policy.get, ELASTIC_FIELDS):
            plan.add_job_finding(
                "legacy-field", (*_POLICY, field), "has no effect beside a Master, which decides", "remove it"
            )
    elif policy.get("failurePolicy"):
        ending = "and the job fails when worker 0 does, or gives up waiting"
        if head.pod["restartPolicy"] != "Never":
            ending = "and so is worker 0, as its restartPolicy is not Never: below minReplicas the job waits"
        message = f"is approximated: failed workers are replaced, {ending}"
        plan.add_job_finding("legacy-field", (*_POLICY, "failurePolicy"), message)


PLANNER = LegacyPlanner(DEFINITION, apply, rendezvous.warn_if_missing, recover)
