"""`logs` against a real kubelet. Rank 1 of each job crashes once."""

import os

import pytest

from tests.e2e.test_training import restarting
from tests.e2e.tools import program
from tests.manifests import dump, trainjob
from tests.node.images import PYTHON_IMAGE
from tests.node.test_fixture import start as start_pod
from tests.node.test_restarts import ATTEMPT
from tests.repositories import config, objects_of


@pytest.fixture
def start(node, folder, cli, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(node.kubeconfig))
    monkeypatch.setenv("PATH", os.path.dirname(program("kubectl")), prepend=os.pathsep)

    def build_and_apply(script, metadata):
        trainer = {"image": PYTHON_IMAGE, "command": ["sh", "-c", script], "env": [ATTEMPT]}
        job = trainjob("torch-distributed", metadata, numNodes=2, **trainer)
        settings = config(paths=["job.yaml"], outputDir="out", namespace=node.namespace)
        monkeypatch.setenv("KUBECACHEDIR", str(folder({"trainrender.yaml": settings, "job.yaml": dump(job)}) / "cache"))
        assert cli("build").code == 0
        node.apply(objects_of(f"out/{node.namespace}/demo.yaml"))

    return build_and_apply


def test_a_crash_shows_its_previous_container_and_follow_goes_on_after_it(node, start, cli):
    script = """
        if [ "$PET_NODE_RANK" = 0 ]; then echo fine; exit; fi
        if [ ! -e /state/ran ]; then touch /state/ran; echo crash; exit 7; fi
        echo again; until [ -e /state/go ]; do sleep 1; done; echo done
    """
    node.add_claim("state")
    start(script, {"annotations": {"trainrender/mounts": "/state: state"}})
    node.until(lambda: (run := cli("logs", "demo")).out == "crash\nagain\n" and "node-0-1, previous" in run.err)
    node.until(lambda: cli("logs", "demo", "--all").out == "[node-0-0] fine\n[node-0-1] crash\n[node-0-1] again\n")
    volumes = [{"name": "state", "persistentVolumeClaim": {"claimName": "state"}}]
    mounts = [{"name": "state", "mountPath": "/state"}]
    start_pod(node, "go", "sleep 5; touch /state/go", {"volumes": volumes}, volumeMounts=mounts)
    run = cli("logs", "demo", "--pod", "node-0-1", "--follow")
    assert (run.code, run.out) == (0, "crash\nagain\ndone\n"), run.err
    assert cli("logs", "demo").out == "fine\n"


def test_follow_outlasts_a_restart_of_the_job_and_ends_with_the_pod_that_failed_first(node, start, cli):
    script = """
        trap "exit 143" TERM; echo "rank $PET_NODE_RANK in attempt $ATTEMPT"
        if [ "$PET_NODE_RANK" = 1 ]; then sleep 20; exit 7; fi
        sleep 3600 & wait
    """
    start(script, restarting("1"))
    run = cli("logs", "demo", "--follow")
    lines = run.out.splitlines()
    assert (run.code, len(lines)) == (0, len(set(lines))), run
    assert [line for line in lines if "rank 0" in line] == ["rank 0 in attempt 0", "rank 0 in attempt 1"], run
    assert lines[-1] == "rank 1 in attempt 1"
    assert cli("logs", "demo").out == "rank 1 in attempt 1\n"
