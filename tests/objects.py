"""Objects that stand beside jobs, and edits of them with whether the API server refuses each."""

from trainrender.documents import clone


def thing(version, kind, name="thing", **fields):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": "ml"}, **fields}


def edited(item, field, value):
    """A copy with this dotted field set, or removed for None."""
    copy = holder = clone(item)
    *parents, last = (int(step) if step.isdigit() else step for step in field.split("."))
    for step in parents:
        holder = holder[step] if isinstance(step, int) else holder.setdefault(step, {})
    holder[last] = value
    if value is None:
        del holder[last]
    return copy


POD = {
    "containers": [{"name": "a", "image": "a:1", "resources": {"limits": {"cpu": 1, "nvidia.com/gpu": 2}}}],
    "restartPolicy": "Never",
}
CLAIM = thing(
    "v1",
    "PersistentVolumeClaim",
    spec={
        "accessModes": ["ReadWriteMany"],
        "storageClassName": "growing",
        "resources": {"requests": {"storage": "2Gi"}},
    },
)
CONFIG = thing("v1", "ConfigMap", data={"a": "1"})
SECRET = thing("v1", "Secret", data={"a": "aHVudGVyMg=="})
JOB = thing("batch/v1", "Job", spec={"template": {"spec": POD}})
INDEXED = edited(JOB, "spec", JOB["spec"] | {"completionMode": "Indexed", "completions": 2, "parallelism": 2})
DEVICES = {"devices": {"requests": [{"name": "a", "exactly": {"deviceClassName": "gpu.nvidia.com", "count": 4}}]}}
TEMPLATE = thing("resource.k8s.io/v1", "ResourceClaimTemplate", spec={"spec": DEVICES})
LABELS = {"matchLabels": {"a": "1"}}
SERVING = {"metadata": {"labels": {"a": "1", "b": "1"}}, "spec": POD | {"restartPolicy": "Always"}}
DEPLOYMENT = thing("apps/v1", "Deployment", spec={"selector": LABELS, "template": SERVING})
BINDING = thing(
    "rbac.authorization.k8s.io/v1",
    "RoleBinding",
    roleRef={"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "a"},
)
SKIPPED = thing(
    "trainer.kubeflow.org/v1alpha1", "TrainJob", spec={"runtimeRef": {"name": "a"}, "trainer": {"command": ["a"]}}
)
SKIPPED["metadata"]["annotations"] = {"trainrender/skip": "true"}
PRIORITY = thing("scheduling.k8s.io/v1", "PriorityClass", value=1)
STORAGE = thing("storage.k8s.io/v1", "StorageClass", provisioner="example.com/a")

# Each is an object, a field, its new value, and whether that is refused.
EDITS = [
    (TEMPLATE, "spec.spec.devices.requests.0.exactly.count", 8, True),
    (TEMPLATE, "metadata.labels.a", "b", False),
    (thing("resource.k8s.io/v1", "ResourceClaim", spec=DEVICES), "spec.devices.requests.0.exactly.count", 8, True),
    (CONFIG, "data.a", "2", False),
    (CONFIG, "immutable", True, False),
    (CONFIG | {"immutable": True}, "data.a", "2", True),
    (CONFIG | {"immutable": True}, "binaryData.b", "YQ==", True),
    (CONFIG | {"immutable": True}, "immutable", False, True),
    (CONFIG | {"immutable": True}, "metadata.labels.a", "b", False),
    (SECRET, "data.a", "YQ==", False),
    (SECRET, "type", "Opaque", False),
    (SECRET, "type", "example.com/other", True),
    (SECRET | {"immutable": True}, "data.a", "YQ==", True),
    (SECRET | {"immutable": True}, "stringData.a", "hunter2", False),
    (SECRET | {"immutable": True}, "stringData.a", "other", True),
    (SECRET | {"immutable": True}, "immutable", None, True),
    (CLAIM, "spec.accessModes", ["ReadWriteOnce"], True),
    (CLAIM, "spec.storageClassName", "other", True),
    (CLAIM, "spec.volumeMode", "Filesystem", False),
    (CLAIM, "spec.volumeMode", "Block", True),
    (CLAIM, "spec.selector", LABELS, True),
    (CLAIM, "spec.resources.requests.storage", "3Gi", False),
    (CLAIM, "spec.resources.requests.storage", "2048Mi", False),
    (CLAIM, "spec.resources.requests.storage", "1Gi", True),
    (JOB, "spec.template.spec.containers.0.image", "a:2", True),
    (JOB, "spec.template.spec.containers.0.resources.limits.cpu", "1000m", False),
    (JOB, "spec.template.spec.nodeSelector.a", "b", True),
    (edited(JOB, "spec.suspend", True), "spec.template.spec.nodeSelector.a", "b", False),
    (edited(JOB, "spec.suspend", True), "spec.template.spec.containers.0.image", "a:2", True),
    (JOB, "spec.backoffLimit", 1, False),
    (JOB, "spec.completions", 1, False),
    (JOB, "spec.completions", 3, True),
    (JOB, "spec.completionMode", "NonIndexed", False),
    (INDEXED, "spec.completions", 3, True),
    (INDEXED, "spec", INDEXED["spec"] | {"completions": 3, "parallelism": 3}, False),
    (thing("v1", "Pod", spec=POD), "spec.containers.0.image", "a:2", False),
    (thing("v1", "Pod", spec=POD), "spec.containers.0.args", ["a"], True),
    (DEPLOYMENT, "spec.template.spec.containers.0.image", "a:2", False),
    (DEPLOYMENT, "spec.selector.matchLabels.b", "1", True),
    (SKIPPED, "spec.trainer.command", ["b"], True),
    (SKIPPED, "spec.runtimeRef.name", "b", True),
    (SKIPPED, "spec.suspend", True, False),
    (BINDING, "roleRef.name", "b", True),
    (PRIORITY, "value", 2, True),
    (PRIORITY, "description", "a", False),
    (STORAGE, "parameters.a", "b", True),
    (STORAGE, "reclaimPolicy", "Delete", False),
]
EDIT_IDS = [f"{item['kind']} {field}" for item, field, _, _ in EDITS]
