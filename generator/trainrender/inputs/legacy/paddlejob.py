"""Plan a PaddleJob, which is collective or has its Masters as parameter servers."""

from collections.abc import Sequence

from trainrender.documents import Document, Object
from trainrender.frameworks import paddle
from trainrender.inputs.legacy import roles
from trainrender.inputs.legacy.definition import Definition, Role
from trainrender.inputs.legacy.planning import LegacyPlanner
from trainrender.kube.schema import ANYTHING, NATURAL, array, record
from trainrender.plan import layout
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import HEAD

_ELASTIC = record(minReplicas=NATURAL, maxReplicas=NATURAL, maxRestarts=NATURAL, metrics=array(ANYTHING))
DEFINITION = Definition(
    framework="paddle",
    field="paddleReplicaSpecs",
    roles=(Role("Master", "OnFailure"), Role("Worker", "OnFailure")),
    container="paddle",
    port_name="master",
    port=paddle.PORT,
    more_fields={"elasticPolicy": _ELASTIC},
)


def apply(plan: Plan, spec: Object) -> None:
    """Split the first pod off as the head, and give every pod the operator's variables."""
    first = plan.jobs[0]
    plan.procs_per_node = max(plan.jobs[-1].gpus, 1)
    parts = list(layout.split(plan, first, {HEAD: 1}).values())
    servers = parts if first.name == "master" else []
    for job in plan.jobs:
        roles.set_variables(plan, job, paddle.variables(plan, job, servers))
    roles.label_as_master(parts[0])
    roles.succeed_with(plan, parts)
    if "elasticPolicy" in spec:
        message = "has no effect, as under the operator: the job keeps its size"
        plan.add_job_finding("legacy-field", ("spec", "elasticPolicy"), message, "remove it")


def recover(plan: Plan, objects: Sequence[Document]) -> None:
    """Count the processes again."""
    plan.procs_per_node = max(plan.nodes[-1].gpus, 1)


PLANNER = LegacyPlanner(DEFINITION, apply, recover=recover)
