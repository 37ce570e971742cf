"""JAXJob: workers, of which the first is the coordinator."""

from trainrender.documents import Object
from trainrender.kube.env import COMPLETION_INDEX, from_field, variable
from trainrender.legacy import roles
from trainrender.legacy.shape import Role, Shape
from trainrender.plan import Plan

SHAPE = Shape(
    framework="jax",
    field="jaxReplicaSpecs",
    roles=(Role("Worker", "Never", required=True),),
    container="jax",
    port_name="jaxjob-port",
    port=6666,
    more_fields={},
)


def apply(plan: Plan, spec: Object) -> None:
    variables = [
        variable("COORDINATOR_ADDRESS", plan.head),
        variable("COORDINATOR_PORT", plan.port),
        variable("NUM_PROCESSES", plan.node_count),
        from_field("PROCESS_ID", COMPLETION_INDEX),
    ]
    roles.set_variables(plan, plan.jobs[0], variables)
    roles.decide_success(plan, plan.jobs)
