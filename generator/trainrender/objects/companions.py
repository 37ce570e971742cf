"""The objects beside a JobSet: its SSH Secret, hostfile ConfigMap and PodGroup."""

from __future__ import annotations

from functools import cached_property

from trainrender.documents import Document, Object
from trainrender.kube.limits import MAX_ANNOTATION_BYTES, MAX_DATA_BYTES
from trainrender.objects.context import context
from trainrender.objects.jobset import stamped
from trainrender.objects.keys import KeyPair
from trainrender.plan import Plan
from trainrender.templating.templates import Templates

_ROOM_FOR_METADATA = 1024
_POD_GROUP_NAMES = {
    "minMember": "min_member",
    "minResources": "min_resources",
    "scheduleTimeoutSeconds": "schedule_timeout_seconds",
    "queue": "queue",
    "priorityClassName": "priority_class_name",
    "networkTopology": "network_topology",
}


class Companions:
    """Each method gives nothing if the plan doesn't ask for it, and raises Refusal if its template fails."""

    def __init__(self, plan: Plan, templates: Templates) -> None:
        self._plan = plan
        self._templates = templates

    def ssh_secret(self, key: KeyPair | None) -> list[Document]:
        return self._make("ssh-secret.yaml.j2", key._asdict()) if key else []

    def hostfile(self) -> list[Document]:
        if not self._plan.hostfile:
            return []
        text = self._templates.text("hostfile.j2", self._context)
        size = len(text.encode())
        if size > MAX_DATA_BYTES:
            message = f"its hostfile has {size:,} bytes, above the limit of 1 MiB for a ConfigMap"
            self._plan.report("limit-exceeded", (), message, "use fewer nodes or a shorter name")
            return []
        if size + text.count("\n") > MAX_ANNOTATION_BYTES - _ROOM_FOR_METADATA:
            message = f"its hostfile has {size:,} bytes, too many for the annotation that a client-side apply adds"
            self._plan.report("large-hostfile", (), message, "use kubectl apply --server-side")
        return self._make("hostfile-configmap.yaml.j2", {"hostfile": text})

    def pod_group(self, spec: Object) -> list[Document]:
        if not (self._plan.gang and spec):
            return []
        fields = {name: spec.get(field) for field, name in _POD_GROUP_NAMES.items()}
        return self._make(f"podgroup-{self._plan.gang.scheduler}.yaml.j2", fields)

    @cached_property
    def _context(self) -> Object:
        return context(self._plan)

    def _make(self, template: str, more: Object) -> list[Document]:
        documents = self._templates.documents(template, self._context | more)
        return [
            made.revised({**made.data, "metadata": stamped(self._plan, made.data["metadata"])}) for made in documents
        ]
