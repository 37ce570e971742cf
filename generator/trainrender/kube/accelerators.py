"""Count the GPUs and other accelerators of containers and pods, and the processes that they take."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from trainrender.documents import Document, Object
from trainrender.kube import resources
from trainrender.kube.gpu_shares import Share, share_of
from trainrender.kube.quantity import parse
from trainrender.options import Options

if TYPE_CHECKING:
    from trainrender.kube.claims import Choice, Claims

TPU_CHIPS = "google.com/tpu"
TPU_LABEL = "cloud.google.com/gke-tpu-accelerator"
TPU_TOPOLOGY_LABEL = "cloud.google.com/gke-tpu-topology"

# These have one process for each unit. Administrators name network devices freely, so only a list is safe.
_RESOURCES = (
    "habana.ai/gaudi",
    "huawei.com/Ascend910",
    "huawei.com/Ascend310",
    "huawei.com/Ascend310P",
    "huawei.com/npu",
    "aws.amazon.com/neuroncore",
    TPU_CHIPS,
)
_GPU_CLASSES = ("gpu.nvidia.com", "mig.nvidia.com", "gpu.amd.com", "gpu.intel.com")
# These device classes map to the processes for each unit. Those with none are network devices and the like.
_OTHER_CLASSES = MappingProxyType(
    {
        "gaudi.intel.com": 1,
        "compute-domain-default-channel.nvidia.com": 0,
        "compute-domain-daemon.nvidia.com": 0,
        "dra.net": 0,
        "efa.networking.k8s.aws": 0,
    }
)
# A Neuron device has a process for each core, and its name doesn't tell how many those are.
NEURON_DEVICES = ("aws.amazon.com/neuron", "aws.amazon.com/neurondevice", "neuron.aws.com")


class Devices(NamedTuple):
    """Devices are some accelerators, as far as they can be known before the pod runs."""

    units: int = 0
    processes: int = 0
    has_gpu: bool = False  # which may be certain even where their number is not
    needs_number: bool = False  # whether torchrun must be told the processes, as its `auto` may find others
    unknown_neuron: str = ""  # the name of a Neuron device whose processes are missing, for want of its generation

    def plus(self, other: "Devices") -> "Devices":
        """Return these and the others together."""
        return Devices(
            self.units + other.units,
            self.processes + other.processes,
            self.has_gpu or other.has_gpu,
            self.needs_number or other.needs_number,
            self.unknown_neuron or other.unknown_neuron,
        )


class Pods(NamedTuple):
    """Pods are the copies of one pod."""

    spec: Object
    annotations: Object
    copies: int


class Accelerators:
    """Accelerators counts devices by the table of known names, the config and the claims among a run's documents."""

    def __init__(self, options: Options, documents: Sequence[Document] = ()) -> None:
        self._options = options
        self._documents = documents
        self._configured = tuple(options.accelerators.items())  # in a form that can be a cache's key

    def of_container(self, container: Object, pod: Object, annotations: Object, namespace: str) -> Devices:
        """Count what a container asks for, what it names of its pod's claims, and its pod's share if it gets that."""
        own = container.get("resources", {})
        devices, neurons = _requested(
            self._configured, *own.get("limits", {}).items(), *own.get("requests", {}).items()
        )
        for name, units in neurons:
            devices = devices.plus(_neuron(name, units, container, pod))
        if "claims" in own:
            for choices in self._claims.named_by(own["claims"], pod, namespace):
                devices = devices.plus(self._of_request(choices, container, pod))
        share = share_of(pod, annotations)
        if share and share.container == container.get("name") and not devices.has_gpu:
            devices = devices.plus(self._of_share(share))
        return devices

    def held(self, pods: Sequence[Pods], namespace: str) -> list[int]:
        """Count the devices that each pod's copies hold. A claim that pods share counts once, for the first."""
        totals = []
        shared: set[str] = set()
        for pod, annotations, copies in pods:
            amounts = {name: str(amount) for name, amount in resources.pod_requests(pod).items()}
            share = share_of(pod, annotations)
            whole_pod = {"name": share and share.container, "resources": {"requests": amounts}}
            total = copies * self.of_container(whole_pod, pod, annotations, namespace).units
            for claim in pod.get("resourceClaims", ()):
                requests = self._claims.requests(claim, namespace).values()
                units = sum(self._of_request(choices, {}, pod).units for choices in requests)
                if not (name := claim.get("resourceClaimName")):
                    total += copies * units
                elif name not in shared:
                    shared.add(name)
                    total += units
            totals.append(total)
        return totals

    def may_hold_accelerator(self, claim: Object, namespace: str) -> bool:
        """Tell whether one of a pod's claims may be for more than network devices and the like."""
        requests = self._claims.requests(claim, namespace)
        classes = (choice.device_class for choices in requests.values() for choice in choices)
        return not requests or not all(map(self.takes_no_process, classes))

    def takes_no_process(self, name: str) -> bool:
        """Tell whether the table or the config says that a resource or device class is no accelerator."""
        counts = {**_OTHER_CLASSES, **self._options.accelerators}
        return counts.get(name, counts.get(name.removeprefix(resources.DEVICE_CLASS))) == 0

    @cached_property
    def _claims(self) -> "Claims":
        from trainrender.kube.claims import Claims

        return Claims(self._documents, self._options.namespace or "")

    def _of_request(self, choices: Sequence["Choice"], container: Object, pod: Object) -> Devices:
        """Count what a request gets, whichever of its choices the scheduler takes."""
        first, *others = found = [self._of_class(*choice, container, pod) for choice in choices]
        has_gpu = all(each.has_gpu for each in found)
        if any((each.units, each.processes) != (first.units, first.processes) for each in others):
            return Devices(has_gpu=has_gpu)
        return first._replace(has_gpu=has_gpu, needs_number=any(each.needs_number for each in found))

    def _of_share(self, share: Share) -> Devices:
        processes_each = self._options.accelerators.get(share.annotation)
        if processes_each is not None:
            return _listed(share.gpus, processes_each, is_gpu=True)
        return Devices(share.gpus, share.gpus, has_gpu=True)

    def _of_class(self, name: str, units: int, container: Object, pod: Object) -> Devices:
        processes_each = self._options.accelerators.get(name, _OTHER_CLASSES.get(name))
        if processes_each is not None:
            return _listed(units, processes_each, name in _GPU_CLASSES)
        if name in NEURON_DEVICES:
            return _neuron(name, units, container, pod)
        return Devices(units, units, has_gpu=True) if name in _GPU_CLASSES else Devices()


@lru_cache(maxsize=256)
def _requested(
    configured: tuple[tuple[str, int], ...], *entries: tuple[str, str]
) -> tuple[Devices, tuple[tuple[str, int], ...]]:
    """Count the devices among a container's limits and then its requests. Of two entries the later wins.

    Neuron devices are returned apart, as names and units, because their processes depend on the pod.
    """
    table, amounts = {**dict.fromkeys(_RESOURCES, 1), **_OTHER_CLASSES, **dict(configured)}, dict(entries)
    devices, neurons, rest = Devices(), [], {}
    for resource, amount in amounts.items():
        name = resource if resource in table else resource.removeprefix(resources.DEVICE_CLASS)
        if name not in table and name not in (*_GPU_CLASSES, *NEURON_DEVICES):
            rest[resource] = amount
        elif (units := parse(amount).ceiling) <= 0:
            continue
        elif name in table:
            devices = devices.plus(_listed(units, table[name], name in _GPU_CLASSES or resources.is_gpu(resource)))
        elif name in _GPU_CLASSES:
            devices = devices.plus(Devices(units, units, has_gpu=True))
        else:
            neurons.append((name, units))
    if devices.has_gpu:  # then a share of memory or cores is of those GPUs, and doesn't stand for another
        rest = {name: amount for name, amount in rest.items() if not resources.is_share(name)}
    gpus = resources.gpus({"requests": rest})
    return devices.plus(Devices(gpus, gpus, has_gpu=gpus > 0)), tuple(neurons)


def _listed(units: int, processes_each: int, is_gpu: bool) -> Devices:
    """Count devices from the table or the config. One that takes no process is no accelerator."""
    return Devices(units, units * processes_each, is_gpu, needs_number=units > 0) if processes_each else Devices()


def _neuron(name: str, units: int, container: Object, pod: Object) -> Devices:
    from trainrender.kube.neuron import cores_per_device

    cores = cores_per_device(container, pod)
    return _listed(units, cores, is_gpu=False) if cores else Devices(units, unknown_neuron=name)
