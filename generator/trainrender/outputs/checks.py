"""Check a finished JobSet for what the cluster would refuse, and for what it would take but the user may regret."""

from trainrender.documents import dig
from trainrender.findings import FieldPath
from trainrender.kube.admission.jobset import admit
from trainrender.plan.plan import Plan

_SYNC_OPTIONS = "argocd.argoproj.io/sync-options"


def check_jobset(plan: Plan) -> None:
    """Add a finding for each such field, at the place where the user set it."""
    for fault in admit(plan.jobset, len(plan.name) - len(plan.source.name)):
        if fault.code != "not-supported" or fault.path[-1] not in plan.options.allow_fields:
            plan.add_jobset_finding(*fault)
    _warn_of_reruns(plan)
    if plan.framework != "plain":
        _warn_of_dead_addresses(plan)


def _warn_of_reruns(plan: Plan) -> None:
    metadata = plan.jobset["metadata"]
    if "ttlSecondsAfterFinished" in plan.spec:
        message = "once the JobSet is deleted, the next apply or sync trains again"
        plan.add_jobset_finding(
            "ttl", ("spec", "ttlSecondsAfterFinished"), message, "remove it, and delete the job from git instead"
        )
    if "Force=true" in metadata["annotations"].get(_SYNC_OPTIONS, ""):
        message = "with Force=true, Argo CD restarts the training whenever it syncs the JobSet"
        plan.add_jobset_finding(
            "argocd-force", ("metadata", "annotations", _SYNC_OPTIONS), message, "use trainrender/name-hash instead"
        )
    if plan.spec.get("suspend") and "kueue.x-k8s.io/queue-name" in metadata.get("labels", ()):
        message = "Kueue suspends the job itself, and each apply would suspend it again"
        plan.add_jobset_finding("kueue-suspend", ("spec", "suspend"), message, "remove suspend")


def _warn_of_dead_addresses(plan: Plan) -> None:
    paths: list[FieldPath] = [
        plan.path(job, "template", "spec", "completionMode")
        for job in plan.nodes
        if job.spec["completionMode"] != "Indexed"
    ]
    if dig(plan.spec, "network", "enableDNSHostnames") is False:
        paths.append(("spec", "network", "enableDNSHostnames"))
    for path in paths:
        plan.add_jobset_finding(
            "no-address", path, "with this the pods get no DNS names, so they can't find each other", "remove it"
        )
