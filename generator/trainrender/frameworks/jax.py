"""Set up JAX, which runs one process on each node and joins them at a coordinator."""

from collections.abc import Sequence

from trainrender.documents import Document
from trainrender.frameworks.steps import containers, trainer
from trainrender.frameworks.steps.trainer import PORT, Request
from trainrender.kube.env import COMPLETION_INDEX, from_field, variable
from trainrender.kube.schema import record
from trainrender.plan.plan import Plan

SCHEMA = record()
RESERVED: tuple[str, ...] = ()


def apply(plan: Plan, request: Request) -> None:
    """Give the trainer the variables that jax.distributed reads, unless the TrainJob sets them itself."""
    if not (job := trainer.assign(plan, request)):
        return
    trainer.warn_unused_processes(plan, request)
    plan.procs_per_node = 1
    variables = [
        variable("JAX_NUM_PROCESSES", job.pods),
        # The index starts again in each TPU slice, and Kubernetes can't add to it.
        *([from_field("JAX_PROCESS_ID", COMPLETION_INDEX)] if job.replicas == 1 else []),
        variable("JAX_COORDINATOR_ADDRESS", f"{plan.head}:{PORT}"),
    ]
    overridden = {entry["name"] for entry in request.trainer.get("env", ())}
    containers.set_env(plan, job, job.main, [entry for entry in variables if entry["name"] not in overridden])
    containers.add_port(job.main, PORT)


def recover(plan: Plan, objects: Sequence[Document]) -> bool:
    """Recognise a finished JobSet by its variables and port, and record on its plan what `apply` had."""
    nodes = trainer.jobs_that_set(plan, ("JAX_NUM_PROCESSES", "JAX_COORDINATOR_ADDRESS"))[:1]
    if not (nodes and any(port["containerPort"] == PORT for port in nodes[0].main.get("ports", ()))):
        return False
    trainer.recover(plan, nodes)
    plan.procs_per_node = 1
    return True
