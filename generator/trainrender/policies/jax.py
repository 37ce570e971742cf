"""JAX: one process a node, which jax.distributed joins at a coordinator."""

from trainrender.kube.env import COMPLETION_INDEX, from_field, variable
from trainrender.kube.schema import record
from trainrender.plan import Plan
from trainrender.policies import containers, trainer
from trainrender.policies.trainer import PORT, Request

SCHEMA = record()
RESERVED: tuple[str, ...] = ()


def apply(plan: Plan, request: Request) -> None:
    if not (job := trainer.assign(plan, request)):
        return
    trainer.warn_unused_processes(plan, request)
    plan.procs_per_node = 1
    variables = [
        variable("JAX_NUM_PROCESSES", job.count),
        from_field("JAX_PROCESS_ID", COMPLETION_INDEX),
        variable("JAX_COORDINATOR_ADDRESS", f"{plan.head}:{PORT}"),
    ]
    overridden = {entry["name"] for entry in request.trainer.get("env", ())}
    containers.inject(plan, job, job.main, [entry for entry in variables if entry["name"] not in overridden])
    containers.expose(job.main, PORT)
