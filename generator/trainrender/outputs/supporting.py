"""Make the objects beside a JobSet: its SSH Secret, hostfile ConfigMap and PodGroup, and the user's own."""

from contextlib import suppress
from functools import cached_property

from trainrender.documents import Document, Object
from trainrender.findings import Refusal, finding
from trainrender.keys import KeyPair
from trainrender.kube.limits import MAX_ANNOTATION_BYTES, MAX_DATA_BYTES
from trainrender.outputs.jobset import with_job_metadata
from trainrender.outputs.template_context import template_context
from trainrender.plan.plan import Plan
from trainrender.templating.templates import Templates

_ROOM_FOR_METADATA = 1024
_POD_GROUP_NAMES = {
    "minMember": "min_member",
    "minResources": "min_resources",
    "scheduleTimeoutSeconds": "schedule_timeout_seconds",
    "queue": "queue",
    "priorityClassName": "priority_class_name",
    "networkTopology": "network_topology",
    "nodePool": "node_pool",
    "preemptibility": "preemptibility",
    "preemptionDelay": "preemption_delay",
    "stalenessGracePeriod": "staleness_grace_period",
}


class SupportingObjects:
    """SupportingObjects makes those objects for one job, from templates.

    Each method gives nothing if the plan doesn't ask for it, and raises Refusal if its template fails.
    """

    def __init__(self, plan: Plan, templates: Templates) -> None:
        self._plan = plan
        self._templates = templates

    def ssh_secret(self, key: KeyPair | None) -> list[Document]:
        """Make the Secret that holds this key."""
        if not key:
            return []
        template, wanted = "ssh-secret.yaml.j2", ("Secret", self._context["secret_name"])
        if not self._templates.is_users(template):
            return self._make(template, key._asdict())
        # Findings quote names and faults, so a run without the key goes first, and speaks for both.
        trial = self._make(template, KeyPair("<private key>", "<public key>")._asdict(), wanted)
        with suppress(Refusal):
            made = self._make(template, key._asdict(), wanted)
            if list(map(str, made)) == list(map(str, trial)):
                return made
        raise Refusal(finding("template", "fails with the real key, or names an object by it", file=template))

    def hostfile(self) -> list[Document]:
        """Make the ConfigMap that holds the MPI hostfile."""
        if not self._plan.hostfile:
            return []
        context = self._context  # first, as it refuses a job with too many nodes to list
        listed = {"hosts": self._plan.hostfile_hosts}
        text = self._templates.text("hostfile.j2", context | listed)
        size = len(text.encode())
        if size > MAX_DATA_BYTES:
            message = f"its hostfile has {size:,} bytes, above the limit of 1 MiB for a ConfigMap"
            self._plan.add_job_finding("limit-exceeded", (), message, "use fewer nodes or a shorter name")
            return []
        if size + text.count("\n") > MAX_ANNOTATION_BYTES - _ROOM_FOR_METADATA:
            message = f"its hostfile has {size:,} bytes, too many for the annotation that a client-side apply adds"
            self._plan.add_job_finding("large-hostfile", (), message, "use kubectl apply --server-side")
        wanted = ("ConfigMap", self._plan.hostfile.configmap_name)
        return self._make("hostfile-configmap.yaml.j2", listed | {"hostfile": text}, wanted)

    def pod_groups(self) -> list[Document]:
        """Make the gang's PodGroup, and under KAI one for each other job."""
        if not (gang := self._plan.gang):
            return []
        made = []
        for group_name, spec in self._plan.pod_groups.items():
            fields = {name: spec.get(field) for field, name in _POD_GROUP_NAMES.items()}
            fields |= {"group_name": group_name, "own_min_resources": gang.settings.get("minResources")}
            made += self._make(f"podgroup-{gang.scheduler}.yaml.j2", fields, ("PodGroup", group_name))
        return made

    def custom_objects(self) -> list[Document]:
        """Make the objects of the user's `objects/` templates."""
        return [made for template in self._templates.objects for made in self._make(template, {})]

    @cached_property
    def _context(self) -> Object:
        return template_context(self._plan)

    def _make(self, template: str, more: Object, wanted: tuple[str, str] | None = None) -> list[Document]:
        """Render one template. `wanted` is the kind and name that the JobSet refers to."""
        documents = self._templates.documents(template, self._context | more)
        if self._templates.is_users(template):
            from trainrender.outputs.custom_objects import check_name, validate_object

            documents = [validate_object(document, self._plan.namespace) for document in documents]
            if wanted:
                check_name(documents, *wanted)
        return [
            made.revised({**made.data, "metadata": with_job_metadata(self._plan, made.data["metadata"])})
            for made in documents
        ]
