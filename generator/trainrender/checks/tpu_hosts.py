"""Check that the pods which choose a TPU slice by their own node selector or affinity are as many as its hosts.

A slice starts only when each of its hosts runs a pod. Several replicated jobs may share one, as a master and its
workers do.
"""

from contextlib import suppress

from trainrender.documents import dig
from trainrender.features.tpu.sub_slices import required_levels
from trainrender.frameworks.steps.trainer import TRAINER_PATH
from trainrender.kube.accelerators import TPU_CHIPS, TPU_LABEL, TPU_TOPOLOGY_LABEL
from trainrender.kube.env import command_line
from trainrender.kube.node_labels import only_value
from trainrender.kube.tpu import SLICE_ANNOTATION, Slice, chips_of_pod, parse_slice
from trainrender.plan.features import TPU
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob

# With one of these, the user tells libtpu which hosts belong together, whatever the node pool's shape is.
_OWN_LAYOUT = ("TPU_WORKER_HOSTNAMES", "TPU_PROCESS_ADDRESSES", "TPU_PROCESS_BOUNDS", "TPU_HOST_BOUNDS")


def check(plan: Plan) -> None:
    """Warn once for each kind of slice that the pods don't fit."""
    sharing: dict[tuple[Slice, int], list[ReplicatedJob]] = {}
    for job in plan.jobs:
        is_laid_out_by_us = plan.tpu and job is plan.main_job
        if not is_laid_out_by_us and (tpu := _selected_slice(job)) and (chips := chips_of_pod(job.pod)) > 0:
            sharing.setdefault((tpu, chips), []).append(job)
    for (tpu, chips), jobs in sharing.items():
        hosts, rest = divmod(tpu.chips, chips)
        is_part_of_one_host = tpu.chips in tpu.host_sizes and chips not in tpu.host_sizes
        if hosts > 1 and not rest and not is_part_of_one_host and not _mentions(jobs, *_OWN_LAYOUT):
            _check_count(plan, jobs, tpu, hosts)


def _selected_slice(job: ReplicatedJob) -> Slice | None:
    """Return the slice that the pods ask for, if we know it. The selector of a sub-slice names the larger pool."""
    levels = required_levels(job)
    topology = levels[-1].topology if levels else only_value(job.pod, TPU_TOPOLOGY_LABEL)
    topology = job.pod_metadata("annotations").get(SLICE_ANNOTATION, topology)
    with suppress(ValueError):
        return parse_slice(f"{only_value(job.pod, TPU_LABEL)}/{topology}")
    return None


def _check_count(plan: Plan, jobs: list[ReplicatedJob], tpu: Slice, hosts: int) -> None:
    pods, largest = sum(job.pods for job in jobs), max(jobs, key=lambda job: job.count)
    shape = f"a slice of {tpu} has {hosts} hosts for pods of this size"
    fix = f"run {hosts} pods, or choose another topology"
    if pods != hosts and tpu.chips // hosts not in tpu.host_sizes:
        size = tpu.host_sizes[0]
        message = f"a slice of {tpu} has {tpu.chips // size} hosts of {size} chips, and a pod must take a whole host"
        _warn(plan, largest, message, f"run {tpu.chips // size} pods, each with {TPU_CHIPS}: {size}")
    elif pods % hosts:
        _warn(plan, largest, f"{shape} and needs a pod on each, but the job has {pods}", fix)
    elif largest.count > hosts and not _mentions(jobs, "MEGASCALE_") and not _reads_unseen_variables(jobs):
        message = f"{shape}, but the job has {pods} pods, and nothing splits them into slices"
        _warn(plan, largest, message, f"{fix}; for several slices, use a TrainJob with {TPU}: {tpu}")


def _mentions(jobs: list[ReplicatedJob], *variables: str) -> bool:
    """Tell whether a container sets one of these variables, or may set it in its command."""
    containers = [container for job in jobs for container in job.containers]
    names = [entry["name"] for each in containers for entry in each.get("env", ())]
    text = " ".join((*names, *map(command_line, containers)))
    return any(variable in text for variable in variables)


def _reads_unseen_variables(jobs: list[ReplicatedJob]) -> bool:
    return any(container.get("envFrom") for job in jobs for container in job.containers)


def _warn(plan: Plan, job: ReplicatedJob, message: str, fix: str) -> None:
    """Warn at the TrainJob's numNodes if that gave the count, and otherwise at the selector."""
    num_nodes = (*TRAINER_PATH, "numNodes")
    if job in plan.nodes and dig(plan.source.data, *num_nodes):
        plan.add_job_finding("tpu-hosts", num_nodes, message, fix)
    else:
        labels = (label for label in (TPU_TOPOLOGY_LABEL, TPU_LABEL) if label in job.pod.get("nodeSelector", ()))
        field = next((("nodeSelector", label) for label in labels), ("affinity", "nodeAffinity"))
        plan.add_jobset_finding("tpu-hosts", plan.path(job, *POD, *field), message, fix)
