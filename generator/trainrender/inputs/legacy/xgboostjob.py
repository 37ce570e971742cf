"""Plan an XGBoostJob, whose Master runs the tracker and whose workers rank after it."""

from trainrender.documents import Object
from trainrender.inputs.legacy import roles
from trainrender.inputs.legacy.definition import Definition, Role
from trainrender.inputs.legacy.planning import LegacyPlanner
from trainrender.kube.env import variable
from trainrender.plan.plan import Plan

DEFINITION = Definition(
    framework="xgboost",
    field="xgbReplicaSpecs",
    roles=(Role("Master", "Never", single=True, required=True), Role("Worker", "Never")),
    container="xgboost",
    port_name="xgboostjob-port",
    port=9999,
    more_fields={},
)


def apply(plan: Plan, spec: Object) -> None:
    """Give every pod the operator's variables, and let the Master decide success."""
    variables = [
        variable("MASTER_ADDR", plan.head),
        variable("MASTER_PORT", plan.port),
        variable("WORLD_SIZE", plan.node_count),
        roles.rank("RANK"),
    ]
    if workers := plan.job("worker"):
        roles.use_one_job_per_pod(workers)
        variables.append(variable("WORKER_PORT", roles.port_of(workers, DEFINITION)))
        variables.append(variable("WORKER_ADDRS", ",".join(plan.addresses(workers))))
    for job in plan.jobs:
        roles.set_variables(plan, job, variables)
    roles.label_as_master(plan.jobs[0])
    roles.succeed_with(plan, plan.jobs[:1])


PLANNER = LegacyPlanner(DEFINITION, apply)
