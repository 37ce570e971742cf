"""Finish the JobSet, with its defaults and its metadata."""

from trainrender.documents import SOURCE, Object, dig
from trainrender.kube.admission.topology import GROUP
from trainrender.kube.defaults import JOBSET_DEFAULTS
from trainrender.kube.env import in_expansion_order
from trainrender.kube.kueue import is_queued
from trainrender.plan.plan import Plan


def finish_jobset(plan: Plan) -> None:
    """Write out the JobSet's defaults and metadata.

    JobSet's webhook fills the defaults in at creation only. Left out, they make a second apply a refused change.
    """
    restarts_in_place = dig(plan.spec, "failurePolicy", "restartStrategy") == "InPlaceRestart"
    for job in plan.jobs:
        if not plan.runtime and (restarts_in_place or "podFailurePolicy" in job.spec):
            job.spec.setdefault("podReplacementPolicy", "Failed")  # both need it, and a legacy job can't set it
        job.data["replicas"] = job.replicas
        job.spec["parallelism"] = job.parallelism
        job.spec.setdefault("completions", job.parallelism)
        job.spec.setdefault("completionMode", "Indexed")
        job.pod.setdefault("restartPolicy", "OnFailure")
        for container in job.containers:
            if "env" in container:
                container["env"] = in_expansion_order(container["env"])
    # JobSet's controller crashes on a JobSet that `kubectl replace` has left without a successPolicy.
    for field, default in JOBSET_DEFAULTS.items():
        plan.spec[field] = default | plan.spec.get(field, {})
    for index, rule in enumerate(plan.spec.get("failurePolicy", {}).get("rules", ())):
        rule["name"] = rule["name"] or f"failurePolicyRule{index}"
    for policy in plan.spec.get("volumeClaimPolicies", ()):
        policy.setdefault("retentionPolicy", {}).setdefault("whenDeleted", "Delete")
        for claim in policy.get("templates", ()):
            claim["status"] = {}
    plan.jobset["metadata"] = with_job_metadata(plan, plan.jobset["metadata"], inherit=False)
    # A job that names no queue may be running in a cluster without Kueue, so it keeps its bytes.
    if is_queued(plan.jobset) and GROUP in plan.pod_annotation_keys:
        from trainrender.outputs.pod_set_groups import dissolve_lone_groups

        dissolve_lone_groups(plan)


def with_job_metadata(plan: Plan, metadata: Object, inherit: bool = True) -> Object:
    """Return an output's metadata with the job's namespace and our source annotation added.

    With `inherit`, it also gets those of the job's labels and annotations that it doesn't set itself.
    """
    labels, annotations = metadata.get("labels", {}), metadata.get("annotations", {})
    if inherit:
        labels, annotations = plan.labels | labels, plan.annotations | annotations
    annotations = {**annotations, SOURCE: f"{plan.source.kind}/{plan.name}"}
    fields = {**metadata, "namespace": plan.namespace, "labels": labels, "annotations": annotations}
    return {key: value for key, value in fields.items() if value or key == "name"}
