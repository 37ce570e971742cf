"""Tell the generation of a pod's Neuron devices from the machines that it selects."""

import re
from types import MappingProxyType

from trainrender.documents import Object
from trainrender.kube.node_labels import allowed_values

_MACHINE_LABELS = (
    "node.kubernetes.io/instance-type",
    "beta.kubernetes.io/instance-type",
    "karpenter.k8s.aws/instance-family",
    "eks.amazonaws.com/instance-family",
)
_CORES = MappingProxyType({"inf2": 2, "trn1": 2, "trn2": 8})
_PAIRED = "trn2"  # its cores work in pairs, unless _PAIRING says otherwise
_PAIRING = "NEURON_LOGICAL_NC_CONFIG"


def cores_per_device(container: Object, pod: Object) -> int:
    """Count the cores that a process can use on each device, or return 0 if the pod leaves that open."""
    counts = {_cores(machine, container) for machine in allowed_values(pod, *_MACHINE_LABELS)}
    return counts.pop() if len(counts) == 1 else 0


def _cores(machine: str, container: Object) -> int:
    found = re.match(r"(?:ml\.)?([a-z]+[0-9]+)", machine)  # as in trn1n.32xlarge, or SageMaker's ml.trn2.48xlarge
    generation = found[1] if found else ""
    if generation != _PAIRED:
        return _CORES.get(generation, 0)
    size = next((entry.get("value") for entry in container.get("env", ()) if entry["name"] == _PAIRING), "2")
    return _CORES[generation] // int(size) if size in ("1", "2") else 0
