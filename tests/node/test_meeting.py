"""Nodes find each other by the variables that we give them, and by the cluster's DNS."""

from pathlib import Path

from tests.e2e.test_training import bundled
from tests.manifests import legacy, render, trainjob
from tests.node.images import PYTHON_IMAGE

MEET = {"image": PYTHON_IMAGE, "command": ["python3", "-c", (Path(__file__).parent / "meet.py").read_text()]}


def complete(node, *documents):
    documents[-1]["metadata"]["namespace"] = node.namespace
    node.apply(render(*documents))
    assert node.until_ended() == "Completed", node.describe()


def test_torch_nodes_meet_in_an_init_container_and_again_to_train(node):
    base = bundled("torch-distributed")
    base["spec"]["mlPolicy"]["torch"] = {
        "envInjection": {"targets": [{"jobName": "node", "containerNames": ["check"]}]}
    }
    (nodes,) = base["spec"]["template"]["spec"]["replicatedJobs"]
    nodes["template"]["spec"]["template"]["spec"]["initContainers"] = [{"name": "check", **MEET}]
    complete(node, base, trainjob("torch-distributed", numNodes=2, **MEET))
    logs = [node.logs(pod, f"--container={name}") for pod in node.pods() for name in ("check", "node")]
    assert logs == ["MET demo-node-0-0=0 demo-node-0-1=1\n"] * 4


def test_a_pytorchjobs_master_meets_its_worker(node):
    complete(node, legacy("PyTorchJob", {"nprocPerNode": "1"}, MEET, Master=1, Worker=1))
    assert [node.logs(pod) for pod in node.pods("master")] == ["MET demo-master-0-0=0 demo-worker-0-0=1\n"]


def test_a_paddlejobs_workers_meet(node):
    complete(node, legacy("PaddleJob", None, MEET, Worker=2))
    assert [node.logs(pod) for pod in node.pods()] == ["MET demo-head-0-0 demo-worker-0-0\n"] * 2
