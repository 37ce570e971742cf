"""Read a job's request that Kueue cut its slices out of larger node pools."""

import re
from typing import NamedTuple

from trainrender.kube.admission.topology import REQUIRED, SLICE_LEVEL
from trainrender.kube.kueue import is_queued
from trainrender.kube.tpu import Slice, count_chips
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

_LABEL = re.compile(r"cloud\.google\.com/gke-tpu-(slice|partition)-([1-9][0-9]{0,8}(?:x[1-9][0-9]{0,8}){1,2})-id")


class Level(NamedTuple):
    """A Level is a size of sub-slice, as Kueue is asked for it. The nodes of each such sub-slice share a label."""

    annotation: str  # of the pods, which names that label
    topology: str
    is_partition: bool  # GKE can join several of these into one slice

    @property
    def chips(self) -> int:
        """Count the chips of one sub-slice."""
        return count_chips(self.topology)


def required_levels(job: ReplicatedJob) -> list[Level]:
    """Return the levels that the job's pods require. One that they only prefer doesn't make them a slice."""
    annotations = job.pod_metadata("annotations")
    labels = {key: _LABEL.fullmatch(annotations.get(key, "")) for key in (REQUIRED, SLICE_LEVEL)}
    return [Level(key, label[2], label[1] == "partition") for key, label in labels.items() if label]


def is_placed_by_kueue(plan: Plan, job: ReplicatedJob, tpu: Slice) -> bool:
    """Tell whether Kueue keeps the hosts of each slice together, so that it needs no node pool of its own."""
    fits = any(level.is_partition or level.topology == tpu.topology for level in required_levels(job))
    return fits and is_queued(plan.jobset)
