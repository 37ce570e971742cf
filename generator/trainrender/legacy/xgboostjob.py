"""XGBoostJob: a Master that runs the tracker, and workers that rank after it."""

from trainrender.documents import Object
from trainrender.kube.env import variable
from trainrender.legacy import roles
from trainrender.legacy.shape import Role, Shape
from trainrender.plan import Plan

SHAPE = Shape(
    framework="xgboost",
    field="xgbReplicaSpecs",
    roles=(Role("Master", "Never", single=True, required=True), Role("Worker", "Never")),
    container="xgboost",
    port_name="xgboostjob-port",
    port=9999,
    more_fields={},
)


def apply(plan: Plan, spec: Object) -> None:
    variables = [
        variable("MASTER_ADDR", plan.head),
        variable("MASTER_PORT", plan.port),
        variable("WORLD_SIZE", plan.node_count),
        roles.rank("RANK"),
    ]
    if workers := plan.job("worker"):
        roles.one_pod_a_job(workers)
        variables.append(variable("WORKER_PORT", roles.port_of(workers, SHAPE)))
        variables.append(variable("WORKER_ADDRS", ",".join(plan.addresses(workers))))
    for job in plan.jobs:
        roles.set_variables(plan, job, variables)
    roles.lead(plan.jobs[0])
    roles.decide_success(plan, plan.jobs[:1])
