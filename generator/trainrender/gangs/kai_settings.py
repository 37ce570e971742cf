"""Read from a JobSet's and its pods' metadata what KAI 0.17's grouper would put in a PodGroup."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath
from trainrender.gangs import KAI_QUEUE
from trainrender.kube import names
from trainrender.plan.replicated_job import ReplicatedJob

NODE_POOL = "kai.scheduler/node-pool"
PRIORITY = "priorityClassName"  # the label, and the field of a pod and of a PodGroup

_OLDER_QUEUE = "runai/queue"  # which a KAI from before 0.6 may have kept in place of today's label
_NANOSECONDS = MappingProxyType(
    {"ns": 1, "us": 1e3, "\u00b5s": 1e3, "\u03bcs": 1e3, "ms": 1e6, "s": 1e9, "m": 60e9, "h": 3600e9}
)
_AMOUNT = rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_NANOSECONDS)})"


class Setting(NamedTuple):
    """A Setting is a label or annotation whose value becomes a field of the PodGroup."""

    field: str
    key: str
    accepts: Callable[[str], bool] = lambda value: True
    expected: str = ""  # what it accepts, in words


def _is_duration(text: str) -> bool:
    """Tell whether Go reads this as a duration. KAI could not decode a PodGroup with any other text."""
    if not re.fullmatch(f"[-+]?(?:0|(?:{_AMOUNT})+)", text):
        return False
    return sum(float(number) * _NANOSECONDS[unit] for number, unit in re.findall(_AMOUNT, text)) < 2**63


# By the PodGroup's field. Each group has its own value of these.
SETTINGS: Mapping[str, Setting] = MappingProxyType(
    {
        PRIORITY: Setting("labels", PRIORITY),
        "preemptibility": Setting(
            "labels",
            "kai.scheduler/preemptibility",
            lambda value: value in ("preemptible", "non-preemptible", ""),
            "preemptible or non-preemptible",
        ),
        "preemptionDelay": Setting(
            "annotations",
            "kai.scheduler/preemption-delay",
            lambda value: _is_duration(value) and not value.startswith("-"),
            "a duration such as 90s or 1h30m, and no negative one",
        ),
        "stalenessGracePeriod": Setting(
            "annotations", "kai.scheduler/staleness-grace-period", _is_duration, "a duration such as 90s or 1h30m"
        ),
    }
)


class Metadata:
    """Metadata is a view of the labels and annotations of a JobSet and its pods. The JobSet's overrule the pods'."""

    def __init__(self, jobset: Object, gang: Sequence[str] = ()) -> None:
        self._jobset = jobset
        self.jobs = {data["name"]: ReplicatedJob(data) for data in jobset["spec"]["replicatedJobs"]}
        self._positions = {name: index for index, name in enumerate(self.jobs)}
        self._gang = list(reversed(gang))  # as with a priority class, its last job speaks for it

    def entries(self, field: str, key: str, jobs: Sequence[str] | None = None) -> dict[FieldPath, str]:
        """Return each value of a label or annotation by its path: the JobSet's, and then those of these jobs' pods."""
        found = ((path, dig(self._jobset, *path)) for path in self._paths(field, key, jobs))
        return {path: value for path, value in found if isinstance(value, str)}

    def queue_labels(self) -> dict[FieldPath, str]:
        """Return the labels that name a queue outright, the one that counts first."""
        current, older = (self.entries("labels", key).items() for key in (KAI_QUEUE, _OLDER_QUEUE))
        return {path: name for path, name in current if name} or {path: name for path, name in older if name}

    def node_pool_labels(self) -> dict[FieldPath, str]:
        """Return the labels that name a node pool, the one that counts first."""
        return self.entries("labels", NODE_POOL, self._gang_first)

    def fields(self, own: str = "") -> Object:
        """Return the fields of the gang's PodGroup, or those of the one that the job `own` has to itself.

        A queue is known in one node pool only, so all groups share these two.
        """
        fields: Object = {"queue": self._queue(), "nodePool": _first(self.node_pool_labels())}
        for jobs in (self._gang, [own] if own else []):  # a later value replaces an earlier one
            classes = filter(None, (self.jobs[name].pod.get(PRIORITY) for name in jobs))
            fields[PRIORITY] = next(classes, fields.get(PRIORITY))
            for name, setting in SETTINGS.items():
                values = filter(setting.accepts, self.entries(setting.field, setting.key, jobs).values())
                fields[name] = next(values, fields.get(name))
        return {name: value or None for name, value in fields.items()}

    @property
    def _gang_first(self) -> list[str]:
        return list(dict.fromkeys((*self._gang, *self.jobs)))

    def _queue(self) -> str:
        """Return the queue that a label names, or else the project's. Only the pods' node pool goes into its name."""
        if named := _first(self.queue_labels()):
            return named
        project = _first(self.entries("labels", "project", self._gang_first))
        pools = (self.jobs[name].pod_metadata("labels").get(NODE_POOL) for name in self._gang_first)
        queue = f"{project}-{pool}" if (pool := next(filter(None, pools), "")) else project
        # Teams use this label for other ends too, so a value that no queue can have is not meant for KAI.
        return queue if project and not names.dns_subdomain(queue) else "default-queue"

    def _paths(self, field: str, key: str, jobs: Sequence[str] | None) -> Iterator[FieldPath]:
        yield ("metadata", field, key)
        for name in self.jobs if jobs is None else jobs:
            job = ("spec", "replicatedJobs", self._positions[name])
            yield (*job, "template", "spec", "template", "metadata", field, key)


def _first(entries: Mapping[FieldPath, str]) -> str:
    return next(iter(entries.values()), "")
