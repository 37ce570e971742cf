"""Resize a job by editing its source, so that its framework works out the variables as it always does."""

from collections.abc import Iterator
from typing import NamedTuple

from trainrender.documents import Document, Object, clone, dig
from trainrender.findings import Finding, Refusal
from trainrender.inputs.annotations import NAME_HASH
from trainrender.kube import gpu_shares, resources
from trainrender.local.choices import Choices
from trainrender.plan.features import TPU
from trainrender.plan.plan import Plan
from trainrender.project.config import Settings

MOST_PROCESSES = 256

_DEFAULT_NODES = 2
_ONE_PROCESS = ("jax", "xgboost", "tensorflow")  # the frameworks with no launcher that would start more


class Size(NamedTuple):
    """A Size is a number of nodes, and of the processes on each."""

    nodes: int
    processes: int

    def __str__(self) -> str:
        return f"{self.nodes} node{'s' * (self.nodes != 1)} of {self.processes} process{'es' * (self.processes != 1)}"


def choose_size(written: Plan, choices: Choices) -> Size:
    """Return the size that the job should have here. Raises Refusal."""
    processes = 1 if written.framework in _ONE_PROCESS else choices.processes or 1
    size = Size(choices.nodes or min(written.node_count, _DEFAULT_NODES) or 1, processes)
    _refuse_too_many(written, size.nodes * size.processes)
    return size


def resized(source: Document, written: Plan, size: Size) -> list[Document]:
    """Return the job and any runtime of it, edited to have this size."""
    job = clone(source.data)
    _drop_hash(job["metadata"])
    if not written.runtime:
        _resize_legacy(job["spec"], written, size)
        return [source.revised(job)]
    runtime = clone(written.runtime.data)
    runtime["metadata"]["name"] = job["spec"]["runtimeRef"]["name"]  # kustomize may have renamed it
    for document in (job, runtime):  # a slice has a fixed number of hosts
        (document["metadata"].get("annotations") or {}).pop(TPU, None)
    counts = {"numNodes": size.nodes, "numProcPerNode": size.processes}
    job["spec"]["trainer"] = (job["spec"].get("trainer") or {}) | counts
    if bounds := dig(runtime, "spec", "mlPolicy", "torch", "elasticPolicy"):
        _fit_bounds(bounds, "minNodes", "maxNodes", size.nodes)
    if dig(runtime, "spec", "mlPolicy", "paddle", "numServers") and size.nodes != written.node_count:
        runtime["spec"]["mlPolicy"]["paddle"]["numServers"] = 1
    return [source.revised(job), written.runtime.revised(runtime)]


def settings(written: Plan) -> Settings:
    """Return the options for the resized job.

    XGBoost counts a worker for each device, be that from the job, its runtime or a template. So none may count.
    """
    if written.framework != "xgboost":
        return {}
    asked = (name for job in written.nodes for name in resources.requests(job.final_resources))
    names = (*filter(resources.is_device, asked), gpu_shares.FRACTION, gpu_shares.MEMORY)
    return {"accelerators": dict.fromkeys((*names, *written.options.accelerators), 0)}


def note_scaling(written: Plan, plan: Plan, size: Size, choices: Choices) -> Iterator[Finding]:
    """Say how the job was resized. Raises Refusal if that has failed."""
    finding = plan.source.finding
    if plan.nodes and plan.node_count != size.nodes:
        message = f"can't have {size.nodes} node{'s' * (size.nodes > 1)}, as a template or its layout fixes the count"
        raise Refusal(finding("not-supported", (), message, f"pass --nodes {plan.node_count}"))
    _refuse_too_many(plan, sum(job.pods for job in plan.script_jobs))
    if (own := Size(written.node_count or 1, written.procs_per_node)) != size:
        yield finding("scaled", (), f"is scaled from {own} to {size}", "--nodes and --processes choose the size")
    if (choices.processes or 1) != size.processes:
        yield finding("scaled", (), f"--processes has no effect, as {plan.framework} has no launcher that starts them")


def _refuse_too_many(plan: Plan, processes: int) -> None:
    if processes > MOST_PROCESSES:
        message = f"would start {processes:,} processes here, and the limit is {MOST_PROCESSES}"
        raise Refusal(plan.source.finding("limit-exceeded", (), message, "ask for fewer"))


def _drop_hash(metadata: Object) -> None:
    """Give the job its plain name, since the hash of the resized job would match no JobSet that is ever built."""
    metadata["name"] = metadata.get("name") or metadata.pop("generateName").rstrip("-")
    (metadata.get("annotations") or {}).pop(NAME_HASH, None)


def _resize_legacy(spec: Object, written: Plan, size: Size) -> None:
    """Keep one pod of each role but the workers, who make up the rest of the nodes."""
    by_role = next(value for field, value in spec.items() if field.endswith("ReplicaSpecs") and value)
    (dig(spec, "runPolicy", "schedulingPolicy") or {}).pop("minAvailable", None)  # which counts the cluster's pods
    roles = {name.lower(): role for name, role in by_role.items() if role}
    if size.nodes != written.node_count:
        for job in written.jobs:
            roles[job.origin]["replicas"] = 1
        if "worker" not in roles:  # they will do as the first role does
            roles["worker"] = by_role["Worker"] = clone(roles[written.jobs[0].origin])
        roles["worker"]["replicas"] = size.nodes - len({job.origin for job in written.nodes} - {"worker"})
    if written.framework == "mpi":
        spec["slotsPerWorker"] = size.processes
    if written.framework == "torch":
        spec["nprocPerNode"] = str(size.processes)
        if dig(roles, "worker", "replicas") == 0:
            spec.pop("elasticPolicy", None)
        if (policy := spec.get("elasticPolicy")) is not None:
            for field in ("nProcPerNode", "rdzvHost", "rdzvBackend"):  # a store in the cluster is out of reach
                policy.pop(field, None)
            _fit_bounds(policy, "minReplicas", "maxReplicas", size.nodes)


def _fit_bounds(policy: Object, least: str, most: str, nodes: int) -> None:
    """Make the nodes an elastic job's maximum, so that torchrun doesn't wait for more."""
    policy |= {least: min(policy.get(least) or nodes, nodes), most: nodes}
