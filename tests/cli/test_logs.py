"""`logs`, with a scripted kubectl. tests/node/test_logs.py runs it against a real kubelet."""

import re

import pytest

from tests.cluster_stub import applied, exited, install, pod
from tests.manifests import dump, legacy, trainjob
from tests.repositories import config
from trainrender.cluster.logs import follow

OUTPUT = "out/ml/demo.yaml"
TORCH = trainjob("torch-distributed", numNodes=3)
WAITING = {"waiting": {"reason": "PodInitializing"}}
BACKING_OFF = {"waiting": {"reason": "CrashLoopBackOff"}}
UNREACHABLE = {"error": "Unable to connect to the server: EOF"}


@pytest.fixture
def build(folder, cli):
    def run(job=TORCH):
        folder({"trainrender.yaml": config(paths=["job.yaml"], outputDir="out", namespace="ml"), "job.yaml": dump(job)})
        assert cli("build").code == 0

    run()
    return run


@pytest.fixture
def logs(build, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(follow, "PAUSE", 0.05)

    def run(*scenes, flags=""):
        install(tmp_path / "bin", monkeypatch, *scenes)
        return cli("logs", "demo", *flags.split())

    return run


def scene(*pods, end=None, texts=None, **fields):
    """Unless the texts say otherwise, each log has one line that says whose it is."""
    names = [(each["metadata"]["name"], each["spec"]["containers"][0]["name"]) for each in pods]
    keys = [f"{name} {which}" for name, main in names for which in (main, f"{main} previous", "setup")]
    logs = {key: [(0 if "previous" in key else 1, key.removeprefix("demo-"))] for key in keys}
    logs |= {f"demo-{key}": lines for key, lines in (texts or {}).items()}
    return {"items": applied(OUTPUT, end, pods), "logs": logs, **fields}


@pytest.mark.parametrize(
    ("pods", "end", "shown"),
    [
        ([pod("node-0-1-a"), pod("node-0-0-a")], None, "node-0-0-a node"),
        ([pod("node-0-0-a", exited(1, 9)), pod("node-0-2-a", exited(1, 8))], "Failed", "node-0-2-a node"),
        ([pod("node-0-0-a", exited(1, 8)), pod("node-0-2-a", exited(7, 8))], "Failed", "node-0-2-a node"),
        ([pod("node-0-0-a"), pod("node-0-1-a", BACKING_OFF, exited(1), 3)], None, "node-0-1-a node previous"),
        ([pod("node-0-1-a", last=exited(1), restarts=1)], None, "node-0-1-a node previous\nnode-0-1-a node"),
        ([pod("node-0-0-a", exited(0)), pod("node-0-1-a", exited(143))], "Completed", "node-0-0-a node"),
        ([pod("node-0-0-a"), pod("node-0-1-a", WAITING, init=exited(2))], None, "node-0-1-a setup"),
        ([pod("node-0-0-a", WAITING, init={"running": {}})], None, "node-0-0-a setup"),
    ],
)
def test_it_shows_the_pod_and_container_that_matter(pods, end, shown, logs):
    assert logs(scene(*pods, end=end))[:2] == (0, f"{shown}\n")


@pytest.mark.parametrize(
    ("job", "names", "shown"),
    [
        (trainjob("mpi-distributed", numNodes=2), ["node", "launcher"], "launcher"),
        (trainjob("torch-elastic", numNodes=2), ["node", "head"], "head"),
        (legacy("TFJob", PS=1, Worker=1), ["ps", "worker"], "worker"),
        (legacy("PyTorchJob", Master=1, Worker=1), ["worker", "master"], "master"),
        (trainjob("torchtune-llama3.2-1b"), ["model-initializer"], "model-initializer"),
        (trainjob("torchtune-llama3.2-1b"), ["model-initializer", "node"], "node"),
    ],
)
def test_it_knows_the_leader_of_each_layout(job, names, shown, build, logs):
    build(job)
    assert logs(scene(*(pod(f"{name}-0-0-a") for name in names))).out == f"{shown}-0-0-a node\n"


def test_all_names_each_pod_and_a_lost_node_hides_no_other(logs):
    lost = {"node-0-1-a node": "Error from server: dial tcp: i/o timeout"}
    run = logs(scene(*(pod(f"node-0-{index}-a") for index in range(3)), texts=lost), flags="--all")
    assert run[:2] == (1, "[node-0-0] node-0-0-a node\n[node-0-2] node-0-2-a node\n")
    assert "i/o timeout" in run.err


@pytest.mark.parametrize("name", ["node-0-1", "demo-node-0-1", "demo-node-0-1-a"])
def test_a_pod_can_be_picked(name, logs):
    assert logs(scene(pod("node-0-0-a"), pod("node-0-1-a")), flags=f"--pod {name}").out == "node-0-1-a node\n"


@pytest.mark.parametrize(("flags", "advice"), [("--pod node-0-7", "it has node-0-0"), ("--pod x -f", "such as node")])
def test_a_pod_that_the_job_lacks_is_an_error(flags, advice, logs):
    run = logs(scene(pod("node-0-0-a")), flags=flags)
    assert (run.code, "has no pod" in run.err, advice in run.err) == (1, True, True)


@pytest.mark.parametrize("flags", ["", "--follow"])
def test_logs_that_went_with_their_pods_are_explained(flags, logs):
    run = logs(scene(end="Failed"), flags=flags)
    assert (run.code, "OnFailure" in run.err, "trainrender/max-restarts keeps" in run.err) == (1, True, True)


def test_a_job_with_no_pod_has_no_logs_yet(logs):
    run = logs({"items": []})
    assert (run.code, "no logs yet (not-applied" in run.err) == (1, True)


def test_a_cluster_that_cant_be_read_is_an_error_even_when_following(logs):
    run = logs(UNREACHABLE, flags="--follow")
    assert (run.code, "can't be reached" in run.err, "not-applied" in run.err) == (1, True, False)


def test_a_sweep_needs_the_name_of_a_trial(build, logs):
    build(trainjob("torch-distributed", {"annotations": {"trainrender/sweep": "LR: [1, 2]"}}))
    assert re.search(r"matches 2 jobs; name one: ml/demo-\w{5} \(LR=[12]\), ml/", logs().err)


def test_a_pods_text_stays_text(logs):
    texts = {"node-0-0-a node": [(0, "\x1b[31mred\x1b[0m\t\x1b]0;title\x07 é \udcff\r"), (0, "1%\r[node-0-1] 2%")]}
    run = logs(scene(pod("node-0-0-a"), texts=texts), flags="--all")
    assert run.out == "[node-0-0] red\t\\x1b]0;title\\x07 é \\xff\n[node-0-0] 1%\n[node-0-0] [node-0-1] 2%\n"


def test_follow_waits_and_outlasts_restarts_and_lost_connections_without_a_repeat(logs):
    first, second = [(1, "a"), (2, "same"), (2, "same"), (3, "crash")], [(4, "b")]
    restarted = {"node-0-0-a node previous": first, "node-0-0-a node": second}
    run = logs(
        {"items": []},
        scene(pod("node-0-0-a", WAITING)),
        *[scene(pod("node-0-0-a"), texts={"node-0-0-a node": first[:2]})] * 2,
        *[scene(pod("node-0-0-a", last=exited(1), restarts=1), texts=restarted)] * 12,
        UNREACHABLE,
        scene(),
        scene(pod("node-0-0-b", exited(0)), end="Completed", texts={"node-0-0-b node": [(5, "a"), (6, "done")]}),
        flags="--follow",
    )
    assert (run.code, run.out.split()) == (0, ["a", "same", "same", "crash", "b", "a", "done"])
    assert ("trying again" in run.err, "ml/demo succeeded" in run.err) == (True, True)


def test_follow_ends_with_the_job_even_if_a_pod_runs_on(logs):
    pods = pod("node-0-0-a"), pod("node-0-1-a")
    run = logs(scene(*pods, hangs=True), scene(*pods, end="Completed", hangs=True), flags="--all --follow")
    assert (run.code, sorted(run.out.splitlines())) == (0, ["[node-0-0] node-0-0-a node", "[node-0-1] node-0-1-a node"])


def test_follow_ends_when_the_job_is_deleted(logs):
    run = logs(scene(pod("node-0-0-a")), {"items": [], "logs": scene(pod("node-0-0-a"))["logs"]}, flags="--follow")
    assert (run.code, run.out, "was deleted" in run.err) == (0, "node-0-0-a node\n", True)
