"""Warn if MultiKueue takes the JobSet to another cluster, away from the objects that its pods need."""

from trainrender.documents import dig
from trainrender.kube import kueue
from trainrender.plan.plan import Plan


def check(plan: Plan) -> None:
    """Warn at each managedBy that names MultiKueue."""
    needed = []
    if plan.hostfile:
        needed += [f"the Secret {plan.hostfile.secret_name}", f"the ConfigMap {plan.hostfile.configmap_name}"]
    needed += [f"the PodGroup {name}" for name in plan.pod_groups]
    if not needed:
        return
    message = f"MultiKueue copies only the JobSet to the worker cluster, where the pods need {' and '.join(needed)}"
    fix = "apply the job's other objects to every worker cluster too, and then ignore this warning"
    if plan.spec.get("managedBy") == kueue.MULTIKUEUE:
        plan.add_jobset_finding("multikueue", ("spec", "managedBy"), message, fix)
    # A job's own managedBy is not carried over, but Kueue's webhook sets it again if the queue is MultiKueue's.
    for path in (("spec", "managedBy"), ("spec", "runPolicy", "managedBy")):
        if dig(plan.source.data, *path) == kueue.MULTIKUEUE:
            plan.add_job_finding("multikueue", path, message, fix)
