"""Tell the templates about a job. docs/platform/templates.md describes each name."""

from trainrender.documents import Object
from trainrender.findings import Refusal
from trainrender.kube.limits import MAX_PODS
from trainrender.plan.plan import Plan


def template_context(plan: Plan) -> Object:
    """Return the names that every template may use. Raises Refusal."""
    if plan.node_count > MAX_PODS + 1:
        message = f"{plan.node_count:,} nodes are too many to list: the limit is {MAX_PODS:,} pods"
        raise Refusal(plan.source.finding("limit-exceeded", (), message))
    metadata = {"name": plan.source.name, "labels": plan.labels, "annotations": plan.annotations}
    metadata |= {"namespace": plan.namespace} if plan.namespace else {}
    return {
        "name": plan.name,
        "namespace": plan.namespace,
        "labels": plan.labels,
        "annotations": plan.annotations,
        "framework": plan.framework,
        "nodes": plan.node_count,
        "procs_per_node": plan.procs_per_node,
        "gpus_per_node": plan.main_job.gpus if plan.main_job else 0,
        "head": plan.head,
        "port": plan.port,
        "hosts": plan.hosts,
        "replicated_jobs": [job.name for job in plan.jobs],
        "trainers": {job.name: job.main_name for job in plan.nodes if job.main},
        # Without what hosts and exports add to it, which would make the output depend on them.
        "job": {key: plan.source.data[key] for key in ("apiVersion", "kind", "spec")} | {"metadata": metadata},
        "values": dict(plan.options.values),
        **(plan.hostfile._asdict() if plan.hostfile else {}),
    }
