"""Set up PyTorch, whose torchrun reads its flags from PET_* variables."""

from collections.abc import Iterator, Sequence

from trainrender.documents import Document, Object, dig
from trainrender.findings.wording import did_you_mean, shown
from trainrender.frameworks.steps import containers, torchtune, trainer
from trainrender.frameworks.steps.trainer import PORT, TRAINER_PATH, Request
from trainrender.frameworks.steps.uncounted import warn_of_uncounted
from trainrender.kube import resources
from trainrender.kube.env import COMPLETION_INDEX, from_field, number, variable
from trainrender.kube.limits import POD_COUNT
from trainrender.kube.schema import ANYTHING, COUNT_OR_WORD, NATURAL, array, choice, older, record, text
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import MAIN_CONTAINER, POD, ReplicatedJob
from trainrender.plan.tracing import Overlay

# A PyTorchJob's elasticPolicy has these too.
ELASTIC_FIELDS = {"successPolicy": choice(("", "AllWorkers"), ""), "failurePolicy": choice(("", "ByMinReplicas"), "")}
_ELASTIC = record(
    minNodes=POD_COUNT, maxNodes=POD_COUNT, maxRestarts=NATURAL, metrics=array(ANYTHING), **ELASTIC_FIELDS
)
_CONTAINER_NAMES = array(text(63), minItems=1, maxItems=8, uniqueItems=True)
_TARGET = record("jobName", "containerNames", jobName=text(253, 1), containerNames=_CONTAINER_NAMES)
SCHEMA = record(
    elasticPolicy=_ELASTIC,
    numProcPerNode=older(COUNT_OR_WORD),
    envInjection=record(targets=array(_TARGET, "jobName", maxItems=16)),
)
RESERVED = ("PET_NNODES", "PET_NPROC_PER_NODE", "PET_NODE_RANK", "PET_MASTER_ADDR", "PET_MASTER_PORT")
PROCESS_WORDS = ("auto", "cpu", "gpu")  # what Trainer 2.0 and 2.1 took in numProcPerNode


def apply(plan: Plan, request: Request) -> None:
    """Give the trainer torchrun's variables, for a plain, an elastic or a torchtune job."""
    tune, bounds = request.trainer.get("command") == torchtune.COMMAND, request.settings.get("elasticPolicy")
    tune_overrides = torchtune.runtime_overrides(plan) if tune else []  # before the TrainJob's command replaces them
    job = trainer.assign(plan, request, dig(bounds, "maxNodes") or dig(bounds, "minNodes") or 1)
    processes = _processes(plan, request, job) if job else 1
    targets = list(_injection_targets(plan, request))
    if job and bounds is not None:
        from trainrender.frameworks.steps import elastic_policy

        if tune:
            plan.add_job_finding(
                "not-supported", (*TRAINER_PATH, "command"), "`tune run` can't be elastic", "use another runtime"
            )
        elastic_policy.apply(plan, request, job, processes, targets)
        return
    variables = [
        variable("PET_NNODES", plan.node_count or 1),
        variable("PET_NPROC_PER_NODE", processes),
        from_field("PET_NODE_RANK", COMPLETION_INDEX),
    ]
    master = [variable("PET_MASTER_ADDR", plan.head), variable("PET_MASTER_PORT", PORT)]
    for target, container in targets:
        containers.set_env(plan, target, container, variables + master)
    if not job:
        return
    containers.set_env(plan, job, job.main, variables if tune else variables + master)
    containers.add_port(job.main, PORT)
    if tune:
        torchtune.extend_command(plan, request, job, processes, tune_overrides)


def recover(plan: Plan, objects: Sequence[Document]) -> bool:
    """Recognise a finished JobSet by torchrun's variables, and record on its plan what `apply` had."""
    from trainrender.frameworks.steps import elastic

    counts = ("PET_NNODES", "PET_NPROC_PER_NODE")
    static = trainer.jobs_that_set(plan, (*counts, "PET_NODE_RANK"))
    if not (nodes := static or trainer.jobs_that_set(plan, (*counts, "PET_RDZV_ENDPOINT"))):
        return False
    trainer.recover(plan, nodes)
    plan.procs_per_node = number(nodes[0].variables["PET_NPROC_PER_NODE"]) or nodes[0].devices.processes or 1
    elastic.recover(plan)
    return True


def cpu_processes(per_node: Object, merged: Object) -> int:
    """Count the processes of a node without accelerators.

    The TrainJob's CPUs decide if it names any, even where the runtime's request outlives the merge.
    """
    return resources.cpus(per_node) or resources.cpus(merged) or 1


def _processes(plan: Plan, request: Request, job: ReplicatedJob) -> int | str:
    wanted: int | str = request.trainer.get("numProcPerNode") or request.settings.get("numProcPerNode", "auto")
    devices = job.devices
    if devices.needs_number and wanted in ("auto", "gpu"):
        wanted = devices.processes
    elif wanted == "gpu" and resources.gpus(job.final_resources):
        wanted = "auto"
    elif wanted == "cpu" or (wanted == "auto" and not devices.has_gpu):
        plan.one_process_per_cpu |= wanted == "cpu"
        is_patched = resources.cpus(job.final_resources) != resources.cpus(job.main.get("resources", {}))
        wanted = cpu_processes({} if is_patched else request.trainer.get("resourcesPerNode", {}), job.final_resources)
        warn_of_uncounted(plan, job, wanted)
    if "numProcPerNode" in request.trainer:
        target = job.target(*POD, "containers", job.main_name, "env", "PET_NPROC_PER_NODE", "value")
        plan.overlays.append(Overlay(plan.source, (*TRAINER_PATH, "numProcPerNode"), target))
    plan.procs_per_node = wanted if isinstance(wanted, int) else devices.processes or 1
    return wanted


def _injection_targets(plan: Plan, request: Request) -> Iterator[tuple[ReplicatedJob, Object]]:
    """Yield the further containers that the runtime's envInjection names."""

    def refuse(code: str, path: tuple[str | int, ...], message: str, fix: str) -> None:
        where = ("spec", "mlPolicy", "torch", "envInjection", "targets", *path)
        plan.add_runtime_finding(code, where, message, fix)

    for index, target in enumerate(dig(request.settings, "envInjection", "targets") or ()):
        if not (job := plan.job(target["jobName"])):
            fix = did_you_mean(target["jobName"], (job.name for job in plan.jobs))
            refuse("unknown-reference", (index, "jobName"), f"there is no job {shown(target['jobName'])}", fix)
            continue
        for position, name in enumerate(target["containerNames"]):
            path = (index, "containerNames", position)
            if name == MAIN_CONTAINER:
                refuse("invalid-value", path, f"{name} may not be a target", "remove it: the trainer gets them anyway")
            elif container := job.container(name):
                yield job, container
            else:
                fix = did_you_mean(name, (container["name"] for container in job.containers))
                refuse("unknown-reference", path, f"the job {job.name} has no container {shown(name)}", fix)
