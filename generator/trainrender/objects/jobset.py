"""The finished JobSet."""

from trainrender.documents import SOURCE, Object
from trainrender.kube.env import in_expansion_order
from trainrender.plan import Plan


def finish(plan: Plan) -> None:
    """JobSet's webhook fills its defaults in at creation only. Left out, they make a second apply a refused change."""
    for job in plan.jobs:
        job.data["replicas"] = job.replicas
        job.spec["parallelism"] = job.spec["completions"] = job.count
        job.spec.setdefault("completionMode", "Indexed")
        job.pod.setdefault("restartPolicy", "OnFailure")
        for container in job.containers:
            if "env" in container:
                container["env"] = in_expansion_order(container["env"])
    for index, rule in enumerate(plan.spec.get("failurePolicy", {}).get("rules", ())):
        rule["name"] = rule["name"] or f"failurePolicyRule{index}"
    for policy in plan.spec.get("volumeClaimPolicies", ()):
        policy.setdefault("retentionPolicy", {}).setdefault("whenDeleted", "Delete")
        for claim in policy.get("templates", ()):
            claim["status"] = {}
    plan.jobset["metadata"] = stamped(plan, plan.jobset["metadata"], inherit=False)


def stamped(plan: Plan, metadata: Object, inherit: bool = True) -> Object:
    """With the job's namespace and our source annotation, and under its own labels and annotations the job's."""
    labels, annotations = metadata.get("labels", {}), metadata.get("annotations", {})
    if inherit:
        labels, annotations = plan.labels | labels, plan.annotations | annotations
    annotations = {**annotations, SOURCE: f"{plan.source.kind}/{plan.name}"}
    fields = {**metadata, "namespace": plan.namespace, "labels": labels, "annotations": annotations}
    return {key: value for key, value in fields.items() if value or key == "name"}
