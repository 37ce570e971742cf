"""A runtime's torch.elasticPolicy, which Trainer 2.0 accepted and ignored."""

from trainrender.documents import Object
from trainrender.kube.env import UNBUFFERED, variable
from trainrender.kube.limits import POD_COUNT
from trainrender.kube.schema import ANYTHING, NATURAL, array, record
from trainrender.plan import HEAD, INITIALIZERS, Plan, ReplicatedJob
from trainrender.policies import containers, elastic, layout, trainer
from trainrender.policies.trainer import PORT, Request

SCHEMA = record(
    minNodes=POD_COUNT, maxNodes=POD_COUNT, maxRestarts=NATURAL, metrics=array(ANYTHING), **elastic.POLICY_FIELDS
)

_PATH = ("spec", "mlPolicy", "torch", "elasticPolicy")


def default_nodes(settings: Object) -> int:
    return int(settings.get("maxNodes") or settings.get("minNodes") or 1)


def apply(
    plan: Plan, request: Request, job: ReplicatedJob, processes: int | str, targets: list[tuple[ReplicatedJob, Object]]
) -> None:
    settings = request.settings["elasticPolicy"]
    bounds = _bounds(plan, request, job, settings)
    variables = elastic.variables(bounds, f"{plan.address(HEAD)}:{PORT}", settings)
    variables.append(variable("PET_NPROC_PER_NODE", processes))
    trainer.reserve(
        plan, request, {"PET_RDZV_BACKEND", "PET_RDZV_ENDPOINT", "PET_MAX_RESTARTS"} & {v["name"] for v in variables}
    )
    for target, container in ((job, job.main), *targets):
        containers.inject(plan, target, container, variables)
    containers.offer(job.main, [UNBUFFERED, *elastic.DEFAULTS])
    containers.expose(job.main, PORT)

    head, rest = elastic.split_head(plan, job, bounds)
    elastic.let_shrink(head, rest, settings)
    if plan.spec.get("successPolicy", {"operator": "All"}) == {"operator": "All"}:  # the runtime's own rule stands
        deciding = [
            other for other in plan.jobs if other.role not in INITIALIZERS and other.name not in plan.awaited(head)
        ]
        layout.decide_success(plan, (other for other in deciding if other is not rest or settings.get("successPolicy")))


def _bounds(plan: Plan, request: Request, job: ReplicatedJob, settings: Object) -> elastic.Bounds:
    """With no maxNodes, a job may have as many as it asks for."""
    most: int = settings.get("maxNodes") or max(job.count, settings.get("minNodes", 1))
    least: int = settings.get("minNodes", most)
    if "metrics" in settings:
        message = "has no effect, as nothing autoscales a JobSet: the job starts numNodes, and replaces those it loses"
        plan.findings.append(request.runtime.finding("field-unused", (*_PATH, "metrics"), message, "remove it"))
    if least > most:
        message = f"{least} is above maxNodes, {most}"
        plan.findings.append(request.runtime.finding("conflicting-fields", (*_PATH, "minNodes"), message))
    elif not least <= job.count <= most:
        trainer.refuse_nodes(plan, request, f"{job.count} is outside the runtime's elastic bounds, {least} to {most}")
    return elastic.Bounds(least, most)
