"""Warn of pods that can't find each other by name."""

from trainrender.documents import dig
from trainrender.findings import FieldPath
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import INITIALIZERS, POD, ReplicatedJob


def check(plan: Plan) -> None:
    """Check that the pods have names in DNS, and ask a resolver that knows them."""
    has_hostnames = dig(plan.spec, "network", "enableDNSHostnames") is not False
    if plan.framework != "plain":
        _warn_of_dead_addresses(plan, has_hostnames)
    if has_hostnames:
        _warn_of_host_resolvers(plan)


def _warn_of_dead_addresses(plan: Plan, has_hostnames: bool) -> None:
    paths: list[FieldPath] = [
        plan.path(job, "template", "spec", "completionMode")
        for job in plan.nodes
        if job.spec["completionMode"] != "Indexed"
    ]
    if not has_hostnames:
        paths.append(("spec", "network", "enableDNSHostnames"))
    for path in paths:
        message = "with this the pods get no DNS names, so they can't find each other"
        plan.add_jobset_finding("no-address", path, message, "remove it")


def _warn_of_host_resolvers(plan: Plan) -> None:
    """Warn of pods that have peers, and ask their node's resolver, which doesn't know the peers' names."""
    for job in plan.jobs:
        uses_host_resolver = job.pod.get("dnsPolicy") not in ("ClusterFirstWithHostNet", "None")
        if job.pod.get("hostNetwork") and uses_host_resolver and _has_peers(plan, job):
            message = "with this the pods ask their node's resolver, so they can't find each other"
            fix = "set dnsPolicy: ClusterFirstWithHostNet beside it"
            plan.add_jobset_finding("host-network-dns", plan.path(job, *POD, "hostNetwork"), message, fix)


def _has_peers(plan: Plan, job: ReplicatedJob) -> bool:
    """Tell whether a pod of this job may run at the same time as another. Initializers talk to no pod."""
    if job.role in INITIALIZERS:
        return False
    others = (other for other in plan.jobs if other is not job and other.role not in INITIALIZERS)
    return job.pods > 1 or any(not _follows(job, other) and not _follows(other, job) for other in others)


def _follows(job: ReplicatedJob, earlier: ReplicatedJob) -> bool:
    return {"name": earlier.name, "status": "Complete"} in job.data.get("dependsOn", ())
