"""Storage that a job can't read, can't share, or can't have."""

import pytest

from tests.manifests import attempt, codes, legacy, refusal, replicated, runtime, trainjob

IMAGES = "ghcr.io/kubeflow/trainer"
HOST = "kubernetes.io/hostname"
MOUNT = {"volumeMounts": [{"name": "initializer", "mountPath": "/workspace"}]}
VOLUME = {"volumes": [{"name": "initializer", "emptyDir": {}}]}


def fetching(part="dataset", **container):
    name = f"{part}-initializer"
    fetch = replicated(name, name, VOLUME, {"image": f"{IMAGES}/{name}:v2.3.0", **MOUNT, **container})
    return runtime(jobs=[fetch, replicated()])


def reading(part="dataset", **settings):
    return trainjob(spec={"initializer": {part: settings}})


def uri_in_env(uri):
    return [{"name": "STORAGE_URI", "value": uri}]


@pytest.mark.parametrize("part", ["dataset", "model"])
@pytest.mark.parametrize("uri", ["gs://corpus/chat", "https://example.com/a", "pvc://data"])
def test_trainers_initializer_reads_only_its_own_schemes(part, uri):
    (found,) = attempt(fetching(part), reading(part, storageUri=uri)).findings
    assert (found.code, found.path) == ("storage-uri", f"spec.initializer.{part}.storageUri")
    assert "hf:// or s3://" in found.fix
    assert codes(fetching(part), reading(part, env=uri_in_env(uri))) == ["storage-uri"]
    (found,) = attempt(fetching(part, env=uri_in_env(uri)), trainjob()).findings
    assert (found.code, found.kind) == ("storage-uri", "ClusterTrainingRuntime")


@pytest.mark.parametrize(
    ("container", "uri", "is_warned"),
    [
        ({}, "S3://corpus/chat", False),
        ({}, "hf://owner/name", False),
        ({}, "hf://squad", True),
        ({"image": f"{IMAGES}/dataset-initializer"}, "gs://a/b", True),
        ({"image": "mirror.example.com/kubeflow/trainer/dataset-initializer:v2.1.0"}, "gs://a/b", True),
        ({"image": f"{IMAGES}/dataset-initializer:v2.0.1"}, "s3://a/b", True),
        ({"image": f"{IMAGES}/dataset-initializer:v2.4.0"}, "gs://a/b", False),
        ({"image": "example.com/dataset-initializer:1"}, "gs://a/b", False),
        ({"command": ["gsutil"]}, "gs://a/b", False),
    ],
)
def test_the_image_decides_what_can_be_read(container, uri, is_warned):
    assert codes(fetching(**container), reading(storageUri=uri)) == ["storage-uri"] * is_warned


@pytest.mark.parametrize(
    "uri",
    [
        "https://example.com/a?sig=hunter2",
        "https://me:hunter2?x@example.com/a",
        "https://hunter2@example.com/a",
        "azure://account/a;AccountKey=hunter2",
        "me:hunter2@example.com/a",
        "hunter2@example.com/a?next=https://b",
    ],
)
def test_no_more_than_the_scheme_of_a_uri_is_shown(uri):
    for settings in ({"storageUri": uri}, {"env": uri_in_env(uri)}):
        (found,) = attempt(fetching(), reading(**settings)).findings
        assert "hunter2" not in str(found)


def test_a_uri_is_read_with_its_references():
    later = {"name": "WHERE", "valueFrom": {"secretKeyRef": {"name": "a", "key": "b"}}}
    assert codes(fetching(), reading(env=[later, *uri_in_env("$(WHERE)")])) == []
    assert codes(fetching(), reading(env=[{"name": "WHERE", "value": "gs://a"}, *uri_in_env("$(WHERE)")])) == [
        "storage-uri"
    ]


def test_a_legacy_job_may_run_the_initializer_too():
    fetch = {"name": "fetch", "image": f"{IMAGES}/model-initializer:v2.3.0", "env": uri_in_env("gs://a/b")}
    assert codes(legacy("PyTorchJob", pod={"initContainers": [fetch]}, Master=1)) == ["storage-uri"]


def test_the_cache_is_refused_however_it_is_asked_for():
    found = refusal(fetching(), reading(env=uri_in_env("cache://lake/clicks")))
    assert (found.code, found.path) == ("not-supported", "spec.initializer.dataset.env[0]")
    assert refusal(fetching(), reading(storageUri="cache://lake/clicks")).code == "not-supported"
    of_runtime = fetching(env=uri_in_env("cache://lake/clicks"))
    assert refusal(of_runtime, trainjob()).kind == "ClusterTrainingRuntime"
    assert codes(of_runtime, reading(storageUri="s3://lake/clicks")) == []


def claim(*modes, name="data", namespace="ml"):
    spec = {"accessModes": list(modes), "resources": {"requests": {"storage": "1Gi"}}}
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec}


def gpus(count, name="nvidia.com/gpu"):
    return {"limits": {name: count}}


def sharing(pod=None, **container):
    """A PyTorchJob of two pods that mount the claim `data`."""
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    container = {"volumeMounts": [{"name": "data", "mountPath": "/data"}], **container}
    return legacy("PyTorchJob", container=container, pod={"volumes": volumes, **(pod or {})}, Master=1, Worker=1)


@pytest.mark.parametrize(("nodes", "each", "is_warned"), [(4, 8, True), (2, 8, True), (2, 4, False), (1, 16, False)])
def test_the_bundled_claim_serves_one_machine(nodes, each, is_warned):
    job = trainjob("torchtune-llama3.2-1b", numNodes=nodes, command=["train"], resourcesPerNode=gpus(each))
    findings = attempt(job).findings
    assert [found.code for found in findings] == ["one-node-claim"] * is_warned
    assert all("the claim initializer" in found.message and "ReadWriteMany" in found.fix for found in findings)


def on(label, value):
    return sharing({"nodeSelector": {label: value}}, resources=gpus(8))


def apart(key, **labels):
    term = {"topologyKey": key, "labelSelector": {"matchLabels": labels}}
    return {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}


@pytest.mark.parametrize(
    ("stored", "job", "is_warned"),
    [
        (claim("ReadWriteOnce"), sharing(resources=gpus(8)), True),
        (claim("ReadWriteOnce"), sharing(resources=gpus(4, "google.com/tpu")), True),
        (claim("ReadWriteOnce"), sharing(ports=[{"containerPort": 80, "hostPort": 80}]), True),
        (claim("ReadWriteOnce"), sharing(apart(HOST)), True),
        (claim("ReadWriteOnce"), sharing(apart(HOST, **{"jobset.sigs.k8s.io/jobset-name": "demo"})), True),
        (claim("ReadWriteOnce"), sharing(resources=gpus(8, "deviceclass.resource.kubernetes.io/gpu.nvidia.com")), True),
        (claim("ReadWriteOnce"), on("cloud.google.com/gke-accelerator", "nvidia-h100-mega-80gb"), True),
        (claim("ReadWriteOnce"), on("cloud.google.com/gke-gpu-sharing-strategy", "time-sharing"), False),
        (claim("ReadWriteOnce"), on("cloud.google.com/gke-gpu-partition-size", "1g.5gb"), False),
        (claim("ReadWriteOnce"), on("node.kubernetes.io/instance-type", "a2-megagpu-16g"), False),
        (claim("ReadWriteOnce"), on(HOST, "large"), False),
        (claim("ReadWriteOncePod"), sharing(), True),
        (claim("ReadWriteOnce"), sharing(), False),
        (claim("ReadWriteOnce"), sharing(apart(HOST, app="another")), False),
        (claim("ReadWriteOnce"), sharing(resources=gpus(8, "nvidia.com/mig-1g.10gb")), False),
        (claim("ReadWriteOnce", "ReadWriteMany"), sharing(resources=gpus(8)), False),
        (claim("ReadWriteOnce", name="another"), sharing(resources=gpus(8)), False),
        (claim("ReadWriteOnce", namespace="another"), sharing(resources=gpus(8)), False),
    ],
)
def test_a_claim_of_the_input_is_judged_by_where_its_pods_can_run(stored, job, is_warned):
    assert codes(stored, job) == ["one-node-claim"] * is_warned


@pytest.mark.parametrize(("mode", "is_warned"), [("ReadWriteOncePod", True), ("ReadWriteOnce", False)])
def test_a_launcher_shares_the_claim_with_its_worker(mode, is_warned):
    pod = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
    container = {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    job = legacy("MPIJob", container=container, pod=pod, Launcher=1, Worker=1)
    assert codes(claim(mode), job) == ["one-node-claim"] * is_warned


@pytest.mark.parametrize(("second", "is_warned"), [("b", True), ("a", False)])
def test_roles_may_be_pinned_to_their_machines(second, is_warned):
    job = sharing()
    for role, host in zip(job["spec"]["pytorchReplicaSpecs"].values(), ("a", second), strict=True):
        role["template"] = {"spec": role["template"]["spec"] | {"nodeSelector": {HOST: host}}}
    assert codes(claim("ReadWriteOnce"), job) == ["one-node-claim"] * is_warned


def test_a_parameter_server_shares_the_claim_with_its_worker():
    pod = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
    container = {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    job = legacy("TFJob", container=container, pod=pod, PS=1, Worker=1)
    assert codes(claim("ReadWriteOncePod"), job) == ["one-node-claim"]


def test_a_claim_that_the_mounts_annotation_names_counts():
    metadata = {"namespace": "ml", "annotations": {"trainrender/mounts": "/data: data"}}
    job = trainjob("torch-distributed", metadata, numNodes=2, resourcesPerNode=gpus(8))
    (found,) = attempt(claim("ReadWriteOnce"), job).findings
    assert (found.code, found.kind) == ("one-node-claim", "TrainJob")


def limited(memory, size=None):
    metadata = {"annotations": {"trainrender/shared-memory": size}} if size else {}
    limits = {"nvidia.com/gpu": 2} | ({"memory": memory} if memory else {})
    return trainjob("torch-distributed", metadata, resourcesPerNode={"limits": limits})


def test_shared_memory_above_the_limit_is_warned_of_at_the_annotation():
    (found,) = attempt(limited("8Gi", "32Gi")).findings
    assert (found.code, found.path) == ("shared-memory-limit", "metadata.annotations[trainrender/shared-memory]")
    assert "32Gi" in found.message and "8Gi" in found.message
    assert codes(limited("8Gi", "8Gi")) == codes(limited(None, "32Gi")) == []


@pytest.mark.parametrize(("medium", "is_warned"), [("Memory", True), ("", False)])
def test_a_volume_written_by_hand_is_held_against_the_pods_limit(medium, is_warned):
    volumes = [{"name": "shm", "emptyDir": {"medium": medium, "sizeLimit": "2Gi"}}]
    pod = {"volumes": volumes, "resources": {"limits": {"memory": "1Gi"}}}
    job = legacy("JAXJob", pod=pod, container={"volumeMounts": [{"name": "shm", "mountPath": "/dev/shm"}]}, Worker=2)
    assert codes(job) == ["shared-memory-limit"] * is_warned


@pytest.mark.parametrize(("memory", "size"), [(None, "16Gi"), ("200Gi", "16Gi"), ("8Gi", "4Gi"), ("1G", "476Mi")])
def test_the_note_advises_a_size_that_fits(memory, size):
    (note,) = attempt(limited(memory), ignore=[]).findings
    assert note.fix.endswith(f": {size}")
    assert codes(limited(memory, size), ignore=[]) == []


def test_a_parameter_servers_shared_memory_is_held_against_its_limit():
    pod = {"volumes": [{"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": "2Gi"}}]}
    server = {"volumeMounts": [{"name": "shm", "mountPath": "/dev/shm"}], "resources": {"limits": {"memory": "1Gi"}}}
    assert codes(legacy("TFJob", pod=pod, PS=(1, server), Worker=1)) == ["shared-memory-limit"]
