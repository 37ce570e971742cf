"""Warn where a process count leaves out devices that the pod has."""

import re

from trainrender.findings import FieldPath
from trainrender.frameworks.steps.trainer import TRAINER_PATH
from trainrender.kube import gpu_shares, resources
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

_NETWORK_DEVICES = ("rdma", "roce", "infiniband", "sriov", "efa", "mlnx", "mellanox", "hostdev", "nic", "net", "eni")
_NETWORK_VENDORS = frozenset(("rdma", "roce", "infiniband", "ib", "sriov", "mlnx", "mellanox", "network", "networking"))


def warn_of_uncounted(plan: Plan, job: ReplicatedJob, processes: int) -> None:
    """Warn if a TrainJob's count comes from the CPUs, though its pod may have an accelerator."""
    outcome = f"the process count ({processes}) comes from the CPUs"
    if job.devices.unknown_neuron:
        warn_of_neuron(plan, job, outcome, TRAINER_PATH, "numProcPerNode")
        return
    if container := _taking_the_share(job.patched or job):
        message = f"{outcome}, as KAI gives the share of a GPU to the pod's first container, {container}"
        fix = f"annotate the pods {gpu_shares.CONTAINER}: {job.main_name}"
        plan.add_job_finding("processes-from-cpus", TRAINER_PATH, message, fix)
        return
    asked = filter(resources.is_device, resources.requests(job.main.get("resources", {})))
    names = [name for name in asked if _may_be_accelerator(name) and not job.accelerators.takes_no_process(name)]
    claims = (
        each for each in job.pod.get("resourceClaims", ()) if job.accelerators.may_hold_accelerator(each, job.namespace)
    )
    names += [f"the resource claim {claim['name']}" for claim in claims]
    if names:
        fix = "set numProcPerNode to the number of devices"
        if not job.devices.units:
            fix += ", or list their resource or device class under the config key `accelerators`"
        plan.add_job_finding("processes-from-cpus", TRAINER_PATH, f"{outcome}, though the pod also has {names[0]}", fix)


def warn_of_neuron(plan: Plan, job: ReplicatedJob, outcome: str, path: FieldPath, field: str) -> None:
    """Warn that the job's Neuron devices are left out of its count. `field` is where the job could set that."""
    message = f"{outcome}, though the pod also has {job.devices.unknown_neuron}, whose generation is not known"
    fix = (
        "give its processes per device (2 on trn1 and inf2, 4 on trn2) under the config key `accelerators`, "
        f"or select an instance type, or set {field}"
    )
    plan.add_job_finding("processes-from-cpus", path, message, fix)


def _taking_the_share(job: ReplicatedJob) -> str:
    """Name the container that gets the pod's share of a GPU only because it stands before the one that trains."""
    annotations = job.pod_metadata("annotations")
    share = gpu_shares.share_of(job.pod, annotations)
    is_by_position = gpu_shares.CONTAINER not in annotations
    return share.container if share and is_by_position and share.container != job.main_name else ""


def _may_be_accelerator(name: str) -> bool:
    vendor, device = (re.findall("[a-z]+", part) for part in name.lower().split("/", 1))
    by_device = any(word.startswith(_NETWORK_DEVICES) or word in ("ib", "hca") for word in device)
    return not (resources.is_gpu(name) or by_device) and _NETWORK_VENDORS.isdisjoint(vendor)
