"""Work out what containers and pods ask of a node."""

import re
from collections.abc import Iterable
from functools import lru_cache

from trainrender.documents import Object
from trainrender.kube.quantity import Quantity, parse

Amounts = dict[str, Quantity]

WELL_KNOWN = (
    "nvidia.com/gpu",
    "amd.com/gpu",
    "gpu.intel.com/i915",
    "gpu.intel.com/xe",
    "google.com/tpu",
    "aws.amazon.com/neuron",
    "aws.amazon.com/neuroncore",
    "aws.amazon.com/neurondevice",
    "habana.ai/gaudi",
    "huawei.com/Ascend910",
    "huawei.com/Ascend310",
    "huawei.com/Ascend310P",
    "huawei.com/npu",
    "huawei.com/npu-core",
    "vpc.amazonaws.com/efa",
)

DEVICE_CLASS = "deviceclass.resource.kubernetes.io/"  # before the name of any class, this makes a resource of it

_GPU_CLASS = f"{DEVICE_CLASS}gpu."  # as in gpu.nvidia.com
_SHARES = ("mem", "core", "percent", "ratio")
_GPU_MODEL = r"(xe|[alt]\d)(?![a-z])|[a-z]{1,3}-?\d\d"  # as in gpu.intel.com/i915 or gpu.example.com/a100


def requests(resources: Object) -> Amounts:
    """Return a container's requests. A limit stands in for a missing request, as the API server has it."""
    amounts = {**resources.get("limits", {}), **resources.get("requests", {})}
    return {name: parse(amount) for name, amount in amounts.items()}


def is_gpu(name: str) -> bool:
    """Tell whether a resource is a GPU, or a slice or share of one. A vendor's domain alone doesn't make it one."""
    domain, _, device = name.lower().rpartition("/")
    names_a_model = "gpu" in domain and re.match(_GPU_MODEL, device)
    return "gpu" in device or name.startswith("nvidia.com/mig-") or bool(names_a_model)


def is_extended(name: str) -> bool:
    """Tell whether a resource is a vendor's, not one of Kubernetes' own."""
    return "/" in name and "kubernetes.io/" not in name


def is_device(name: str) -> bool:
    """Tell whether a resource is a vendor's, or stands for a device class."""
    return is_extended(name) or name.startswith(DEVICE_CLASS)


def gpus(resources: Object) -> int:
    """Count a container's GPUs. Shares of memory or cores are not devices, but a container with only those has one."""
    return _gpus(*resources.get("limits", {}).items(), *resources.get("requests", {}).items())


@lru_cache(maxsize=256)
def _gpus(*entries: tuple[str, str]) -> int:
    """Count the GPUs among names and amounts. Of two entries the later wins, so a request overrides its limit."""
    parsed = {name: parse(amount) for name, amount in entries if is_gpu(name)}
    amounts = {name: amount for name, amount in parsed.items() if amount.nanos > 0}
    devices = (amount for name, amount in amounts.items() if not is_share(name))
    return sum(amount.ceiling for amount in devices) or min(len(amounts), 1)


def whole_gpus(resources: Object) -> int:
    """Count a container's GPUs if all are surely whole ones. With a slice, a share or a claim, the answer is 0."""
    if "claims" in resources:
        return 0
    return _whole_gpus(*resources.get("limits", {}).items(), *resources.get("requests", {}).items())


@lru_cache(maxsize=256)
def _whole_gpus(*entries: tuple[str, str]) -> int:
    names = (name for name, _ in entries if is_gpu(name))
    return _gpus(*entries) if all(name.endswith("/gpu") or name.startswith(_GPU_CLASS) for name in names) else 0


def is_share(name: str) -> bool:
    """Tell whether a GPU resource is an amount of memory or cores, and not of devices."""
    return any(share in name.lower().rpartition("/")[2] for share in _SHARES)


def cpus(resources: Object) -> int:
    """Count a container's whole CPUs: the request, or else the limit, rounded up."""
    request, limit = (parse(resources.get(side, {}).get("cpu", 0)).ceiling for side in ("requests", "limits"))
    return request or limit


def pod_requests(pod: Object) -> Amounts:
    """Sum a pod's requests as the scheduler does.

    That is all that runs at once, or the most that an init container needs beside the sidecars.
    """
    sidecars: Amounts = {}
    peaks = []
    for container in pod.get("initContainers", ()):
        peaks.append(total([sidecars, requests(container.get("resources", {}))]))
        if container.get("restartPolicy") == "Always":
            sidecars = peaks[-1]
    needed = total([sidecars, *(requests(container.get("resources", {})) for container in pod["containers"])])
    for peak in peaks:
        needed |= {name: amount for name, amount in peak.items() if name not in needed or amount > needed[name]}
    own = pod.get("resources", {})
    needed |= {
        name: amount for name, amount in requests(own).items() if name in own.get("requests", ()) or name not in needed
    }
    return total([needed, requests({"requests": pod.get("overhead", {})})])


def total(parts: Iterable[Amounts]) -> Amounts:
    """Add amounts up, resource by resource."""
    summed: Amounts = {}
    for part in parts:
        for name, amount in part.items():
            summed[name] = summed[name].plus(amount) if name in summed else amount
    return summed
