"""Apply a runtime's torch.elasticPolicy, which Trainer 2.0 accepted and ignored."""

from trainrender.documents import Object
from trainrender.frameworks.steps import containers, elastic, trainer
from trainrender.frameworks.steps.trainer import PORT, Request
from trainrender.kube.env import UNBUFFERED, variable
from trainrender.plan import layout
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import HEAD, INITIALIZERS, ReplicatedJob

_PATH = ("spec", "mlPolicy", "torch", "elasticPolicy")
_RESERVED = ("PET_RDZV_BACKEND", "PET_RDZV_ENDPOINT", "PET_MAX_RESTARTS")  # those of them that the policy sets


def apply(
    plan: Plan, request: Request, job: ReplicatedJob, processes: int | str, targets: list[tuple[ReplicatedJob, Object]]
) -> None:
    """Make the trainer elastic. The targets are further containers that get torchrun's variables."""
    settings = request.settings["elasticPolicy"]
    bounds = _bounds(plan, request, job, settings)
    variables = elastic.variables(bounds, f"{plan.address(HEAD)}:{PORT}", settings)
    variables.append(variable("PET_NPROC_PER_NODE", processes))
    trainer.refuse_reserved_env(plan, request, [entry["name"] for entry in variables if entry["name"] in _RESERVED])
    for target, container in ((job, job.main), *targets):
        containers.set_env(plan, target, container, variables)
    containers.set_default_env(job.main, [UNBUFFERED, *elastic.DEFAULTS])
    containers.add_port(job.main, PORT)

    head, rest = elastic.split_head(plan, job, bounds)
    elastic.let_shrink(plan, head, rest, settings)
    if plan.spec.get("successPolicy", {"operator": "All"}) == {"operator": "All"}:  # the runtime's own rule stands
        deciding = [
            other for other in plan.jobs if other.role not in INITIALIZERS and other.name not in plan.awaited(head)
        ]
        needs_all_workers = settings.get("successPolicy")
        layout.succeed_with(plan, (other for other in deciding if needs_all_workers or other is not rest))


def _bounds(plan: Plan, request: Request, job: ReplicatedJob, settings: Object) -> elastic.Bounds:
    """Work out the bounds and check the job against them.

    With no maxNodes, it may have as many nodes as it asks for.
    """
    most: int = settings.get("maxNodes") or max(job.count, settings.get("minNodes", 1))
    least: int = settings.get("minNodes", most)
    if "metrics" in settings:
        message = "has no effect, as nothing autoscales a JobSet: the job starts numNodes, and replaces those it loses"
        plan.add_runtime_finding("field-unused", (*_PATH, "metrics"), message, "remove it")
    if least > most:
        message = f"{least} is above maxNodes, {most}"
        plan.add_runtime_finding("conflicting-fields", (*_PATH, "minNodes"), message)
    elif not least <= job.count <= most:
        trainer.refuse_nodes(plan, request, f"{job.count} is outside the runtime's elastic bounds, {least} to {most}")
    return elastic.Bounds(least, most)
