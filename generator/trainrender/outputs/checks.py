"""Check a finished JobSet for what the cluster would refuse, and for what it would take but the user may regret."""

from collections.abc import Collection

from trainrender.documents import dig
from trainrender.findings import FieldPath
from trainrender.kube import kueue
from trainrender.kube.admission.faults import Faults
from trainrender.kube.admission.jobset import admit
from trainrender.options import JOBSET_VERSIONS
from trainrender.outputs.cannot_run.launchers import warn_of_torchrun
from trainrender.outputs.cannot_run.no_command import warn_of_missing_command
from trainrender.outputs.cannot_run.pods import pod_faults
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import INITIALIZERS, POD, ReplicatedJob

_SYNC_OPTIONS = "argocd.argoproj.io/sync-options"


def check_jobset(plan: Plan) -> None:
    """Add a finding for each such field, at the place where the user set it."""
    too_new = _refuse_newer_fields(plan)
    refused = set()
    for fault in admit(plan.jobset, len(plan.name) - len(plan.written_name)):
        is_allowed = fault.code == "not-supported" and fault.path[-1] in plan.options.allow_fields
        if not is_allowed and fault.path not in too_new:
            plan.add_jobset_finding(*fault)
            refused.add(fault.path)
    _warn_if_it_cannot_run(plan, refused)
    _warn_of_ttl(plan)
    _warn_of_forced_syncs(plan)
    if plan.hostfile:
        from trainrender.frameworks.steps import key_mode

        key_mode.warn_if_unusable(plan)
    if plan.framework != "plain":
        _warn_of_dead_addresses(plan)
    _warn_of_host_resolvers(plan)
    if _mentions_kueue(plan):
        from trainrender.outputs.kueue import check_for_kueue

        check_for_kueue(plan)


def check_metadata(plan: Plan) -> None:
    """Check only what can change in place: the JobSet's own labels and annotations, and its `suspend`."""
    from trainrender.outputs.kueue import check_metadata_for_kueue

    faults = Faults()
    faults.check_metadata(plan.jobset["metadata"], ("metadata",))
    for fault in faults:
        plan.add_jobset_finding(*fault)
    _warn_of_forced_syncs(plan)
    check_metadata_for_kueue(plan)


def _refuse_newer_fields(plan: Plan) -> Collection[FieldPath]:
    if plan.options.jobset_version == JOBSET_VERSIONS[-1]:
        return ()

    from trainrender.outputs.older_jobset import refuse_newer_fields

    return set(refuse_newer_fields(plan))


def _warn_if_it_cannot_run(plan: Plan, refused: Collection[FieldPath]) -> None:
    for fault in pod_faults(plan):
        if fault.path not in refused:
            plan.add_jobset_finding(*fault)
    if not plan.log.has_errors:  # a faulty field was left out of the plan, and these would miss it
        warn_of_missing_command(plan)
        warn_of_torchrun(plan)


def _mentions_kueue(plan: Plan) -> bool:
    metadata, spec = plan.jobset["metadata"], plan.source.data["spec"]
    managers = (plan.spec.get("managedBy"), spec.get("managedBy"), dig(spec, "runPolicy", "managedBy"))
    keys = (*metadata.get("labels", ()), *metadata["annotations"], *plan.pod_annotation_keys)
    return kueue.MULTIKUEUE in managers or any(key.startswith(kueue.PREFIX) for key in keys)


def _warn_of_ttl(plan: Plan) -> None:
    if "ttlSecondsAfterFinished" in plan.spec:
        message = "once the JobSet is deleted, the next apply or sync trains again"
        plan.add_jobset_finding(
            "ttl", ("spec", "ttlSecondsAfterFinished"), message, "remove it, and delete the job from git instead"
        )


def _warn_of_forced_syncs(plan: Plan) -> None:
    if "Force=true" in plan.jobset["metadata"].get("annotations", {}).get(_SYNC_OPTIONS, ""):
        message = "with Force=true, Argo CD restarts the training whenever it syncs the JobSet"
        plan.add_jobset_finding(
            "argocd-force", ("metadata", "annotations", _SYNC_OPTIONS), message, "use trainrender/name-hash instead"
        )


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


def _warn_of_host_resolvers(plan: Plan) -> None:
    """Warn of pods that have peers, and ask their node's resolver, which doesn't know the peers' names."""
    if dig(plan.spec, "network", "enableDNSHostnames") is False:
        return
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
