"""Images, commands and resources that no node can run."""

import pytest

from tests.manifests import LEGACY, attempt, codes, legacy, mpi_runtime, replicated, runtime, trainjob

DIGEST = "sha256:" + "0a" * 32
BROKEN = {"image": "a b", "command": ["sleep 1"], "resources": {"limits": {"memory": "512m", "nvida.com/gpu": 1}}}
ALL = ["malformed-image", "amount-too-small", "misspelt-resource", "unsplit-command"]


def findings(**trainer):
    return attempt(runtime({"jax": {}}), trainjob(**trainer)).findings


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        *((f"nvidia.com/{device}", "nvidia.com/gpu") for device in ("gpus", "GPU", "gup", "gpuu", "GPUs")),
        *((f"{domain}/gpu", "nvidia.com/gpu") for domain in ("nvida.com", "nvidea.com", "nvidia", "nvidia.io")),
        ("nvdia.com/gpus", "nvidia.com/gpu"),
        ("nvida.com/mig-1g.5gb", "nvidia.com/mig-1g.5gb"),
        ("adm.com/gpu", "amd.com/gpu"),
        ("google.com/tpus", "google.com/tpu"),
        ("aws.amazon.com/neuron-cores", "aws.amazon.com/neuroncore"),
        ("huawei.com/ascend910", "huawei.com/Ascend910"),
        ("habana.ai/guadi", "habana.ai/gaudi"),
    ],
)
def test_a_misspelt_resource(name, meant):
    (found,) = findings(resourcesPerNode={"limits": {name: 1}})
    assert (found.code, found.fix) == ("misspelt-resource", f"did you mean {meant}?")


@pytest.mark.parametrize(
    "name",
    [
        *(f"nvidia.com/{each}" for each in ("vgpu", "pgpu", "gpu.shared", "gpumem", "gpu0", "mig-1g.5gb", "hostdev1")),
        *("amd.com/npu", "arm.com/gpu", "example.com/gpu", "huawei.com/Ascend910B", "huawei.com/Ascend310P", "rdma/a"),
    ],
)
def test_another_resource_is_no_misspelling(name):
    assert findings(resourcesPerNode={"limits": {name: 1}}) == []


@pytest.mark.parametrize(
    ("side", "name", "amount", "fix"),
    [
        ("limits", "memory", "512m", "did you mean 512Mi?"),
        ("requests", "memory", "512m", "did you mean 512Mi?"),
        ("requests", "ephemeral-storage", "100m", "did you mean 100Mi?"),
        ("limits", "memory", 64, "did you mean 64Mi or 64Gi?"),
        ("limits", "memory", "64Ki", "use a unit such as Mi or Gi"),
        ("limits", "ephemeral-storage", 10, "did you mean 10Mi or 10Gi?"),
        ("limits", "memory", "1.1Gi", None),
        ("limits", "memory", "500Ki", None),
        ("limits", "memory", 0, None),
        ("requests", "memory", 1, None),
        ("limits", "cpu", "500m", None),
    ],
)
def test_an_amount_that_lacks_its_unit(side, name, amount, fix):
    found = findings(resourcesPerNode={side: {name: amount}})
    assert [(each.code, each.fix) for each in found] == ([("amount-too-small", fix)] if fix else [])


@pytest.mark.parametrize(
    ("image", "fix"),
    [
        ("example.com/train:v 1", "space"),
        ("example.com/Train:1", "lower case"),
        ("https://example.com/train", "remove 'https://'"),
        *((image, "a tag") for image in ("train:", "train:1.0+cu12", "train:-a", "train:" + "a" * 129)),
        *((image, "registry/") for image in ("a//b", "a/", "train:1:2", "<image>", "a___b", "a:b/c", "a" * 256, "é")),
        *((f"train@{digest}", "digest") for digest in ("sha256:abc", DIGEST[:-1], DIGEST[:-1] + "A", "v1")),
    ],
)
def test_a_malformed_image(image, fix):
    (found,) = findings(image=image)
    assert (found.code, found.path) == ("malformed-image", "spec.trainer.image")
    assert fix in found.fix


@pytest.mark.parametrize(
    "image",
    [
        *("train", "Example.COM:5000/a/b__c--d.e:V_1.0-rc", "localhost:5000/a", "[::1]:5000/a", "Team/a", "a_b.c/d"),
        *(f"a:1@{DIGEST}", f"a@{DIGEST}", "$(IMAGE)"),
    ],
)
def test_a_sound_image(image):
    assert findings(image=image) == []


@pytest.mark.parametrize(
    ("command", "args", "place"),
    [
        (["torchrun train.py"], [], "command[0]"),
        (["python src/train.py"], ["--fast"], "command[0]"),
        (["/usr/bin/python3 src/train.py"], [], "command[0]"),
        (["/app/train --epochs=$(N)"], [], "command[0]"),
        (["./run.sh data\n"], [], "command[0]"),
        (["sh -c", "train"], [], "command[0]"),
        (["python", "train.py --fast"], [], "command[1]"),
        (["python"], ["train.py --fast"], "args[0]"),
        (["/opt/my app/train"], [], None),
        (["/opt/python 3/bin/python"], [], None),
        (["./my script.sh"], [], None),
        (["/runs/a - b/train"], [], None),
        (["$(TOOLS) x/train"], [], None),
        (["sh", "-c", "train.py --fast"], [], None),
        (["python", "my train.py"], [], None),
        (["wrapper", "train.py --fast"], [], None),
        ([], ["torchrun train.py"], None),
    ],
)
def test_a_command_line_as_one_word(command, args, place):
    found = [(each.code, each.path) for each in findings(command=command, args=args)]
    assert found == ([("unsplit-command", f"spec.trainer.{place}")] if place else [])


@pytest.mark.parametrize("kind", LEGACY)
def test_legacy_kinds_are_checked_once_for_each_role(kind):
    roles = {"MPIJob": {"Launcher": 1}, "XGBoostJob": {"Master": 1}}.get(kind, {"Worker": 3})
    found = [each for each in attempt(legacy(kind, None, BROKEN, **roles)).findings if each.code in ALL]
    assert [each.code for each in found] == ALL
    assert found[0].path == f"spec.{LEGACY[kind][1]}.{next(iter(roles))}.template.spec.containers[0].image"


@pytest.mark.parametrize("more", [{}, {"restartPolicy": "Always"}])
def test_a_runtimes_init_container_or_sidecar_is_reported_once(more):
    base = runtime(jobs=[replicated(pod={"initContainers": [{"name": "side", **BROKEN, **more}]})])
    found = attempt(base, trainjob(), trainjob(metadata={"name": "b"})).findings
    assert [(each.code, each.name) for each in found] == [(code, "base") for code in ALL]
    assert all(".initContainers[0]." in each.path for each in found)


def test_volumes_claims_probes_and_the_pods_own_resources():
    claim = {"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "500m"}}}}
    volumes = [
        {"name": "a", "emptyDir": {"sizeLimit": "512m"}},
        {"name": "b", "ephemeral": {"volumeClaimTemplate": claim}},
        {"name": "c", "image": {"reference": "a/B"}},
    ]
    main = {
        "readinessProbe": {"exec": {"command": ["cat /tmp/ready"]}},
        "volumeMounts": [{"name": "d", "mountPath": "/d"}],
    }
    job = replicated(pod={"volumes": volumes, "resources": {"limits": {"memory": 64}}}, container=main)
    base = runtime(jobs=[job], volumeClaimPolicies=[{"templates": [{"metadata": {"name": "d"}, **claim}]}])
    ends = [each.path.rpartition(".")[2] for each in attempt(base, trainjob()).findings]
    assert ends == ["command[0]", "memory", "sizeLimit", "storage", "reference", "storage"]


def test_a_templates_value_has_the_templates_line(folder):
    patch = "spec:\n  replicatedJobs:\n  - name: node\n    template: {spec: {template: {spec: {containers: [\n      {name: node, image: a/B}]}}}}\n"
    folder({"t/patches/a.yaml.j2": patch})
    (found,) = attempt(runtime(), trainjob(), templates="t").findings
    assert (found.code, found.file) == ("malformed-image", "t/patches/a.yaml.j2")


def test_our_own_copy_of_a_value_is_not_reported():
    job = trainjob(metadata={"namespace": "ml"}, image="a/B")
    assert codes(mpi_runtime(mpiImplementation="MPICH"), job) == ["malformed-image"]


def test_what_is_refused_gets_no_warning_too():
    assert [found.code for found in findings(image="{{ image }}")] == ["unexpanded-placeholder"]
