"""Pods that select a TPU slice themselves must be as many as its hosts."""

import pytest

from tests.manifests import attempt, codes, legacy, mpi_runtime, patched, replicated, runtime, trainjob

ACCELERATOR, TOPOLOGY = "cloud.google.com/gke-tpu-accelerator", "cloud.google.com/gke-tpu-topology"
JAX = {"jax": {}}


def selecting(text="tpu-v6e-slice/4x4"):
    return {"nodeSelector": dict(zip((ACCELERATOR, TOPOLOGY), text.split("/"), strict=False))}


def taking(chips=4):
    return {"resources": {"limits": {"google.com/tpu": chips}}}


def on(text="tpu-v6e-slice/4x4", chips=4, policy=JAX, **trainer):
    return runtime(policy, [replicated(pod=selecting(text), container=taking(chips))]), trainjob(**trainer)


@pytest.mark.parametrize(
    ("text", "nodes", "hosts"),
    [("tpu-v6e-slice/4x4", 3, 4), ("tpu-v6e-slice/4x4", 6, 4), ("tpu-v6e-slice/2x4", 1, 2), ("tpu7/4x4x4", 8, 16)],
)
@pytest.mark.parametrize("policy", [JAX, {"torch": {}}, {"torch": {"elasticPolicy": {"minNodes": 1}}}])
def test_a_slice_that_is_never_whole(text, nodes, hosts, policy):
    (found,) = attempt(*on(text, policy=policy, numNodes=nodes)).findings
    assert (found.severity, found.code, found.path) == ("warning", "tpu-hosts", "spec.trainer.numNodes")
    assert f"has {hosts} hosts" in found.message
    assert codes(*on(text, policy=policy, numNodes=hosts)) == []


def test_with_no_num_nodes_the_warning_is_at_the_selector():
    job = trainjob("jax-distributed", spec=patched(selecting()), resourcesPerNode=taking()["resources"])
    (found,) = attempt(job).findings
    assert (found.code, found.kind) == ("tpu-hosts", "TrainJob")
    assert found.path.endswith(f"nodeSelector[{TOPOLOGY}]")


@pytest.mark.parametrize(("kind", "first"), [("JAXJob", {}), ("PyTorchJob", {"Master": 1}), ("TFJob", {"Chief": 1})])
def test_the_roles_of_a_legacy_job_share_the_slice(kind, first):
    def job(pods):
        return legacy(kind, container=taking(), pod=selecting(), Worker=pods - len(first), **first)

    assert [codes(job(pods)) for pods in (3, 4, 5)] == [["tpu-hosts"], [], ["tpu-hosts"]]


def test_a_launcher_without_chips_takes_no_host():
    pod = {"securityContext": {"runAsUser": 0}, **selecting()}
    base = mpi_runtime(replicated("launcher", None, pod), replicated("node", "trainer", pod, taking()))
    assert ["tpu-hosts" in codes(base, trainjob(numNodes=nodes)) for nodes in (3, 4)] == [True, False]


def test_one_job_over_several_slices_is_pointed_to_the_annotation():
    (found,) = attempt(*on(numNodes=8)).findings
    assert (found.code, "trainrender/tpu: tpu-v6e-slice/4x4" in found.fix) == ("tpu-hosts", True)


def test_a_side_job_is_counted_apart_from_the_slices_that_we_lay_out():
    def base(pods):
        side = replicated("evaluate", None, selecting(), taking(), {"parallelism": pods}, replicas=2)
        return runtime(JAX, [replicated(), side])

    job = trainjob(metadata={"annotations": {"trainrender/tpu": "tpu-v6e-slice/4x4"}})
    assert [codes(base(pods), job) for pods in (3, 4)] == [["tpu-hosts"], []]


@pytest.mark.parametrize(
    "annotations",
    [
        {"cloud.google.com/gke-tpu-slice-topology": "4x4"},
        {"kueue.x-k8s.io/podset-required-topology": "cloud.google.com/gke-tpu-slice-4x4-id"},
    ],
)
def test_a_sub_slice_has_its_own_hosts_and_not_those_of_its_pool(annotations):
    node = replicated(pod=selecting("tpu-v6e-slice/8x8"), container=taking())
    node["template"]["spec"]["template"]["metadata"] = {"annotations": annotations}
    assert [codes(runtime(JAX, [node]), trainjob(numNodes=nodes)) for nodes in (3, 4)] == [["tpu-hosts"], []]


@pytest.mark.parametrize(
    "documents",
    [
        on("tpu-v6e-slice/2x2", numNodes=3),
        on("tpu-v6e-slice/2x4", 8, numNodes=3),
        on("tpu-v6e-slice/2x4", 1),
        on(chips=0, numNodes=3),
        on(chips=3, numNodes=3),
        on("tpu-v6e-slice", numNodes=3),
        on("tpu-v99/4x4", numNodes=3),
        on("tpu-v6e-slice/big", numNodes=3),
        on(numNodes=1, env=[{"name": "TPU_PROCESS_BOUNDS", "value": "1,1,1"}]),
        on(numNodes=8, env=[{"name": "MEGASCALE_NUM_SLICES", "value": "2"}]),
        on(numNodes=8, command=["sh", "-c", "MEGASCALE_NUM_SLICES=2 python train.py"]),
    ],
)
def test_single_hosts_and_doubtful_cases_pass(documents):
    assert codes(*documents) == []


@pytest.mark.parametrize("chips", [1, 8])
def test_the_fix_never_asks_for_hosts_that_the_slice_lacks(chips):
    (found,) = attempt(*on(chips=chips, numNodes=4)).findings
    assert found.fix == "run 4 pods, each with google.com/tpu: 4"


@pytest.mark.parametrize(("topologies", "found"), [(["4x4"], ["tpu-hosts"]), (["2x2", "4x4"], [])])
def test_a_slice_may_be_chosen_by_affinity(topologies, found):
    wanted = {ACCELERATOR: ["tpu-v6e-slice"], TOPOLOGY: topologies}
    term = {"matchExpressions": [{"key": key, "operator": "In", "values": values} for key, values in wanted.items()]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    assert codes(legacy("JAXJob", container=taking(), pod={"affinity": affinity}, Worker=3)) == found
