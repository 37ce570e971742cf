"""Set up MPI: the job `launcher` runs mpirun, which reaches the workers of the job `node` over ssh."""

from collections.abc import Sequence

from trainrender.documents import Document
from trainrender.frameworks.steps import mpirun, trainer
from trainrender.frameworks.steps.trainer import CONTAINER_FIELDS, TRAINER_PATH, Request
from trainrender.frameworks.steps.uncounted import warn_of_neuron
from trainrender.kube.quantity import parse
from trainrender.kube.schema import BOOLEAN, COUNT, record, text
from trainrender.plan import layout
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, TRAINER, ReplicatedJob

SCHEMA = record(
    mpiImplementation=mpirun.IMPLEMENTATION,
    numProcPerNode={**COUNT, "default": 1},
    runLauncherAsNode={**BOOLEAN, "default": False},
    sshAuthMountPath={**text(4096), "default": mpirun.ROOT_SSH_FOLDER},
)
RESERVED = tuple(mpirun.variables(mpirun.OPEN_MPI, 1))


def apply(plan: Plan, request: Request) -> None:
    """Size the launcher and the workers, give them the TrainJob's settings, and connect them."""
    settings, launcher = request.settings, plan.job("launcher")
    as_node = settings.get("runLauncherAsNode", False)
    workers = _size(plan, request, launcher, plan.job("node"), as_node)
    _override(plan, request, launcher, workers, as_node)

    for job in (job for job in (launcher, workers) if job and not job.main):
        message = (
            f"the job {job.name} has no container named node, so nothing in it gets the SSH key or the job's settings"
        )
        plan.add_jobset_finding(
            "field-unused", plan.path(job, *POD, "containers"), message, "rename its main container"
        )

    plan.nodes = [job for job in plan.jobs if job is workers or (job is launcher and as_node)]
    plan.main_job = _main_job(plan, launcher, workers)
    slots = request.trainer.get("numProcPerNode") or settings.get("numProcPerNode")
    plan.procs_per_node = slots or _count_slots(plan, workers or launcher)

    setup = mpirun.setup(settings)
    trainer.refuse_reserved_env(plan, request, mpirun.variables(setup.implementation, 1).keys() - RESERVED)
    mpirun.connect(plan, launcher, workers, setup)


def recover(plan: Plan, objects: Sequence[Document]) -> bool:
    """Recognise a finished JobSet by its SSH key, and record on its plan what `apply` had."""
    if not mpirun.has_key(plan):
        return False
    launcher, workers = plan.job("launcher"), plan.job("node")
    mpirun.recover(plan, objects, plan.jobs, workers)
    plan.main_job = _main_job(plan, launcher, workers)
    return True


def _main_job(plan: Plan, launcher: ReplicatedJob | None, workers: ReplicatedJob | None) -> ReplicatedJob | None:
    return workers or (launcher if launcher and (launcher in plan.nodes or launcher.role == TRAINER) else None)


def _count_slots(plan: Plan, job: ReplicatedJob | None) -> int:
    """Count a slot for each process that the job's accelerators take, and at least one."""
    if not job:
        return 1
    devices = job.devices
    if devices.unknown_neuron and not devices.processes:
        warn_of_neuron(plan, job, "each node gets one slot", TRAINER_PATH, "numProcPerNode")
    return devices.processes or 1


def _size(
    plan: Plan, request: Request, launcher: ReplicatedJob | None, workers: ReplicatedJob | None, as_node: bool
) -> ReplicatedJob | None:
    """Set the counts, and leave the workers out if the launcher is the only node. Return the workers, if they stay."""
    if trainers := plan.with_role(TRAINER):
        trainers[0].count = 1 if trainers[0] is launcher else (request.ml_policy or {}).get("numNodes", 1)
    own_count = workers and workers.role != TRAINER and "parallelism" in workers.spec
    nodes = request.trainer.get("numNodes") if own_count else trainer.requested_nodes(request)
    if nodes is None:
        return workers
    if as_node and nodes > 1 and not (launcher and workers):
        message = f"{nodes} nodes under runLauncherAsNode need both a job named launcher and one named node"
        trainer.refuse_nodes(plan, request, message, "set it to 1, or add the missing job to the runtime")
    if not workers:
        return None
    if as_node and nodes == 1 and launcher and workers.role != TRAINER:
        layout.remove(plan, workers, heir=launcher)
        return None
    workers.count = max(nodes - 1, 1) if as_node else nodes
    return workers


def _override(
    plan: Plan, request: Request, launcher: ReplicatedJob | None, workers: ReplicatedJob | None, as_node: bool
) -> None:
    """Share the TrainJob's image, command, variables and resources out between the launcher and the workers."""
    shares = {job: list(CONTAINER_FIELDS) for job in plan.with_role(TRAINER)}
    if workers and workers not in shares and (as_node or launcher in shares):
        shares[workers] = ["env", "resourcesPerNode"]
        if launcher in shares and launcher.main.get("image") == workers.main.get("image"):
            shares[workers].append("image")
        if not as_node:
            _warn_if_lowered(plan, request, workers)
    if workers and launcher in shares and not as_node:
        shares[launcher].remove("resourcesPerNode")  # it trains nothing, so GPUs would idle there
    for job, fields in shares.items():
        trainer.override(plan, job, request.trainer, fields)
    placed = {field for fields in shares.values() for field in fields}
    trainer.warn_unplaced(plan, (field for field in CONTAINER_FIELDS if field in request.trainer.keys() - placed))


def _warn_if_lowered(plan: Plan, request: Request, workers: ReplicatedJob) -> None:
    """Warn if the TrainJob lowers the workers' resources.

    Trainer gives them to the launcher, so small ones were probably meant for it.
    """
    for side in ("requests", "limits"):
        own = workers.main.get("resources", {}).get(side, {})
        for name, amount in request.trainer.get("resourcesPerNode", {}).get(side, {}).items():
            if name in own and parse(amount).nanos < parse(own[name]).nanos:
                message = f"lowers the workers' {name} from {own[name]} to {amount}"
                fix = "resourcesPerNode sizes the workers, so size the launcher in the runtime"
                plan.add_job_finding(
                    "worker-resources-lowered", (*TRAINER_PATH, "resourcesPerNode", side, name), message, fix
                )
