"""Know GKE's TPU slices: their names, their shapes and the labels of their nodes."""

import math
import re
from types import MappingProxyType
from typing import NamedTuple

from trainrender.documents import Object
from trainrender.findings.wording import did_you_mean, shown
from trainrender.kube import resources
from trainrender.kube.accelerators import TPU_CHIPS, TPU_LABEL, TPU_TOPOLOGY_LABEL
from trainrender.kube.limits import MAX_PODS

SLICE_ANNOTATION = "cloud.google.com/gke-tpu-slice-topology"  # of a pod whose slice is not a whole node pool
EXAMPLE = "tpu-v6e-slice/4x4"

_DIMENSIONS = MappingProxyType(
    {"tpu-v4-podslice": 3, "tpu-v5-lite-podslice": 2, "tpu-v5p-slice": 3, "tpu-v6e-slice": 2, "tpu7": 3, "tpu7x": 3}
)
_HOST = 4  # chips, in a square of 2x2
_LARGE_HOST = 8  # the flat generations also have a slice of this many chips as one host


class Slice(NamedTuple):
    """A Slice is a set of chips that are wired to each other."""

    accelerator: str
    topology: str

    def __str__(self) -> str:
        return f"{self.accelerator}/{self.topology}"

    @property
    def sides(self) -> list[int]:
        """Return the chips along each dimension."""
        return [int(side) for side in self.topology.split("x")]

    @property
    def chips(self) -> int:
        """Count its chips."""
        return count_chips(self.topology)

    @property
    def host_sizes(self) -> tuple[int, ...]:
        """List the numbers of chips that its hosts may have, with the usual one first."""
        if self.chips == _LARGE_HOST and len(self.sides) == 2:
            return _HOST, _LARGE_HOST
        return (min(self.chips, _HOST),)

    @property
    def selectors(self) -> dict[str, str]:
        """Return the labels of its nodes."""
        return {TPU_LABEL: self.accelerator, TPU_TOPOLOGY_LABEL: self.topology}

    def fits_in(self, topology: str) -> bool:
        """Tell whether it can be cut out of a slice of this topology."""
        try:
            pool = parse_slice(f"{self.accelerator}/{topology}")
        except ValueError:
            return False
        return all(own <= side for own, side in zip(self.sides, pool.sides, strict=True))


def count_chips(topology: str) -> int:
    """Count the chips of a well-formed topology."""
    return math.prod(map(int, topology.split("x")))


def chips_of_pod(pod: Object) -> int:
    """Count the chips that all of a pod's containers take."""
    amount = resources.pod_requests(pod).get(TPU_CHIPS)
    return amount.ceiling if amount else 0


def parse_slice(text: str) -> Slice:
    """Read `<accelerator>/<topology>`. Raises ValueError, with a message and a fix."""
    accelerator, slash, topology = text.strip().partition("/")
    if not slash:
        raise ValueError(f"must be <accelerator>/<topology>, not {shown(text)}", f"write it like {EXAMPLE}")
    if not (dimensions := _DIMENSIONS.get(accelerator)):
        raise ValueError(f"there is no TPU accelerator {shown(accelerator)}", did_you_mean(accelerator, _DIMENSIONS))
    like = f"write it like {'x'.join('4' * dimensions)}"
    if not re.fullmatch("x".join(["[1-9][0-9]{0,8}"] * dimensions), topology):
        raise ValueError(f"a topology of {accelerator} has {dimensions} numbers, unlike {shown(topology)}", like)
    found = Slice(accelerator, topology)
    if found.chips > 1 and any(side % 2 for side in found.sides[:2]):
        raise ValueError(f"{topology} can't be made of hosts, which have 2x2 chips", like)
    if found.chips > _HOST * MAX_PODS:
        raise ValueError(f"{topology} has too many hosts: the limit is {MAX_PODS:,} pods", like)
    return found
