"""PaddleJob: collective, or with Masters as parameter servers."""

from trainrender.documents import Object
from trainrender.kube.schema import ANYTHING, NATURAL, array, record
from trainrender.legacy import roles
from trainrender.legacy.shape import Role, Shape
from trainrender.plan import HEAD, Plan
from trainrender.policies import layout, paddle

_ELASTIC = record(minReplicas=NATURAL, maxReplicas=NATURAL, maxRestarts=NATURAL, metrics=array(ANYTHING))
SHAPE = Shape(
    framework="paddle",
    field="paddleReplicaSpecs",
    roles=(Role("Master", "OnFailure"), Role("Worker", "OnFailure")),
    container="paddle",
    port_name="master",
    port=paddle.PORT,
    more_fields={"elasticPolicy": _ELASTIC},
)


def apply(plan: Plan, spec: Object) -> None:
    first = plan.jobs[0]
    plan.procs_per_node = max(plan.jobs[-1].gpus, 1)
    parts = list(layout.split(plan, first, {HEAD: 1}).values())
    for job in plan.jobs:
        roles.set_variables(plan, job, paddle.variables(plan, job, parts if first.name == "master" else []))
    roles.lead(parts[0])
    roles.decide_success(plan, parts)
    if "elasticPolicy" in spec:
        message = "has no effect, as under the operator: the job keeps its size"
        plan.report("legacy-field", ("spec", "elasticPolicy"), message, "remove it")
