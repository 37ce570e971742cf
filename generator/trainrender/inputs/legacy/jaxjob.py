"""Plan a JAXJob, whose first worker is the coordinator."""

from trainrender.documents import Object
from trainrender.inputs.legacy import roles
from trainrender.inputs.legacy.definition import Definition, Role
from trainrender.inputs.legacy.planning import LegacyPlanner
from trainrender.kube.env import COMPLETION_INDEX, from_field, variable
from trainrender.plan.plan import Plan

DEFINITION = Definition(
    framework="jax",
    field="jaxReplicaSpecs",
    roles=(Role("Worker", "Never", required=True),),
    container="jax",
    port_name="jaxjob-port",
    port=6666,
    more_fields={},
)


def apply(plan: Plan, spec: Object) -> None:
    """Give the workers the operator's variables. All of them must succeed."""
    variables = [
        variable("COORDINATOR_ADDRESS", plan.head),
        variable("COORDINATOR_PORT", plan.port),
        variable("NUM_PROCESSES", plan.node_count),
        from_field("PROCESS_ID", COMPLETION_INDEX),
    ]
    roles.set_variables(plan, plan.jobs[0], variables)
    roles.succeed_with(plan, plan.jobs)


PLANNER = LegacyPlanner(DEFINITION, apply)
