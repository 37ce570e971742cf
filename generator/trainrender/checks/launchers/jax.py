"""Warn of several JAX nodes that each look for their coordinator on loopback."""

from trainrender.checks.calls import calls
from trainrender.checks.launchers import Launch, may_train
from trainrender.checks.launchers.nodes import is_first_node, is_loopback, loopback_fault, warn
from trainrender.plan.plan import Plan


def check(plan: Plan) -> None:
    """Check the address that each job's last program gets, unless that is told to run alone."""
    for job in plan.nodes:
        programs = list(filter(may_train, calls(job.main)))
        if not programs or is_first_node(plan, job):
            continue
        variables = Launch(job.main, programs[-1], []).variables
        address, size = variables.get("JAX_COORDINATOR_ADDRESS"), variables.get("JAX_NUM_PROCESSES")
        if address and is_loopback(address.value) and size and size.value != "1":
            is_ours_to_set = plan.runtime and plan.framework == "jax"
            fix = "remove it, as the runtime sets it" if is_ours_to_set else "give it the address of the first node"
            warn(plan, job, loopback_fault(plan, address, fix))
