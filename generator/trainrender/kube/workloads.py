"""Find the pods that an object other than a JobSet runs."""

from collections.abc import Iterator
from typing import Any

from trainrender.documents import Document, Object, dig
from trainrender.kube.normalize import normalize_leniently
from trainrender.kube.schema import ref

_COUNTED_BY = {"Job": "parallelism", "Deployment": "replicas", "ReplicaSet": "replicas", "StatefulSet": "replicas"}


def pods_of(document: Document) -> list[tuple[Object, int]]:
    """List the spec of each pod that the object starts at once, with the number of its copies, as far as it says."""
    spec = document.data.get("spec")
    if not isinstance(spec, dict) or spec.get("suspend") or dig(spec, "runPolicy", "suspend"):
        return []
    pods = ((normalize_leniently(pod, ref("PodSpec")), count) for pod, count in _as_written(document.kind, spec))
    return [(pod, count if isinstance(count, int) else 1) for pod, count in pods if pod and pod.get("containers")]


def _as_written(kind: str, spec: Object) -> Iterator[tuple[Any, Any]]:
    if kind == "Pod":
        yield spec, 1
    elif kind in _COUNTED_BY:
        yield dig(spec, "template", "spec"), spec.get(_COUNTED_BY[kind])
    elif kind == "TrainJob":  # what its runtime adds is known only in the cluster
        container = {"name": "node", "resources": dig(spec, "trainer", "resourcesPerNode")}
        yield {"containers": [container]}, dig(spec, "trainer", "numNodes")
    for field, roles in spec.items():
        if field.endswith("ReplicaSpecs") and isinstance(roles, dict):
            yield from ((dig(role, "template", "spec"), dig(role, "replicas")) for role in roles.values())
