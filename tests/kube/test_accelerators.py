"""Accelerators that are not called GPU, and those that come from resource claims."""

import re

import pytest

from tests.manifests import (
    attempt,
    codes,
    dump,
    env_of,
    legacy,
    main_of,
    mpi_runtime,
    only,
    render,
    replicated,
    runtime,
    trainjob,
)

NEURON, GAUDI, GPU = "aws.amazon.com/neuron", "habana.ai/gaudi", "nvidia.com/gpu"
MACHINE = "node.kubernetes.io/instance-type"
QUIET = {"ignore": ["shared-memory"]}


def asking(limits, **trainer):
    return trainjob(numNodes=2, resourcesPerNode={"limits": {"cpu": 96, **limits}}, **trainer)


def processes(*documents, job="node", **options):
    return env_of(main_of(render(*documents, **options), job))["PET_NPROC_PER_NODE"]


def slots(*documents, **options):
    (count,) = set(re.findall(r"slots=(\d+)", only(render(*documents, **options), "ConfigMap")["data"]["hostfile"]))
    return int(count)


def config(**spec):
    return dump({"apiVersion": "trainrender/v1", "kind": "RenderConfig", "metadata": {"name": "a"}, "spec": spec})


def total(run):
    """The GPUs in the last row of `explain`."""
    return run.out.splitlines()[-1].split()[3]


@pytest.mark.parametrize(
    "name",
    [
        GAUDI,
        "google.com/tpu",
        "aws.amazon.com/neuroncore",
        *(f"huawei.com/{each}" for each in ("Ascend910", "Ascend310", "Ascend310P", "npu")),
    ],
)
def test_a_known_accelerator_has_a_process_each(name):
    job = asking({name: 8, "vpc.amazonaws.com/efa": 4})
    assert processes(runtime(), job) == "8"
    assert slots(mpi_runtime(), job) == 8
    assert codes(runtime(), job, **QUIET) == []


@pytest.mark.parametrize(
    ("limits", "configured", "torch", "mpi"),
    [
        ({GPU: 8}, {}, "auto", 8),
        ({GPU: 8}, {NEURON: 2}, "auto", 8),
        ({GPU: 8, GAUDI: 0}, {}, "auto", 8),
        ({GPU: 2, GAUDI: 2}, {}, "4", 4),
        ({NEURON: 16}, {NEURON: 4}, "64", 64),
        ({"example.com/ipu": 3}, {"example.com/ipu": 1}, "3", 3),
        ({GPU: 2, "nvidia.com/gpumem": 3000}, {GPU: 2}, "4", 4),
        ({GPU: 2}, {GPU: 2}, "4", 4),
        ({GPU: 2, "example.com/gpu-license": 5}, {"example.com/gpu-license": 0}, "auto", 2),
        ({"example.com/fuse": 1}, {"example.com/fuse": 0}, "96", 1),
    ],
)
def test_the_config_says_how_many_processes_a_unit_takes(limits, configured, torch, mpi):
    job = asking(limits, command=["torchrun", "a.py"])
    assert processes(runtime(), job, accelerators=configured) == torch
    assert slots(mpi_runtime(), job, accelerators=configured) == mpi
    assert codes(runtime(), job, accelerators=configured, **QUIET) == []


@pytest.mark.parametrize(("wanted", "written"), [(2, "2"), ("cpu", "96"), ("auto", "8"), ("gpu", "8")])
def test_the_jobs_own_count_wins(wanted, written):
    assert processes(runtime(), asking({GAUDI: 8}, numProcPerNode=wanted)) == written


@pytest.mark.parametrize("name", [NEURON, "aws.amazon.com/neurondevice"])
def test_a_neuron_device_of_unknown_generation_gets_a_warning_that_names_the_key(name):
    old = legacy("PyTorchJob", container={"resources": {"limits": {name: 16}}}, Master=1, Worker=1)
    for documents in ([runtime(), asking({name: 16})], [mpi_runtime(), asking({name: 16})], [old]):
        (found,) = attempt(*documents).findings
        assert found.code == "processes-from-cpus"
        assert "`accelerators`" in found.fix
    assert processes(runtime(), asking({name: 16})) == "96"
    assert codes(runtime(), asking({name: 16}, numProcPerNode=32)) == []


def on_any_of(*terms):
    terms = [{"matchExpressions": [{"key": key, "operator": "In", "values": values}]} for key, *values in terms]
    return {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    }


@pytest.mark.parametrize(
    ("pod", "pairing", "count"),
    [
        ({"nodeSelector": {MACHINE: "trn1n.32xlarge"}}, None, "32"),
        ({"nodeSelector": {"karpenter.k8s.aws/instance-family": "inf2"}}, None, "32"),
        ({"nodeSelector": {MACHINE: "ml.trn2.48xlarge"}}, None, "64"),
        ({"nodeSelector": {MACHINE: "trn2.48xlarge"}}, "1", "128"),
        ({"nodeSelector": {MACHINE: "trn2.48xlarge"}}, "$(SIZE)", "96"),
        ({"nodeSelector": {MACHINE: "trn9.48xlarge"}}, None, "96"),
        (on_any_of((MACHINE, "trn1.32xlarge", "trn1n.32xlarge")), None, "32"),
        (on_any_of((MACHINE, "trn1.32xlarge", "trn2.48xlarge")), None, "96"),
        (on_any_of((MACHINE, "trn1.32xlarge"), ("zone", "a")), None, "96"),
    ],
)
def test_the_instance_type_tells_the_generation(pod, pairing, count):
    env = [{"name": "NEURON_LOGICAL_NC_CONFIG", "value": pairing}] if pairing else []
    assert processes(runtime(jobs=[replicated(pod=pod)]), asking({NEURON: 16}, env=env)) == count


def test_each_role_of_a_pytorchjob_gets_its_own_number():
    def job(spec=None):
        master, worker = ({"resources": {"limits": {GAUDI: count}}} for count in (4, 8))
        return legacy("PyTorchJob", spec, Master=(1, master), Worker=(2, worker))

    assert [processes(job(), job=role) for role in ("master", "worker")] == ["4", "8"]
    assert processes(job({"nprocPerNode": "2"}), job="worker") == "2"


def test_torchtune_on_one_device_of_two_cores_is_distributed():
    job = trainjob("torchtune-llama3.2-1b", command=["tune", "run"], resourcesPerNode={"limits": {NEURON: 1, GPU: 0}})
    assert "full_finetune_distributed" in main_of(render(job, accelerators={NEURON: 2}))["command"]


def exactly(device_class="gpu.nvidia.com", name="a", **fields):
    return {"name": name, "exactly": {"deviceClassName": device_class, **fields}}


def either(*choices):
    return {
        "name": "a",
        "firstAvailable": [
            {"name": f"c{i}", "deviceClassName": name, "count": count} for i, (name, count) in enumerate(choices)
        ],
    }


def template(*requests, **metadata):
    spec = {"spec": {"devices": {"requests": list(requests)}}}
    return {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "ResourceClaimTemplate",
        "metadata": {"name": "t", **metadata},
        "spec": spec,
    }


def claiming(role="trainer", source="resourceClaimTemplateName", **entry):
    pod = {"resourceClaims": [{"name": "c", source: "t"}], "securityContext": {"runAsUser": 0}}
    return replicated("node", role, pod, {"resources": {"claims": [{"name": "c", **entry}]}})


@pytest.mark.parametrize(
    ("requests", "torch", "mpi", "warned"),
    [
        ([exactly(count=4)], "auto", 4, False),
        ([exactly(), exactly("gpu.amd.com", "b", count=2), exactly("dra.net", "c", count=8)], "auto", 3, False),
        ([{"name": "a", "deviceClassName": "gpu.nvidia.com", "count": 2}], "auto", 2, False),
        ([exactly(allocationMode="All")], "auto", 1, False),
        ([either(("gpu.nvidia.com", 2), ("gpu.amd.com", 2))], "auto", 2, False),
        ([either(("gpu.nvidia.com", 2), ("gpu.nvidia.com", 4))], "auto", 1, False),
        ([either(("gpu.nvidia.com", 2), ("gaudi.intel.com", 2))], "2", 2, False),
        ([either(("gpu.nvidia.com", 2), ("example.com", 2))], "96", 1, True),
        ([exactly("gaudi.intel.com", count=8)], "8", 8, False),
        ([exactly("gaudi.intel.com", allocationMode="All")], "96", 1, True),
        ([exactly("neuron.aws.com", count=16)], "96", 1, True),
        ([exactly("example.com", count=8)], "96", 1, True),
        ([exactly("dra.net", count=8)], "96", 1, False),
        ([exactly(count="many"), exactly(name="b", count=True), exactly(name="c", count=-1)], "auto", 1, False),
        ([None, 7, {"firstAvailable": "a"}, {"exactly": {"deviceClassName": []}}], "96", 1, True),
    ],
)
def test_a_claim_counts_where_it_is_certain(requests, torch, mpi, warned):
    documents = (runtime(jobs=[claiming()]), template(*requests), asking({}))
    assert processes(*documents) == torch
    assert codes(*documents, **QUIET) == ["processes-from-cpus"] * warned
    assert slots(mpi_runtime(workers=claiming(None)), *documents[1:]) == mpi


def test_a_container_gets_only_the_request_that_it_names(cli):
    both = template(exactly(count=2), exactly(name="b", count=4))
    documents = (mpi_runtime(workers=claiming(None, request="b")), both, asking({}))
    assert slots(*documents) == 4
    assert total(cli("explain", "-", stdin=dump(*documents))) == "12"


def test_the_config_knows_device_classes():
    documents = (runtime(jobs=[claiming()]), template(exactly("neuron.aws.com", count=16)), asking({}))
    assert processes(*documents, accelerators={"neuron.aws.com": 4}) == "64"


@pytest.mark.parametrize(
    ("metadata", "count"),
    [
        ({"namespace": "ml"}, 4),
        ({}, 4),
        ({"namespace": "other"}, 1),
        ({"name": "other"}, 1),
        ({"name": "dev-t", "annotations": {"internal.config.kubernetes.io/previousNames": "t"}}, 4),
    ],
)
def test_the_template_must_be_the_jobs(metadata, count):
    job = trainjob(metadata={"namespace": "ml"})
    assert slots(mpi_runtime(workers=claiming(None)), template(exactly(count=4), **metadata), job) == count


def test_a_shared_claim_counts_once(cli):
    claim = template(exactly(count=4))
    claim |= {"kind": "ResourceClaim", "spec": claim["spec"]["spec"]}
    run = cli("explain", "-", stdin=dump(runtime(jobs=[claiming(source="resourceClaimName")]), claim, asking({})))
    assert total(run) == "4"


@pytest.mark.parametrize(
    ("pod", "count"),
    [
        ({"containers": [{"name": "node", "resources": {"limits": {GAUDI: 8}}}]}, "8"),
        (
            {
                "nodeSelector": {MACHINE: "trn1.32xlarge"},
                "containers": [{"name": "node", "resources": {"limits": {NEURON: 2}}}],
            },
            "4",
        ),
        (claiming()["template"]["spec"]["template"]["spec"], "auto"),
    ],
)
def test_what_a_patch_template_gives_counts(pod, count, folder):
    patch = {"spec": {"replicatedJobs": [{"name": "node", "template": {"spec": {"template": {"spec": pod}}}}]}}
    folder({"t/patches/devices.yaml.j2": dump(patch)})
    assert processes(runtime(), template(exactly(count=4)), asking({}), templates="t") == count


# Each of the two nodes has 4 claimed GPUs, 2 Gaudis and 1 device that only the config knows.
MIXED = dump(runtime(jobs=[claiming()]), template(exactly(count=4)), asking({GAUDI: 2, "example.com/ipu": 1}))
RULE = "{{ deny(total_gpus ~ ' in all and ' ~ gpus_per_node ~ ' each') }}"
SETTINGS = {"paths": ["jobs"], "accelerators": {"example.com/ipu": 3}}


def test_explain_diff_and_rules_count_devices(cli, folder):
    folder({"new/jobs/a.yaml": MIXED, "old/jobs/a.yaml": dump(template(exactly(count=4))), "rules/count.j2": RULE})
    folder({f"{side}/trainrender.yaml": config(**SETTINGS) for side in ("old", "new")})
    arguments = ("new/jobs", "--config", "new/trainrender.yaml")
    assert "2 x 9 processes" in cli("explain", *arguments).out
    assert total(cli("explain", *arguments)) == "14"
    assert "14 GPUs start and 0 GPUs stop" in cli("diff", "old", "new", "--format=markdown").out
    assert "14 in all and 7 each" in cli("validate", *arguments, "--rules", "rules").err


def test_a_held_job_counts_in_diff_and_at_the_gate(cli, folder):
    settings = {**SETTINGS, "outputDir": "out", "lock": True}
    folder({"new/jobs/a.yaml": MIXED, "old/jobs/a.yaml": dump(template(exactly(count=4)))})
    folder({f"{side}/trainrender.yaml": config(**settings) for side in ("old", "new")})
    assert cli("build", "new").code == 0
    folder({"new/jobs/a.yaml": MIXED.replace("train:1", "train:2"), "new/rules/count.j2": RULE})
    folder({"new/trainrender.yaml": config(**settings, rules=["rules"])})
    run = cli("diff", "old", "new", "--format=markdown")
    assert "[held-back]" in run.err
    assert "14 GPUs start" in run.out
    assert "14 in all and 7 each" in run.err


def test_a_finished_jobset_counts_in_diff(cli, folder):
    folder({"new/a.yaml": cli(stdin=MIXED).out, "old/a.yaml": dump(template(exactly(count=4)))})
    assert "12 GPUs start" in cli("diff", "old", "new", "--format=markdown").out
