"""KAI's shares of a GPU, and device classes that are asked for as resources."""

import pytest

from tests.kube.test_accelerators import asking, processes, slots, total
from tests.manifests import (
    attempt,
    codes,
    dump,
    env_of,
    legacy,
    main_of,
    mpi_runtime,
    pod_of,
    render,
    replicated,
    runtime,
)

CLASS = "deviceclass.resource.kubernetes.io/"
HALF = {"gpu-fraction": "0.5"}
THREE = HALF | {"gpu-fraction-num-devices": "3"}
BEHIND_A_PROXY = {"containers": [{"name": name, "image": "example.com/a:1"} for name in ("proxy", "node")]}


def sharing(annotations, role="trainer", **pod):
    job = replicated("node", role, {"securityContext": {"runAsUser": 0}, **pod})
    job["template"]["spec"]["template"]["metadata"] = {"annotations": annotations}
    return job


def torch(annotations, **pod):
    return runtime(jobs=[sharing(annotations, **pod)]), asking({})


@pytest.mark.parametrize(
    ("annotations", "gpus"),
    [(HALF, 1), ({"gpu-memory": "2000"}, 1), (THREE, 3), ({"gpu-memory": "2000", "gpu-fraction-num-devices": "2"}, 2)],
)
def test_a_share_has_a_process_for_each_of_its_gpus(annotations, gpus, cli):
    assert processes(*torch(annotations), strict=True) == "auto"
    assert slots(mpi_runtime(workers=sharing(annotations, None)), asking({})) == gpus
    boosted = render(runtime({"xgboost": {}}, [sharing(annotations)]), asking({}))
    assert env_of(main_of(boosted))["DMLC_NUM_WORKER"] == str(2 * gpus)
    assert total(cli("explain", "-", stdin=dump(*torch(annotations)))) == str(2 * gpus)


@pytest.mark.parametrize(
    "annotations",
    [
        *({"gpu-fraction": value} for value in ("0", "1", "half", "nan", "")),
        *({"gpu-memory": value} for value in ("0", "16Gi", "9" * 5000)),
        {"gpu-fraction-num-devices": "2"},
    ],
)
def test_what_kai_does_not_take_is_no_share(annotations):
    assert processes(*torch(annotations)) == "96"


def test_the_default_scheduler_gives_no_share():
    assert processes(*torch(HALF, schedulerName="default-scheduler")) == "96"
    assert processes(*torch(HALF, schedulerName="runai-scheduler")) == "auto"


def test_the_share_goes_to_the_named_container_or_else_the_first(cli):
    def naming(name):
        return torch(HALF | {"gpu-fraction-container-name": name}, **BEHIND_A_PROXY)

    for name, count in (("node", "auto"), ("proxy", "96")):
        _, trainer = pod_of(render(*naming(name), strict=True))["containers"]
        assert env_of(trainer)["PET_NPROC_PER_NODE"] == count
    assert total(cli("explain", "-", stdin=dump(*naming("proxy")))) == "2"
    (found,) = attempt(*torch(HALF, **BEHIND_A_PROXY)).findings
    assert (found.code, found.fix) == ("processes-from-cpus", "annotate the pods gpu-fraction-container-name: node")


def test_the_config_can_put_several_processes_on_a_share():
    assert processes(*torch(THREE), accelerators={"gpu-fraction": 2}) == "6"


def test_a_share_from_the_jobs_patch_or_a_template_counts(folder):
    entry = {"name": "node", "template": {"spec": {"template": {"metadata": {"annotations": THREE}}}}}
    patch = {"spec": {"replicatedJobs": [entry]}}
    job = asking({}, spec={"runtimePatches": [{"manager": "a.io/b", "trainingRuntimeSpec": {"template": patch}}]})
    assert slots(mpi_runtime(), job) == 3
    folder({"t/patches/share.yaml.j2": dump(patch)})
    assert slots(mpi_runtime(), asking({}), templates="t") == 3
    assert processes(runtime(), asking({}), templates="t") == "auto"


@pytest.mark.parametrize("kind", ["PyTorchJob", "PaddleJob"])
def test_a_legacy_jobs_share_counts(kind, cli):
    job = legacy(kind, Worker=2)
    next(iter(job["spec"].values()))["Worker"]["template"]["metadata"] = {"annotations": THREE}
    run = cli("explain", "-", stdin=dump(job))
    assert ("2 x 3 processes" in run.out, total(run)) == (True, "6")


def test_diff_counts_the_shares_of_a_finished_jobset(cli, folder):
    folder({"new/a.yaml": cli(stdin=dump(*torch(THREE))).out, "old/a.yaml": ""})
    assert "6 GPUs start" in cli("diff", "old", "new", "--format=markdown").out


def test_a_local_run_has_one_worker_for_a_node_with_shares(cli, folder):
    folder(
        {
            "a.yaml": dump(
                runtime({"xgboost": {}}, [sharing(THREE)]), asking({CLASS + "gaudi.intel.com": 2}, command=["a"])
            )
        }
    )
    assert "DMLC_NUM_WORKER=2" in cli("run", "a.yaml", "--dry-run").out.split()


@pytest.mark.parametrize(
    ("name", "configured", "torch", "mpi"),
    [
        ("gaudi.intel.com", {}, "8", 8),
        ("gpu.nvidia.com", {}, "auto", 8),
        ("mig.nvidia.com", {}, "auto", 8),
        ("gpu.example.com", {}, "auto", 8),
        ("dra.net", {}, "96", 1),
        ("compute-domain-default-channel.nvidia.com", {}, "96", 1),
        ("rdma.example.com", {}, "96", 1),
        ("ipu.example.com", {"ipu.example.com": 2}, "16", 16),
        ("ipu.example.com", {"ipu.example.com": 0}, "96", 1),
        ("ipu.example.com", {"ipu.example.com": 2, CLASS + "ipu.example.com": 3}, "24", 24),
        ("neuron.aws.com", {"neuron.aws.com": 4}, "32", 32),
    ],
)
def test_a_class_counts_by_its_implicit_resource(name, configured, torch, mpi):
    job = asking({CLASS + name: 8})
    assert processes(runtime(), job, accelerators=configured, strict=True) == torch
    assert slots(mpi_runtime(), job, accelerators=configured) == mpi


@pytest.mark.parametrize("name", ["ipu.example.com", "neuron.aws.com"])
def test_a_class_that_cannot_be_counted_gets_a_warning(name):
    assert codes(runtime(), asking({CLASS + name: 8})) == ["processes-from-cpus"]


def test_a_legacy_job_counts_a_class_too():
    job = legacy("PyTorchJob", container={"resources": {"limits": {CLASS + "gaudi.intel.com": 8}}}, Master=1)
    assert processes(job, job="master") == "8"
