"""Find the pods that an object other than a JobSet runs."""

from collections.abc import Iterator
from typing import Any

from trainrender.documents import Document, Object, dig
from trainrender.kube.accelerators import Pods
from trainrender.kube.normalize import normalize_leniently
from trainrender.kube.schema import ref

_COUNTED_BY = {"Job": "parallelism", "Deployment": "replicas", "ReplicaSet": "replicas", "StatefulSet": "replicas"}


def pods_of(document: Document) -> list[Pods]:
    """List each pod that the object starts at once, with the number of its copies, as far as it says."""
    spec = document.data.get("spec")
    if not isinstance(spec, dict) or spec.get("suspend") or dig(spec, "runPolicy", "suspend"):
        return []
    found = []
    for template, count in _as_written(document, spec):
        pod = normalize_leniently(dig(template, "spec"), ref("PodSpec"))
        annotations = dig(template, "metadata", "annotations")
        if pod and pod.get("containers"):
            copies = count if isinstance(count, int) else 1
            found.append(Pods(pod, annotations if isinstance(annotations, dict) else {}, copies))
    return found


def _as_written(document: Document, spec: Object) -> Iterator[tuple[Any, Any]]:
    kind = document.kind
    if kind == "Pod":
        yield document.data, 1
    elif kind in _COUNTED_BY:
        yield spec.get("template"), spec.get(_COUNTED_BY[kind])
    elif kind == "TrainJob":  # what its runtime adds is known only in the cluster
        container = {"name": "node", "resources": dig(spec, "trainer", "resourcesPerNode")}
        yield {"spec": {"containers": [container]}}, dig(spec, "trainer", "numNodes")
    for field, roles in spec.items():
        if field.endswith("ReplicaSpecs") and isinstance(roles, dict):
            yield from ((dig(role, "template"), dig(role, "replicas")) for role in roles.values())
