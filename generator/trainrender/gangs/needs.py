"""Sum what a gang needs before it may start."""

from trainrender.documents import Object
from trainrender.kube import resources
from trainrender.kube.quantity import LARGEST
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob


def min_resources(plan: Plan, members: list[ReplicatedJob], size: int) -> Object:
    """Sum the requests of `size` pods. Nodes come last, as they are what an elastic job can spare."""
    parts = []
    for job in sorted(members, key=lambda job: job in plan.nodes):
        pods = min(job.pods, size)
        size -= pods
        if pods:
            parts.append({name: amount.times(pods) for name, amount in resources.pod_requests(job.pod).items()})
    needs = resources.total(parts)
    for name in (name for name, amount in needs.items() if amount.nanos > LARGEST):
        plan.add_job_finding(
            "limit-exceeded", (), f"its gang needs {needs[name]} of {name}, above the limit of 2^63 - 1"
        )
    return {name: str(amount) for name, amount in needs.items()}
