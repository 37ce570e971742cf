"""The annotation trainrender/tpu. tests/e2e/test_tpu_detection.py gives its variables to JAX."""

import pytest

from tests.manifests import (
    codes,
    dump,
    env_of,
    job_spec,
    jobs_of,
    legacy,
    main_of,
    only,
    patched,
    pod_of,
    refusal,
    render,
    replicated,
    runtime,
    trainjob,
)

TPU, CHIPS = "trainrender/tpu", "google.com/tpu"
ACCELERATOR, TOPOLOGY = "cloud.google.com/gke-tpu-accelerator", "cloud.google.com/gke-tpu-topology"
EXCLUSIVE, POOL = "alpha.jobset.sigs.k8s.io/exclusive-topology", "cloud.google.com/gke-nodepool"
JAX = {"jax": {}}


def on(text="tpu-v6e-slice/4x4", uses="jax-tpu", spec=None, **trainer):
    return trainjob(uses, {"annotations": {TPU: text}}, spec, command=["train"], **trainer)


def shape(objects):
    """The slices, the hosts of each, and the chips of each host."""
    chips = main_of(objects)["resources"]["limits"][CHIPS]
    return jobs_of(objects)["node"]["replicas"], job_spec(objects)["parallelism"], int(chips)


def exclusive(objects, name="node"):
    return jobs_of(objects)[name]["template"]["metadata"].get("annotations", {}).get(EXCLUSIVE)


@pytest.mark.parametrize(
    ("text", "trainer", "wanted"),
    [
        ("tpu-v6e-slice/4x4", {}, (1, 4, 4)),
        ("tpu-v6e-slice/4x4", {"numNodes": 12}, (3, 4, 4)),
        ("tpu-v6e-slice/1x1", {}, (1, 1, 1)),
        ("tpu-v6e-slice/2x2", {"numNodes": 1}, (1, 1, 4)),
        ("tpu-v5-lite-podslice/2x4", {}, (1, 2, 4)),
        ("tpu-v5-lite-podslice/2x4", {"resourcesPerNode": {"limits": {CHIPS: 8}}}, (1, 1, 8)),
        ("tpu-v4-podslice/2x2x1", {}, (1, 1, 4)),
        ("tpu-v5p-slice/4x4x8", {"resourcesPerNode": {"requests": {CHIPS: 4}}}, (1, 32, 4)),
        ("tpu7/1x1x1", {}, (1, 1, 1)),
        ("tpu7/4x4x4", {}, (1, 16, 4)),
        ("tpu7x/2x2x2", {"numNodes": 4}, (2, 2, 4)),
    ],
)
def test_the_slice_gives_the_shape(text, trainer, wanted):
    objects = render(on(text, **trainer))
    assert shape(objects) == wanted
    assert pod_of(objects)["nodeSelector"] == dict(zip((ACCELERATOR, TOPOLOGY), text.split("/"), strict=True))
    assert exclusive(objects) == (POOL if wanted[1] > 1 else None)
    env = env_of(main_of(objects))
    assert env["JAX_NUM_PROCESSES"] == str(wanted[0] * wanted[1])
    assert ("JAX_PROCESS_ID" in env) == (wanted[0] == 1) == ("MEGASCALE_NUM_SLICES" not in env)
    assert codes(on(text, **trainer)) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("4x4", "<accelerator>/<topology>"),
        ("tpu-v6-slice/4x4", "did you mean tpu-v6e-slice?"),
        ("tpu-v6e-slice/4x4x4", "has 2 numbers"),
        ("tpu-v5p-slice/4x4", "has 3 numbers"),
        ("tpu-v6e-slice/0x4", "has 2 numbers"),
        ("tpu-v6e-slice/3x4", "can't be made of hosts"),
        ("tpu-v6e-slice/99999998x99999998", "too many hosts"),
    ],
)
def test_a_slice_that_cannot_be(text, words):
    found = refusal(on(text))
    assert (found.code, found.path) == ("invalid-value", f"metadata.annotations[{TPU}]")
    assert words in found.advice


@pytest.mark.parametrize(
    ("topology", "nodes", "words"),
    [("4x4", 6, "such as 4 or 8"), ("4x4", 1, "multiple of 4"), ("2x4", 1, "ask for 8"), ("2x2", 2, "several hosts")],
)
def test_nodes_that_are_no_whole_slices(topology, nodes, words):
    found = refusal(on(f"tpu-v6e-slice/{topology}", numNodes=nodes))
    assert found.path == "spec.trainer.numNodes"
    assert words in found.advice


def test_the_job_wins_over_its_runtime():
    base = runtime({"numNodes": 8, **JAX}, metadata={"annotations": {TPU: "tpu-v6e-slice/4x4"}})
    assert shape(render(base, trainjob())) == (2, 4, 4)
    assert shape(render(base, on("tpu-v6e-slice/2x4", "base"))) == (4, 2, 4)
    assert "nodeSelector" not in pod_of(render(base, on("", "base")))
    assert refusal(base, on("tpu-v6e-slice/8x8", "base")).path == "spec.mlPolicy.numNodes"
    assert shape(render(on(uses="jax-distributed"))) == (1, 4, 4)


def test_a_job_on_jax_tpu_must_name_its_slice():
    found = refusal(trainjob("jax-tpu", command=["train"]))
    assert (found.code, found.kind) == ("missing-field", "TrainJob")
    assert f"{TPU}: tpu-v6e-slice/4x4" in found.fix


def test_only_jax_and_plain_trainjobs_run_on_slices():
    objects = render(runtime({}), on(uses="base", numNodes=8))
    assert shape(objects) == (2, 4, 4)
    assert env_of(main_of(objects))["MEGASCALE_NUM_SLICES"] == "2"
    old = legacy("JAXJob", Worker=4)
    old["metadata"]["annotations"] = {TPU: "tpu-v6e-slice/4x4"}
    for job in (on(uses="torch-distributed"), on(uses="mpi-distributed"), old):
        assert refusal(job).code == "not-supported"
    assert "no trainer job" in refusal(runtime(JAX, [replicated(role=None)]), on(uses="base")).message


def variable(name, value):
    return {"env": [{"name": name, "value": value}]}


def from_label(name, label):
    return {"env": [{"name": name, "valueFrom": {"fieldRef": {"fieldPath": f"metadata.labels['{label}']"}}}]}


@pytest.mark.parametrize(
    "own",
    [
        {"spec": patched({"nodeSelector": {TOPOLOGY: "4x4"}})},
        {"resourcesPerNode": {"limits": {CHIPS: 4}}},
        variable("MEGASCALE_NUM_SLICES", "2"),
        variable("JAX_NUM_PROCESSES", "8"),
        variable("MEGASCALE_COORDINATOR_ADDRESS", "demo-node-0-0.demo.ml.svc:8080"),
        from_label("MEGASCALE_SLICE_ID", "jobset.sigs.k8s.io/job-index"),
    ],
)
def test_a_value_that_agrees_stays(own):
    objects = render(on(numNodes=8, **own))
    assert shape(objects) == (2, 4, 4)
    assert all(entry in main_of(objects)["env"] for entry in own.get("env", ()))


@pytest.mark.parametrize(
    ("own", "place"),
    [
        ({"spec": patched({"nodeSelector": {TOPOLOGY: "2x4"}})}, f"nodeSelector[{TOPOLOGY}]"),
        ({"spec": patched({"nodeSelector": {POOL: "a"}})}, f"nodeSelector[{POOL}]"),
        ({"resourcesPerNode": {"limits": {CHIPS: 8}}}, f"resourcesPerNode.limits[{CHIPS}]"),
        ({"resourcesPerNode": {"requests": {CHIPS: 1}}}, f"resourcesPerNode.requests[{CHIPS}]"),
        (variable("MEGASCALE_NUM_SLICES", "3"), "trainer.env[0]"),
        (variable("MEGASCALE_SLICE_ID", "0"), "trainer.env[0]"),
        (variable("MEGASCALE_COORDINATOR_ADDRESS", "demo-node-1-0.demo"), "trainer.env[0]"),
        (variable("JAX_NUM_PROCESSES", "4"), "trainer.env[0]"),
        (variable("TPU_WORKER_ID", "0"), "trainer.env[0]"),
        (variable("TPU_WORKER_HOSTNAMES", "a,b,c,d"), "trainer.env[0]"),
        (from_label("JAX_PROCESS_ID", "batch.kubernetes.io/job-completion-index"), "trainer.env[0]"),
        (from_label("MEGASCALE_SLICE_ID", "jobset.sigs.k8s.io/job-global-index"), "trainer.env[0]"),
    ],
)
def test_a_value_that_contradicts_is_refused_where_it_stands(own, place):
    found = refusal(on(numNodes=8, **own))
    assert found.code == "conflicting-fields"
    assert found.path.endswith(place)


def test_no_other_container_may_take_chips():
    sidecar = {"name": "a", "image": "a", "restartPolicy": "Always", "resources": {"limits": {CHIPS: 4}}}
    found = refusal(runtime(JAX, [replicated(pod={"initContainers": [sidecar]})]), on(uses="base"))
    assert found.path.endswith(f"initContainers[0].resources.limits[{CHIPS}]")


def test_another_exclusive_topology_is_refused():
    job = on()
    job["metadata"]["annotations"][EXCLUSIVE] = "topology.kubernetes.io/zone"
    assert refusal(job).path == f"metadata.annotations[{EXCLUSIVE}]"


def test_a_patch_template_may_size_the_host_but_not_undo_the_slice(folder):
    def patch(pod):
        job = {"name": "node", "template": {"spec": {"template": {"spec": pod}}}}
        folder({"t/patches/a.yaml.j2": dump({"spec": {"replicatedJobs": [job]}})})

    patch({"containers": [{"name": "node", "resources": {"limits": {CHIPS: 8}}}]})
    assert shape(render(on("tpu-v6e-slice/2x4"), templates="t")) == (1, 1, 8)
    assert refusal(on(), templates="t").file.endswith("a.yaml.j2")
    patch({"nodeSelector": {ACCELERATOR: "tpu7x"}})
    assert refusal(on(), templates="t").file.endswith("a.yaml.j2")


def test_initializers_stay_off_the_slices():
    name = "dataset-initializer"
    objects = render(runtime(JAX, [replicated(name, name), replicated()]), on(uses="base", numNodes=8))
    assert not exclusive(objects, name)
    assert EXCLUSIVE not in only(objects, "JobSet")["metadata"]["annotations"]
    assert "nodeSelector" not in pod_of(objects, name)
    assert "resources" not in main_of(objects, name)


@pytest.mark.parametrize("scheduler", ["volcano", "coscheduling"])
def test_a_gang_is_refused_beside_exclusive_topology(scheduler):
    base = runtime(JAX, gang={scheduler: {}})
    assert f"beside a {scheduler} gang" in refusal(base, on(uses="base")).message
    assert only(render(base, on("tpu-v6e-slice/2x2", "base")), "PodGroup")["spec"]["minMember"] == 1


ON_CHIPS = {"resources": {"limits": {CHIPS: 4}}}
SELECTED = {"nodeSelector": {ACCELERATOR: "tpu-v6e-slice", TOPOLOGY: "4x4"}}


@pytest.mark.parametrize(
    "documents",
    [
        [runtime(JAX, [replicated(pod=SELECTED, replicas=2)])],
        [runtime(JAX, [replicated(container=ON_CHIPS, replicas=2)]), trainjob()],
        [runtime(JAX, [replicated(replicas=2)], metadata={"annotations": {TPU: ""}}), on(uses="base")],
        [runtime(JAX, [replicated(replicas=2)]), on(uses="base")],
        [runtime(JAX, [replicated(replicas=2)]), trainjob(resourcesPerNode=ON_CHIPS["resources"])],
        [runtime(JAX, [replicated(replicas=2)]), trainjob(spec=patched(SELECTED))],
    ],
)
def test_replicas_on_tpus_are_pointed_to_the_annotation(documents):
    found = refusal(*documents)
    assert found.path.endswith("replicas")
    assert TPU in found.fix


def test_other_replicas_are_pointed_to_num_nodes():
    initializer = replicated("dataset-initializer", "dataset-initializer", replicas=2)
    for jobs, job in (([replicated(replicas=2)], trainjob()), ([initializer, replicated()], on(uses="base"))):
        assert refusal(runtime(JAX, jobs), job).fix == "set the number of pods with numNodes"


def test_a_sweep_may_not_set_the_slices_variables():
    job = on(numNodes=8)
    job["metadata"]["annotations"]["trainrender/sweep"] = "JAX_PROCESS_ID: [0, 1]"
    assert refusal(job).code == "reserved-env"


def test_explain_shows_the_slices_even_of_a_held_job(cli, folder):
    arguments = ("a.yaml", "--output-dir=out", "--lock")
    folder({"a.yaml": dump(runtime(JAX), on(uses="base", numNodes=8))})
    assert cli("render", *arguments).code == 0
    fresh = cli("explain", "a.yaml").out
    folder({"a.yaml": dump(on(uses="base", numNodes=8))})
    held = cli("explain", *arguments).out
    assert "held back" in held
    for table in (fresh, held):
        assert "2 x tpu-v6e-slice/4x4" in table
        assert table.splitlines()[-1].split()[:4] == ["total", "8", "8", "32"]


def test_a_template_that_takes_the_training_container_away_is_an_error(folder):
    pod = "{containers: [{name: node, $patch: delete}, {name: other, image: a}]}"
    jobs = "[{name: node, template: {spec: {template: {spec: POD}}}}]".replace("POD", pod)
    folder({"t/patches/a.yaml.j2": f"spec:\n  replicatedJobs: {jobs}"})
    assert "has no container named node" in refusal(on(), templates="t").message
