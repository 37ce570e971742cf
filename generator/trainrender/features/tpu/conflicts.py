"""Refuse what a job, its runtime or a template sets against its slices. A value that agrees with them stays."""

from collections.abc import Iterator

from trainrender.documents import Object, dig
from trainrender.features.tpu.slices import EXCLUSIVE, JOB_INDEX, NODE_POOL, chips_of
from trainrender.features.tpu.sub_slices import is_placed_by_kueue
from trainrender.findings import Fault
from trainrender.findings.wording import shown
from trainrender.kube.accelerators import TPU_CHIPS, TPU_LABEL, TPU_TOPOLOGY_LABEL
from trainrender.kube.tpu import SLICE_ANNOTATION, Slice, chips_of_pod
from trainrender.plan.features import TPU
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob
from trainrender.templating.templated import Templated

_CODE = "conflicting-fields"


def refuse_conflicts(plan: Plan, tpu: Slice) -> None:
    """Add an error for each such value, at the place where it was set."""
    job = plan.nodes[0]
    for fault in (*_placement_faults(plan, job, tpu), *_chip_faults(plan, job, tpu), *_variable_faults(plan, job)):
        plan.add_jobset_finding(*fault)


def _placement_faults(plan: Plan, job: ReplicatedJob, tpu: Slice) -> Iterator[Fault]:
    if is_placed_by_kueue(plan, job, tpu):
        yield from _sub_slice_faults(plan, job, tpu)
    else:
        yield from _node_pool_faults(plan, job, tpu)
    if job.count > 1 and job.spec.get("completionMode", "Indexed") != "Indexed":
        message = "GKE tells the hosts of a slice of each other only in an Indexed Job"
        yield Fault(_CODE, plan.path(job, "template", "spec", "completionMode"), message, "remove it")


def _selector_faults(plan: Plan, job: ReplicatedJob, selectors: dict[str, str]) -> Iterator[Fault]:
    for label, value in selectors.items():
        if (own := dig(job.pod, "nodeSelector", label)) != value:
            message = f"is {shown(own)}, but {TPU} asks for {value}"
            yield Fault(_CODE, plan.path(job, *POD, "nodeSelector", label), message, "remove it")


def _sub_slice_faults(plan: Plan, job: ReplicatedJob, tpu: Slice) -> Iterator[Fault]:
    yield from _selector_faults(plan, job, {TPU_LABEL: tpu.accelerator})
    if not tpu.fits_in(pool := job.pod.get("nodeSelector", {}).get(TPU_TOPOLOGY_LABEL, tpu.topology)):
        message = f"is {shown(pool)}, which can't hold a sub-slice of {tpu.topology}"
        fix = "give the topology of the whole node pool"
        yield Fault(_CODE, plan.path(job, *POD, "nodeSelector", TPU_TOPOLOGY_LABEL), message, fix)
    if (own := job.pod_metadata("annotations").get(SLICE_ANNOTATION, tpu.topology)) != tpu.topology:
        path = plan.path(job, "template", "spec", "template", "metadata", "annotations", SLICE_ANNOTATION)
        yield Fault(_CODE, path, f"is {shown(own)}, but {TPU} asks for {tpu.topology}", "remove it")


def _node_pool_faults(plan: Plan, job: ReplicatedJob, tpu: Slice) -> Iterator[Fault]:
    yield from _selector_faults(plan, job, tpu.selectors)
    if job.count == 1:
        return
    on_jobset = ("metadata", "annotations", EXCLUSIVE)
    on_job = plan.path(job, "template", *on_jobset)
    for path in (on_jobset, on_job) if dig(plan.jobset, *on_jobset) else (on_job,):
        if (own := dig(plan.jobset, *path)) != NODE_POOL:
            yield Fault(_CODE, path, f"is {shown(own)}, but each slice needs a {NODE_POOL} of its own", "remove it")
    if job.replicas > 1 and dig(job.pod, "nodeSelector", NODE_POOL):
        message = f"names one node pool, but each of the {job.replicas} slices needs its own"
        yield Fault(_CODE, plan.path(job, *POD, "nodeSelector", NODE_POOL), message, "remove it")


def _chip_faults(plan: Plan, job: ReplicatedJob, tpu: Slice) -> Iterator[Fault]:
    own = job.main.get("resources", {})
    if not job.main:
        message = f"has no container named {job.main_name}, which {TPU} gives the chips to"
        yield Fault(_CODE, plan.path(job, *POD, "containers"), message, "keep that container")
    elif chips_of(own) != tpu.chips // job.count:
        side = "requests" if TPU_CHIPS in own.get("requests", ()) else "limits"
        sizes = " or ".join(map(str, tpu.host_sizes))
        message = f"is {chips_of(own)}, but a pod must take all the chips of its host, and one of {tpu} has {sizes}"
        yield Fault(_CODE, plan.container_path(job, job.main, "resources", side, TPU_CHIPS), message, "remove it")
    elif chips_of_pod(job.pod) > chips_of(own):
        for other in (each for each in job.containers if each is not job.main and chips_of(each.get("resources", {}))):
            path = plan.container_path(job, other, "resources", "limits", TPU_CHIPS)
            yield Fault(_CODE, path, f"the container {job.main_name} takes all the chips of the host", "remove it")


def _variable_faults(plan: Plan, job: ReplicatedJob) -> Iterator[Fault]:
    for index, entry in enumerate(job.main.get("env", ())):
        if problem := _variable_problem(plan, job, entry):
            path = plan.container_path(job, job.main, "env", index)
            yield Fault(_CODE, path, f"{entry['name']} {problem}", "remove it")


def _variable_problem(plan: Plan, job: ReplicatedJob, entry: Object) -> str:
    """Say what is surely wrong with a variable. One whose value comes later gets the benefit of the doubt."""
    name, value = entry["name"], entry.get("value", "")
    if name == "JAX_PROCESS_ID" and job.replicas > 1:
        return "would repeat in each slice, and jax.distributed.initialize() works it out itself"
    field = dig(entry, "valueFrom", "fieldRef", "fieldPath")
    is_other_index = field and field.endswith("index']") and JOB_INDEX not in field
    if name == "MEGASCALE_SLICE_ID" and is_other_index:
        return f"must come from the label {JOB_INDEX}"
    is_open = "valueFrom" in entry or "$(" in value or isinstance(value, Templated)
    if is_open or (not value and job.replicas == 1):
        return ""
    return _fixed_value_problem(plan, job, name, value)


def _fixed_value_problem(plan: Plan, job: ReplicatedJob, name: str, value: str) -> str:
    """Say what is wrong with giving a variable this value in every pod."""
    slices, hosts_per_slice, hosts = job.replicas, job.count, job.pods
    index_ranges = {"MEGASCALE_SLICE_ID": slices, "TPU_WORKER_ID": hosts_per_slice, "JAX_PROCESS_ID": hosts}
    if index_ranges.get(name, 1) > 1:
        return f"is {shown(value)} in every pod, but must run from 0 to {index_ranges[name] - 1}"
    right = dict.fromkeys(index_ranges, 0) | {"MEGASCALE_NUM_SLICES": slices, "JAX_NUM_PROCESSES": hosts}
    if name in right and value != str(right[name]):
        return f"is {shown(value)}, but the job's slices make it {right[name]}"
    if name == "TPU_WORKER_HOSTNAMES" and (slices > 1 or value.count(",") + 1 != hosts_per_slice):
        return f"must list the hosts of the pod's own slice, which are {hosts_per_slice}"
    first = plan.address(job.name)
    is_first = f"{value.partition(':')[0]}.".startswith(f"{first}.")  # it may go on with the namespace and domain
    if name == "MEGASCALE_COORDINATOR_ADDRESS" and slices > 1 and not is_first:
        return f"is {shown(value)}, but the first host is {first}"
    return ""
