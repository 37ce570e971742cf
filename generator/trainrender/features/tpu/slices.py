"""Lay the trainer out as one Job for each slice, with a pod for each host."""

from trainrender.documents import Object, dig
from trainrender.features.tpu.sub_slices import is_placed_by_kueue
from trainrender.findings import Refusal
from trainrender.frameworks.steps import containers, trainer
from trainrender.frameworks.steps.trainer import Request
from trainrender.kube import resources
from trainrender.kube.accelerators import TPU_CHIPS, TPU_LABEL, TPU_TOPOLOGY_LABEL
from trainrender.kube.env import from_field, variable
from trainrender.kube.tpu import SLICE_ANNOTATION, Slice
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

EXCLUSIVE = "alpha.jobset.sigs.k8s.io/exclusive-topology"
NODE_POOL = "cloud.google.com/gke-nodepool"
JOB_INDEX = "jobset.sigs.k8s.io/job-index"  # unlike the global index, it doesn't count initializers

_PORT_WITHIN_SLICE, _PORT_BETWEEN_SLICES = 8471, 8080


def place(plan: Plan, request: Request, job: ReplicatedJob, tpu: Slice) -> None:
    """Give the job its counts, and all that it doesn't set itself. Raises Refusal."""
    own_chips = chips_of(job.final_resources)
    chips = own_chips if own_chips in tpu.host_sizes else tpu.host_sizes[0]
    hosts = tpu.chips // chips
    job.data["replicas"] = _count_slices(plan, request, job, tpu, hosts)
    job.count = hosts
    _choose_nodes(plan, job, tpu)
    own = job.main.setdefault("resources", {})
    own.setdefault("limits", {}).setdefault(TPU_CHIPS, own.get("requests", {}).get(TPU_CHIPS, str(chips)))
    if hosts > 1:
        containers.add_port(job.main, _PORT_WITHIN_SLICE)
    if job.replicas > 1:
        containers.add_port(job.main, _PORT_BETWEEN_SLICES)
    containers.set_default_env(job.main, _variables(plan, job))
    plan.reserved_env |= {"TPU_WORKER_ID", "TPU_WORKER_HOSTNAMES", "JAX_PROCESS_ID"}
    plan.reserved_env |= {"MEGASCALE_NUM_SLICES", "MEGASCALE_SLICE_ID", "MEGASCALE_COORDINATOR_ADDRESS"}


def chips_of(own: Object) -> int:
    """Count the chips among a container's resources."""
    amount = resources.requests(own).get(TPU_CHIPS)
    return amount.ceiling if amount else 0


def _choose_nodes(plan: Plan, job: ReplicatedJob, tpu: Slice) -> None:
    own = job.pod.get("nodeSelector", {})
    if is_placed_by_kueue(plan, job, tpu):
        # The nodes are labelled with the topology of their whole pool, which we don't know.
        job.pod["nodeSelector"] = {TPU_LABEL: tpu.accelerator} | own
        job.pod_metadata("annotations").setdefault(SLICE_ANNOTATION, tpu.topology)
        return
    job.pod["nodeSelector"] = tpu.selectors | own
    # Slices of one host share a node pool, which one job must not keep to itself.
    if job.count > 1:
        # On the JobSet, this would also give each initializer a node pool.
        job.data["template"]["metadata"].setdefault("annotations", {}).setdefault(EXCLUSIVE, NODE_POOL)


def _count_slices(plan: Plan, request: Request, job: ReplicatedJob, tpu: Slice, hosts: int) -> int:
    nodes = job.count
    if nodes == 1 and "numNodes" not in request.trainer:  # a runtime's 1 is Trainer's default, and no wish
        return 1
    if nodes % hosts:
        lower = max(nodes - nodes % hosts, hosts)
        message = f"{nodes} is not a multiple of {hosts}, the hosts in one slice of {tpu}"
        fix = f"count the hosts of all slices, such as {lower} or {lower + hosts}, or leave it out for one slice"
        if nodes == 1 and tpu.chips in tpu.host_sizes:
            fix = f"ask for {tpu.chips} {TPU_CHIPS} to get a single host, or leave it out"
    elif hosts == 1 and nodes > 1:
        message = f"{nodes} would take several slices of {tpu}, but GKE joins only slices of several hosts"
        fix = "set it to 1, or choose a larger topology"
    else:
        return nodes // hosts
    trainer.refuse_nodes(plan, request, message, fix)
    raise Refusal


def _variables(plan: Plan, job: ReplicatedJob) -> list[Object]:
    """Return what GKE is not known to add. It names the workers of a slice, but only in a Job of several pods."""
    if job.count == 1:
        return [variable("TPU_WORKER_ID", 0), variable("TPU_WORKER_HOSTNAMES", "localhost")]
    if job.replicas == 1:
        return []
    return [
        variable("MEGASCALE_NUM_SLICES", job.replicas),
        from_field("MEGASCALE_SLICE_ID", f"metadata.labels['{JOB_INDEX}']"),
        variable("MEGASCALE_COORDINATOR_ADDRESS", plan.address(job.name)),
    ]


def recover_slice(job: ReplicatedJob) -> Slice | None:
    """Return the slice that `place` has put a finished job on. Selectors alone may be the user's own work."""
    accelerator, pool = (dig(job.pod, "nodeSelector", label) for label in (TPU_LABEL, TPU_TOPOLOGY_LABEL))
    labels = accelerator, job.pod_metadata("annotations").get(SLICE_ANNOTATION, pool)
    has_port = any(port["containerPort"] == _PORT_WITHIN_SLICE for port in job.main.get("ports", ()))
    is_placed = has_port if job.count > 1 else "TPU_WORKER_HOSTNAMES" in job.variables
    return Slice(*labels) if is_placed and all(labels) and chips_of(job.final_resources) else None
