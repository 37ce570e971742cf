"""Lay a TrainJob's spec.trainer over the plan. Every framework starts here."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from trainrender.documents import Object
from trainrender.kube.merge import merge, upsert
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import INITIALIZERS, POD, ROLE_LABEL, TRAINER, ReplicatedJob
from trainrender.plan.tracing import Overlay

PORT = 29500
CONTAINER_FIELDS = ("image", "command", "args", "env", "resourcesPerNode")
TRAINER_PATH = ("spec", "trainer")


class Request(NamedTuple):
    """A Request is what the TrainJob and its runtime ask of a framework."""

    trainer: Object  # the TrainJob's spec.trainer
    ml_policy: Object | None
    settings: Object  # the policy's own part of that


def request_of(plan: Plan) -> Request:
    """Read the request from the plan's TrainJob and runtime."""
    ml_policy = plan.runtime.data["spec"].get("mlPolicy") if plan.runtime else None
    settings = ml_policy[plan.ml_policy] if ml_policy and plan.ml_policy else {}
    trainer = plan.source.data["spec"].get("trainer", {}) if plan.source.kind == "TrainJob" else {}
    return Request(trainer, ml_policy, settings)


def assign(plan: Plan, request: Request, default_nodes: int = 1) -> ReplicatedJob | None:
    """Give every trainer job the TrainJob's settings, unless a feature has done that to build on them.

    Return the first, which also gets the count and holds the nodes.
    """
    trainers = plan.with_role(TRAINER)
    plan.port = PORT
    if not trainers:
        warn_unplaced(plan, request.trainer)
        return None
    job = trainers[0]
    if not plan.main_job:
        for each in trainers:
            override(plan, each, request.trainer, CONTAINER_FIELDS)
        if request.ml_policy is not None or "numNodes" in request.trainer:
            job.count = requested_nodes(request) or default_nodes
        plan.main_job, plan.nodes = job, [job]
    _count_processes(plan, job, request.trainer)
    return job


def recover(plan: Plan, nodes: Sequence[ReplicatedJob]) -> None:
    """Record on a recovered plan what `assign` had, with these jobs as its nodes."""
    plan.nodes, plan.port = list(nodes), PORT
    if nodes:
        plan.main_job = nodes[0]
        _count_processes(plan, nodes[0], request_of(plan).trainer)


def candidates(plan: Plan) -> list[ReplicatedJob]:
    """Return the jobs of a recovered plan that may train. Dropping a label must not hide them from the rules."""
    return plan.with_role(TRAINER) or [job for job in plan.jobs if job.role not in INITIALIZERS]


def jobs_that_set(plan: Plan, names: Collection[str]) -> list[ReplicatedJob]:
    """Return the trainer jobs of a recovered plan that set all of these variables."""
    return [job for job in candidates(plan) if job.variables.keys() >= set(names)]


def _count_processes(plan: Plan, job: ReplicatedJob, trainer: Object) -> None:
    processes = trainer.get("numProcPerNode")
    plan.procs_per_node = processes if isinstance(processes, int) else job.devices.processes or 1


def requested_nodes(request: Request) -> int | None:
    """Return the TrainJob's numNodes, or else the runtime's."""
    nodes: int | None = request.trainer.get("numNodes") or (request.ml_policy or {}).get("numNodes")
    return nodes


def refuse_nodes(plan: Plan, request: Request, message: str, fix: str = "") -> None:
    """Add an error at whichever numNodes is in force."""
    if "numNodes" in request.trainer:
        plan.add_job_finding("invalid-value", (*TRAINER_PATH, "numNodes"), message, fix)
    else:
        plan.add_runtime_finding("invalid-value", ("spec", "mlPolicy", "numNodes"), message, fix)


def override(plan: Plan, job: ReplicatedJob, trainer: Object, fields: Iterable[str]) -> None:
    """Lay these fields of spec.trainer over the job's main container."""
    main, target = job.main, job.target(*POD, "containers", job.main_name)
    for field in fields:
        if field not in trainer:
            continue
        own_field = "resources" if field == "resourcesPerNode" else field
        if field == "env":
            upsert(main, "env", trainer["env"])
        elif trainer[field] != {}:
            merge(main, {own_field: trainer[field]})
        plan.overlays.append(Overlay(plan.source, (*TRAINER_PATH, field), (*target, own_field)))


def refuse_reserved_env(plan: Plan, request: Request, names: Collection[str]) -> None:
    """Refuse the TrainJob's own values for these variables."""
    plan.reserved_env.update(names)
    for index, entry in enumerate(request.trainer.get("env", ())):
        if entry["name"] in names:
            message = f"{entry['name']} is set by the runtime's {plan.framework} policy"
            plan.add_job_finding("reserved-env", (*TRAINER_PATH, "env", index, "name"), message, "remove it")


def warn_unplaced(plan: Plan, fields: Iterable[str]) -> None:
    """Warn that these fields of spec.trainer have no container to go to."""
    for field in fields:
        fix = f"label the runtime's training job {ROLE_LABEL}: {TRAINER}"
        plan.add_job_finding(
            "field-unused", (*TRAINER_PATH, field), "has no effect, as the runtime has no trainer job", fix
        )


def warn_unused_processes(plan: Plan, request: Request) -> None:
    """Warn if the TrainJob sets numProcPerNode, for a framework that doesn't read it."""
    if "numProcPerNode" in request.trainer and plan.nodes:
        plan.add_job_finding(
            "field-unused", (*TRAINER_PATH, "numProcPerNode"), "has no effect, as only torch and MPI read it"
        )
