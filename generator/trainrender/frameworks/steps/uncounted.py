"""Warn where a process count leaves out devices that the pod has."""

import re

from trainrender.findings import FieldPath
from trainrender.frameworks.steps.trainer import TRAINER_PATH
from trainrender.kube import resources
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
    asked = filter(resources.is_extended, resources.requests(job.main.get("resources", {})))
    names = [name for name in asked if _may_be_accelerator(name) and plan.options.accelerators.get(name) != 0]
    claims = (
        each for each in job.pod.get("resourceClaims", ()) if job.accelerators.may_hold_accelerator(each, job.namespace)
    )
    if names := names + [f"the resource claim {claim['name']}" for claim in claims]:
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


def _may_be_accelerator(name: str) -> bool:
    vendor, device = (re.findall("[a-z]+", part) for part in name.lower().split("/", 1))
    by_device = any(word.startswith(_NETWORK_DEVICES) or word in ("ib", "hca") for word in device)
    return not (resources.is_gpu(name) or by_device) and _NETWORK_VENDORS.isdisjoint(vendor)
