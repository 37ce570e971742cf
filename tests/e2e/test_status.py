"""`status` with the real kubectl and API server, and under JobSet and Kueue where their programs are named."""

import json
import os
from pathlib import Path

import pytest

from tests.cluster.projects import job, project
from tests.e2e.cluster import free_ports, path_of
from tests.e2e.controllers import make_queue, needs_jobset, needs_kueue
from tests.e2e.kubelet import JOBSET_API
from tests.e2e.tools import program

GPUS = {"resourcesPerNode": {"limits": {"nvidia.com/gpu": 1, "cpu": "0.5", "memory": "2048Mi"}}}
RESTARTS = {"trainrender/max-restarts": "1"}


@pytest.fixture
def kubeconfig(tmp_path_factory, monkeypatch):
    """Gives kubectl a copy of a cluster's kubeconfig, with these changes."""
    path = tmp_path_factory.mktemp("kube") / "config"
    monkeypatch.setenv("KUBECONFIG", str(path))
    monkeypatch.setenv("KUBECACHEDIR", str(path.parent / "cache"))
    monkeypatch.setenv("PATH", f"{Path(program('kubectl')).parent}{os.pathsep}{os.environ['PATH']}")

    def write(cluster, /, **changes):
        config = json.loads(cluster.kubeconfig.read_text())
        for part, fields in changes.items():
            config[f"{part}s"][0][part] |= fields
        path.write_text(json.dumps(config))

    return write


@pytest.fixture
def deploy(folder, cli, kubeconfig):
    def run(cluster, namespace, *jobs):
        kubeconfig(cluster)
        folder(project(*jobs, namespace=namespace))
        assert (built := cli("build")).code == 0, built.err
        cluster.kubectl("apply", "--server-side", "--recursive", "--filename=rendered")

    return run


@pytest.fixture
def status(cli):
    def run(*arguments):
        shown = cli("status", "--format=json", *arguments)
        assert shown.code == 0, shown.err
        return [(each["state"], each["reason"], each["outdated"]) for each in json.loads(shown.out)["jobs"]]

    return run


def test_what_the_server_adds_is_no_other_version_but_an_edit_is(cluster, deploy, status, folder, cli):
    namespace = cluster.new_namespace()
    others = [job(uses, RESTARTS, uses=f"{uses}-distributed", **GPUS) for uses in ("jax", "mpi")]
    deploy(cluster, namespace, job(args=["--fast"], **GPUS), *others)
    assert status() == [("pending", "JobSet's controller has made no Jobs for it yet", False)] * 3
    folder(project(job(**GPUS), job("new"), namespace=namespace))
    Path("jobs/jax.yaml").unlink()
    assert cli("build").code == 0
    assert [(state, outdated) for state, _, outdated in status()] == [
        ("pending", True),
        ("pending", False),
        ("not-applied", False),
    ]
    assert cli("status").out.splitlines()[-1].startswith(f"{namespace}/jax  pending")


def test_a_job_with_no_namespace_is_in_that_of_the_context(cluster, kubeconfig, folder, cli):
    namespace = cluster.new_namespace()
    kubeconfig(cluster, context={"namespace": namespace})
    folder(project(job()))
    assert cli("build").code == 0
    cluster.kubectl("apply", f"--namespace={namespace}", "--filename=rendered")
    assert cli("status", "--wait", "--timeout=1s").code == 1
    completed = {"type": "Completed", "status": "True", "reason": "AllJobsCompleted", "message": ""}
    body = {"status": {"conditions": [completed | {"lastTransitionTime": "2020-01-01T00:00:00Z"}]}}
    path = f"{path_of(JOBSET_API, 'JobSet', namespace)}/demo/status"
    assert cluster.request("PATCH", path, body, "merge-patch+json")[0] == 200
    run = cli("status", "--wait", "--context=test", "--format=json")
    assert (run.code, json.loads(run.out)["jobs"][0]["namespace"]) == (0, namespace)


def test_kubectls_own_failures_are_told_apart(cluster, deploy, kubeconfig, cli):
    def error(*flags, **changes):
        kubeconfig(cluster, **changes)
        run = cli("status", *flags)
        assert (run.code, run.out) == (1, "")
        return run.err

    deploy(cluster, cluster.new_namespace(), job())
    assert "log in again" in error(user={"token": "expired"})
    assert "no such context" in error("--context=absent")
    assert "can't be reached" in error(cluster={"server": f"https://127.0.0.1:{free_ports(1)[0]}"})


@needs_jobset
def test_a_job_is_followed_through_an_eviction_and_a_crash_to_its_failure(kubelet, deploy, status, cli):
    deploy(kubelet.cluster, kubelet.namespace, job("demo", {"trainrender/max-restarts": "0"}, **GPUS))
    first = kubelet.until_running(2)
    assert status() == [("running", "2/2 pods, 2 GPUs", False)]
    kubelet.evict(first[0], 143)
    kubelet.until(lambda: status() == [("running", "2/2 pods, 2 GPUs, 1 restart (an eviction)", False)])
    kubelet.exit(kubelet.running()[1], 42)
    kubelet.until(lambda: status() == [("failed", "node-0-1 exited with code 42; see `trainrender logs`", False)])
    assert cli("status", "--wait").code == 1


@needs_kueue
def test_kueues_reasons_are_shown_and_its_changes_are_no_other_version(queued, deploy, status, cli):
    flavor = {"nodeLabels": {"flavor": "spot"}, "tolerations": [{"key": "spot", "operator": "Exists"}]}
    make_queue(queued, "small", flavor, gpus="2")
    labels = {"kueue.x-k8s.io/queue-name": "small"}
    jobs = job("fits", labels=labels, **GPUS), job("huge", labels=labels, numNodes=64, **GPUS)
    deploy(queued.cluster, queued.namespace, *jobs)
    pods = queued.until_running(2)
    never = "can never fit: it asks for 64 GPUs, and the queue small has at most 2"
    queued.until(lambda: status("huge") == [("queued", never, False)])
    assert status("fits") == [("running", "2/2 pods, 2 GPUs", False)]
    for pod in pods:
        queued.exit(pod, 0)
    assert cli("status", "fits", "--wait", "--timeout=1m").code == 0
