"""Set up PaddlePaddle, whose nodes meet at the first one, `head`, in collective or parameter-server mode."""

from collections.abc import Collection, Sequence

from trainrender.documents import Document, Object
from trainrender.frameworks.steps import containers, trainer
from trainrender.frameworks.steps.trainer import Request
from trainrender.kube.env import UNBUFFERED, from_field, variable
from trainrender.kube.schema import NATURAL, record
from trainrender.plan import layout
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import HEAD, ReplicatedJob

PORT = 36543
SCHEMA = record(numServers={**NATURAL, "default": 0})
RESERVED = (
    "PADDLE_JOB_ID",
    "PADDLE_NNODES",
    "PADDLE_MASTER",
    "PADDLE_SERVER_NUM",
    "PADDLE_TRAINER_NUM",
    "POD_IP_DUMMY",
)


def apply(plan: Plan, request: Request) -> None:
    """Split the head and the parameter servers off the trainer, and give each part its variables."""
    if not (job := trainer.assign(plan, request)):
        return
    trainer.warn_unused_processes(plan, request)
    plan.procs_per_node, plan.port = job.devices.processes or 1, PORT
    servers = request.settings.get("numServers", 0)
    if servers >= job.count:
        message = f"{job.count} leaves no trainer beside the runtime's numServers of {servers}"
        trainer.refuse_nodes(plan, request, message, f"ask for at least {servers + 1} nodes")
        return
    containers.add_port(job.main, PORT)
    counts = {HEAD: 1, "server": servers - 1} if servers > 1 else {HEAD: 1}
    parts = layout.split(plan, job, counts)
    for part in parts.values():
        containers.set_env(plan, part, part.main, variables(plan, part, [parts[name] for name in counts if servers]))
        containers.set_default_env(part.main, [UNBUFFERED])


def recover(plan: Plan, objects: Sequence[Document]) -> bool:
    """Recognise a finished JobSet by its variables, and record on its plan what `apply` had."""
    if nodes := trainer.jobs_that_set(plan, ("PADDLE_JOB_ID", "PADDLE_NNODES", "PADDLE_MASTER")):
        trainer.recover(plan, nodes)
        plan.procs_per_node, plan.port = nodes[0].devices.processes or 1, PORT
    return bool(nodes)


def variables(plan: Plan, job: ReplicatedJob, servers: Collection[ReplicatedJob]) -> list[Object]:
    """Return the variables for one of the plan's jobs. With no servers the mode is collective."""
    entries = [variable("PADDLE_JOB_ID", plan.name), variable("PADDLE_NNODES", plan.node_count)]
    if job is plan.nodes[0]:  # a pod serves the rendezvous only if it finds its own IP there, as text
        entries += [
            from_field("POD_IP_DUMMY", "status.podIP"),
            variable("PADDLE_MASTER", f"$(POD_IP_DUMMY):{plan.port}"),
        ]
    else:
        entries.append(variable("PADDLE_MASTER", f"{plan.head}:{plan.port}"))
    if servers:
        entries.append(variable("PADDLE_SERVER_NUM" if job in servers else "PADDLE_TRAINER_NUM", 1))
    return entries
