"""PaddlePaddle: its launcher meets at the first node, `head`, in collective or parameter-server mode."""

from collections.abc import Collection

from trainrender.documents import Object
from trainrender.kube.env import UNBUFFERED, from_field, variable
from trainrender.kube.schema import NATURAL, record
from trainrender.plan import HEAD, Plan, ReplicatedJob
from trainrender.policies import containers, layout, trainer
from trainrender.policies.trainer import Request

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
    if not (job := trainer.assign(plan, request)):
        return
    trainer.warn_unused_processes(plan, request)
    plan.procs_per_node, plan.port = max(job.gpus, 1), PORT
    servers = request.settings.get("numServers", 0)
    if servers >= job.count:
        message = f"{job.count} leaves no trainer beside the runtime's numServers of {servers}"
        trainer.refuse_nodes(plan, request, message, f"ask for at least {servers + 1} nodes")
        return
    containers.expose(job.main, PORT)
    counts = {HEAD: 1, "server": servers - 1} if servers > 1 else {HEAD: 1}
    parts = layout.split(plan, job, counts)
    for part in parts.values():
        containers.inject(plan, part, part.main, variables(plan, part, [parts[name] for name in counts if servers]))
        containers.offer(part.main, [UNBUFFERED])


def variables(plan: Plan, job: ReplicatedJob, servers: Collection[ReplicatedJob]) -> list[Object]:
    """For one of the plan's nodes. With no servers the mode is collective."""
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
