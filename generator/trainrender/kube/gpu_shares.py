"""Read the share of a GPU that a pod asks of KAI Scheduler. It does so by annotations, and names no resource."""

import re
from typing import NamedTuple

from trainrender.documents import Object

FRACTION, MEMORY = "gpu-fraction", "gpu-memory"
CONTAINER = "gpu-fraction-container-name"

_DEVICES = "gpu-fraction-num-devices"


class Share(NamedTuple):
    """A Share is a part of each of some GPUs, which one container of a pod gets."""

    annotation: str  # the one that asks for it
    gpus: int
    container: str


def share_of(pod: Object, annotations: Object) -> Share | None:
    """Return the pod's share, if it asks for one in a way that KAI takes. KAI may run under any name but one."""
    if not annotations or pod.get("schedulerName") == "default-scheduler":
        return None
    if _is_fraction(annotations.get(FRACTION)):
        asked_by = FRACTION
    elif _count(annotations.get(MEMORY)):
        asked_by = MEMORY
    else:
        return None
    container = annotations.get(CONTAINER, pod["containers"][0].get("name"))
    return Share(asked_by, _count(annotations.get(_DEVICES)) or 1, container)


def _is_fraction(value: object) -> bool:
    try:
        return 0 < float(str(value)) < 1
    except ValueError:
        return False


def _count(value: object) -> int:
    return int(str(value)) if re.fullmatch("[0-9]{1,18}", str(value)) else 0
