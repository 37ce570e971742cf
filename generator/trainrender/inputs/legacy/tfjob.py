"""Plan a TFJob, in which each pod finds the cluster and its own place in TF_CONFIG."""

import json
from collections.abc import Sequence

from trainrender.documents import Document, Object
from trainrender.frameworks.steps import containers
from trainrender.inputs.legacy import roles
from trainrender.inputs.legacy.definition import Definition, Role
from trainrender.inputs.legacy.planning import LegacyPlanner
from trainrender.kube.env import COMPLETION_INDEX, from_field, variable
from trainrender.kube.limits import MAX_INT32
from trainrender.kube.schema import BOOLEAN, choice
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

DEFINITION = Definition(
    framework="tensorflow",
    field="tfReplicaSpecs",
    roles=(
        *(Role(name, "Never", single=True) for name in ("Chief", "Master")),
        *(Role(name, "Never") for name in ("Worker", "PS", "Evaluator")),
    ),
    container="tensorflow",
    port_name="tfjob-port",
    port=2222,
    more_fields={"successPolicy": choice(("", "AllWorkers"), ""), "enableDynamicWorker": {**BOOLEAN, "default": False}},
)

_INDEX = "JOB_COMPLETION_INDEX"  # the Job controller adds it last, where $() can't see it, unless we declare it


def apply(plan: Plan, spec: Object) -> None:
    """Give each job its TF_CONFIG, and let the chief or else the workers decide success."""
    chief, workers, dynamic = plan.job("chief") or plan.job("master"), plan.job("worker"), "enableDynamicWorker" in spec
    if plan.job("chief") and plan.job("master"):
        plan.add_job_finding(
            "conflicting-fields", ("spec", DEFINITION.field), "has both a Chief and a Master", "keep one of them"
        )
    cluster = {
        job.name: [f"{host}:{roles.port_of(job, DEFINITION)}" for host in plan.addresses(job)] for job in plan.jobs
    }
    for job in plan.jobs if plan.node_count > 1 else ():
        config = _config(_seen_by(plan, job, cluster) if dynamic else cluster, job, dynamic)
        containers.set_env(plan, job, job.main, [from_field(_INDEX, COMPLETION_INDEX), variable("TF_CONFIG", config)])
    _choose_nodes(plan)

    if workers and dynamic:
        workers.spec.pop("podFailurePolicy", None)
        workers.spec["backoffLimit"] = MAX_INT32
        message = "failed workers are replaced, but their number is fixed: a JobSet can't be resized"
        plan.add_job_finding("legacy-field", ("spec", "enableDynamicWorker"), message)
    if chief:
        roles.label_as_master(chief)
        if "successPolicy" in spec:
            plan.add_job_finding(
                "legacy-field", ("spec", "successPolicy"), f"has no effect beside a {chief.name}, which decides"
            )
    elif workers and "successPolicy" not in spec:
        workers.spec["successPolicy"] = {"rules": [{"succeededIndexes": "0"}]}
    roles.succeed_with(plan, plan.nodes[:1] if chief or workers else plan.jobs)


def recover(plan: Plan, objects: Sequence[Document]) -> None:
    """Choose the nodes again."""
    _choose_nodes(plan)


def _choose_nodes(plan: Plan) -> None:
    """Record the chief and the workers as the nodes. The others only serve or watch them."""
    plan.nodes = list(filter(None, (plan.job("chief") or plan.job("master"), plan.job("worker")))) or plan.nodes
    plan.main_job = plan.nodes[-1]


def _seen_by(plan: Plan, job: ReplicatedJob, cluster: Object) -> Object:
    """Return the cluster as a pod sees it with dynamic workers: itself and the parameter servers."""
    itself = f"{plan.name}-{job.name}-0-$({_INDEX}).{plan.subdomain}:{roles.port_of(job, DEFINITION)}"
    # Keyed by index even for a server: in the operator's list of one, server 1 would look for itself in vain.
    return {"ps": cluster.get("ps", []), job.name: {f"$({_INDEX})": itself}}


def _config(cluster: Object, job: ReplicatedJob, dynamic: bool) -> str:
    """Write TF_CONFIG. Its index is a bare reference, which is JSON only once Kubernetes has filled it in."""
    config: Object = {"cluster": cluster, "task": {"type": job.name, "index": None}}
    if not dynamic:
        config["environment"] = "cloud"
    return json.dumps(config, separators=(",", ":")).replace('"index":null', f'"index":$({_INDEX})')


PLANNER = LegacyPlanner(DEFINITION, apply, recover=recover)
