"""Kueue's topology annotations keep their meaning when jobs are split or left out, or the user hears of it."""

import json

import pytest

from tests.manifests import attempt, jobs_of, legacy, mpi_runtime, refusal, render, replicated, runtime, trainjob

RACK = "example.com/rack"
QUEUED = {"labels": {"kueue.x-k8s.io/queue-name": "gpu"}}
ROOT = {"securityContext": {"runAsUser": 0}}
PINNED = {"nodeSelector": {RACK: "r1"}}
ELASTIC = {"torch": {"elasticPolicy": {"minNodes": 1, "maxNodes": 8}}}

REQUIRED = {"required-topology": RACK}
GROUPED = {**REQUIRED, "group-name": "node"}
SLICED = {"slice-required-topology": RACK, "slice-size": "2"}


def layers(*sizes, level="example.com/level-{}"):
    entries = [{"topology": level.format(index), "size": size} for index, size in enumerate(sizes)]
    return {"slice-required-topology-constraints": json.dumps(entries)}


def metadata(podset):
    return {"annotations": {f"kueue.x-k8s.io/podset-{key}": value for key, value in podset.items()}}


def annotated(podset, *arguments, **fields):
    job = replicated(*arguments, **fields)
    job["template"]["spec"]["template"]["metadata"] = metadata(podset)
    return job


def on(policy, podset, nodes=4, queue=QUEUED, **fields):
    return [runtime(policy, [annotated(podset, **fields)]), trainjob(metadata=queue, numNodes=nodes)]


def mpi(launcher, workers, nodes, queue=QUEUED):
    jobs = annotated(launcher, "launcher", pod=ROOT), annotated(workers, "node", None, ROOT)
    return [mpi_runtime(*jobs, runLauncherAsNode=True), trainjob(metadata=queue, numNodes=nodes)]


def queued_legacy(kind, podset, *arguments, **fields):
    job = legacy(kind, *arguments, **fields)
    for role in next(iter(job["spec"].values())).values():
        role["template"]["metadata"] = metadata(podset)
    return {**job, "metadata": {"name": "demo", **QUEUED}}


def warning(*documents):
    (found,) = attempt(*documents).findings
    assert (found.severity, found.code) == ("warning", "kueue-topology")
    return found


def groups(*documents):
    """The group of each replicated job, from a render without warnings."""
    pods = {name: job["template"]["spec"]["template"] for name, job in jobs_of(render(*documents, strict=True)).items()}
    return {
        name: pod.get("metadata", {}).get("annotations", {}).get("kueue.x-k8s.io/podset-group-name")
        for name, pod in pods.items()
    }


@pytest.mark.parametrize("policy", [ELASTIC, {"paddle": {}}, {"paddle": {"numServers": 1}}])
@pytest.mark.parametrize("key", ["required-topology", "preferred-topology"])
def test_two_parts_stay_together_in_the_group_that_the_warning_asks_for(policy, key):
    found = warning(*on(policy, {key: RACK}))
    assert found.kind == "ClusterTrainingRuntime"
    assert found.path.endswith(f"annotations[kueue.x-k8s.io/podset-{key}]")
    assert "kueue.x-k8s.io/podset-group-name: node" in found.fix
    assert groups(*on(policy, {key: RACK, "group-name": "node"})) == {"head": "node", "node": "node"}


def test_a_job_that_may_be_running_keeps_its_annotations():
    for job in jobs_of(render(*on(ELASTIC, REQUIRED))).values():
        assert job["template"]["spec"]["template"]["metadata"]["annotations"] == metadata(REQUIRED)["annotations"]


def test_a_legacy_role_that_is_split_gets_the_same_advice():
    spec = {"elasticPolicy": {"minReplicas": 1, "maxReplicas": 4}}
    assert "podset-group-name: worker" in warning(queued_legacy("PyTorchJob", REQUIRED, spec, Worker=4)).fix
    assert groups(queued_legacy("PyTorchJob", GROUPED, spec, Worker=4)) == {"head": "node", "worker": "node"}


@pytest.mark.parametrize(
    ("policy", "podset"),
    [
        ({"paddle": {"numServers": 2}}, REQUIRED),
        ({"paddle": {"numServers": 2}}, GROUPED),
        (ELASTIC, {**REQUIRED, **SLICED, "slice-size": "1"}),
    ],
)
def test_parts_that_no_group_can_hold_need_a_node_selector(policy, podset):
    assert f"a nodeSelector on {RACK}" in warning(*on(policy, podset)).fix
    ungrouped = {key: value for key, value in podset.items() if key != "group-name"}
    assert set(groups(*on(policy, ungrouped, pod=PINNED)).values()) == {None}


def test_the_store_is_one_too_many_for_the_group_of_a_master_and_its_workers():
    spec = {"elasticPolicy": {"minReplicas": 1, "maxReplicas": 4}}
    found = warning(queued_legacy("PyTorchJob", GROUPED, spec, Master=1, Worker=3))
    assert "master and store and worker" in found.message
    assert len(groups(queued_legacy("PyTorchJob", REQUIRED, spec, pod=PINNED, Master=1, Worker=3))) == 3


@pytest.mark.parametrize("podset", [SLICED, layers(4, 2)])
def test_no_slice_fits_the_head(podset):
    assert "remove the slice annotations" in warning(*on(ELASTIC, podset)).fix


@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        (mpi(GROUPED, GROUPED, nodes=1), {"launcher": None}),
        (mpi(GROUPED, GROUPED, nodes=3), {"launcher": "node", "node": "node"}),
        (on(ELASTIC, GROUPED, nodes=1), {"head": None}),
        ([queued_legacy("PyTorchJob", GROUPED, Master=1, Worker=0)], {"master": None}),
        ([queued_legacy("PaddleJob", GROUPED, Master=1, Worker=2)], {"head": "node", "worker": "node"}),
    ],
)
def test_only_a_job_that_is_left_alone_leaves_its_group(documents, expected):
    assert groups(*documents) == expected
    assert json.dumps(render(*documents)).count("podset-required-topology") == len(expected)


def test_a_job_without_a_queue_keeps_its_bytes_and_gets_no_error():
    documents = mpi(GROUPED, GROUPED, nodes=1, queue={})
    assert "this one has launcher" in warning(*documents).message
    assert "podset-group-name" in json.dumps(render(*documents))


@pytest.mark.parametrize(
    "documents",
    [
        on(None, REQUIRED),
        on(None, SLICED),
        on(None, layers(4, 2)),
        on(ELASTIC, REQUIRED, nodes=1),
        on(ELASTIC, {"unconstrained-topology": "true"}),
        mpi(REQUIRED, REQUIRED, nodes=3),
    ],
)
def test_annotations_that_keep_their_meaning_get_no_finding(documents):
    assert attempt(*documents).findings == []


@pytest.mark.parametrize(
    "podset",
    [
        {"required-topology": "a rack"},
        {"unconstrained-topology": "yes"},
        {**REQUIRED, "preferred-topology": RACK},
        {**REQUIRED, "group-name": "1"},
        {"group-name": "a"},
        {**GROUPED, **SLICED},
        {"slice-size": "2"},
        {"slice-required-topology": RACK},
        *({**SLICED, "slice-size": size} for size in ("0", "two", "5", "9" * 5000)),
        {**SLICED, **layers(2)},
        *(layers(*sizes) for sizes in ((), (8,), (4, 3), (0,), ("2",), (True,), (1, 1, 1, 1))),
        layers(2, 1, level=RACK),
        *({"slice-required-topology-constraints": text} for text in ("[", "{}", "[1]", "[" * 100_000)),
    ],
)
def test_an_annotation_that_kueue_refuses_is_an_error(podset):
    assert "annotations[kueue.x-k8s.io/podset-" in refusal(*on(None, podset)).path


@pytest.mark.parametrize(
    "documents",
    [
        mpi(GROUPED, REQUIRED, nodes=3),
        mpi(REQUIRED, GROUPED, nodes=3),
        mpi(GROUPED, {**GROUPED, "required-topology": "example.com/block"}, nodes=3),
        [queued_legacy("TFJob", GROUPED, PS=2, Worker=2)],
    ],
)
def test_a_group_that_the_user_got_wrong_is_an_error(documents):
    assert "a group of two jobs" in refusal(*documents).message
