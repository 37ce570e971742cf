"""A fault in the output is traced to the document that caused it."""

from tests.manifests import (
    attempt,
    patched,
    replicated,
    runtime,
    trainjob,
)

PATCH = "spec.runtimePatches[{}].trainingRuntimeSpec.template.spec.replicatedJobs[0].template.spec.template.spec"


RUNTIME_POD = "spec.template.spec.replicatedJobs[0].template.spec.template.spec"


def test_a_fault_in_the_output_is_traced_to_its_author():
    mounts = [{"name": "shm", "mountPath": "/dev/shm"}, {"name": "gone", "mountPath": "/a"}]
    pod = {"volumes": [{"name": "shm", "emptyDir": {}}], "nodeSelector": {"a": "fine"}}
    base = runtime(
        jobs=[replicated(pod=pod, container={"volumeMounts": mounts, "resources": {"requests": {"cpu": 8}}})]
    )
    patches = patched(
        {
            "nodeSelector": {"a": "not fine"},
            "containers": [{"name": "node", "volumeMounts": [{"name": "typo", "mountPath": "/b"}]}],
        },
        {"nodeSelector": {"b": "fine"}, "tolerations": [{"operator": "Exists", "value": "a"}]},
    )
    job = trainjob(spec=patches, resourcesPerNode={"limits": {"cpu": 4}}, env=[{"name": "A", "valueFrom": {}}])
    assert {(found.kind, found.path) for found in attempt(base, job).findings} == {
        ("ClusterTrainingRuntime", f"{RUNTIME_POD}.containers[0].volumeMounts[1].name"),
        ("TrainJob", f"{PATCH.format(0)}.containers[0].volumeMounts[0].name"),
        ("TrainJob", f"{PATCH.format(0)}.nodeSelector.a"),
        ("TrainJob", f"{PATCH.format(1)}.tolerations[0].value"),
        ("TrainJob", "spec.trainer.resourcesPerNode.limits.cpu"),
        ("TrainJob", "spec.trainer.env[0].valueFrom"),
    }


def test_a_fault_in_an_older_field_is_reported_there():
    overrides = [{"targetJobs": [{"name": "node"}, {"name": "nod"}], "nodeSelector": {"a": "not fine"}}]
    job = trainjob(spec={"podSpecOverrides": overrides, **patched({"serviceAccountName": "Bad"})})
    assert {found.path for found in attempt(runtime(), job).findings} == {
        "spec.podSpecOverrides",
        "spec.podSpecOverrides[0].targetJobs[1].name",
        "spec.podSpecOverrides[0].nodeSelector.a",
        f"{PATCH.format(0)}.serviceAccountName",
    }
