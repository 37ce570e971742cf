"""Pods on the host's network need the cluster's DNS to find each other."""

import pytest

from tests.manifests import attempt, codes, legacy, mpi_runtime, replicated, runtime, trainjob

HOST = {"hostNetwork": True}
ROOT_ON_HOST = {**HOST, "securityContext": {"runAsUser": 0}}


def on(pod, policy=None, **trainer):
    return [runtime(policy, [replicated(pod=pod)]), trainjob(**trainer)]


def after(first, pod, **trainer):
    waits = [{"name": first["name"], "status": "Complete"}]
    return [runtime(jobs=[first, replicated(pod=pod, dependsOn=waits)]), trainjob(**trainer)]


@pytest.mark.parametrize(
    "documents",
    [
        on(HOST, numNodes=2),
        on(HOST, {}, numNodes=2),
        on(HOST, {"paddle": {}}, numNodes=2),
        on({**HOST, "dnsPolicy": "ClusterFirst"}, numNodes=2),
        on({**HOST, "dnsPolicy": "Default"}, numNodes=2),
        [mpi_runtime(launcher=replicated("launcher", pod=ROOT_ON_HOST)), trainjob(numNodes=1)],
        [legacy("JAXJob", pod=HOST, Worker=2)],
    ],
)
def test_several_pods_on_the_host_network_get_a_warning(documents):
    (found,) = attempt(*documents).findings
    assert (found.severity, found.code) == ("warning", "host-network-dns")
    assert found.path.endswith("template.spec.hostNetwork")


@pytest.mark.parametrize("kind", ["PyTorchJob", "PaddleJob", "XGBoostJob"])
def test_each_role_gets_its_own_warning(kind):
    assert codes(legacy(kind, pod=HOST, Master=1, Worker=1)) == ["host-network-dns"] * 2


@pytest.mark.parametrize(
    "documents",
    [
        on(HOST, numNodes=1),
        on({"hostNetwork": False}, numNodes=2),
        on({**HOST, "dnsPolicy": "ClusterFirstWithHostNet"}, numNodes=2),
        on({**HOST, "dnsPolicy": "None", "dnsConfig": {"nameservers": ["10.0.0.10"]}}, numNodes=2),
        after(replicated("model-initializer", "model-initializer", HOST), HOST, numNodes=1),
        after(replicated("model-initializer", "model-initializer", HOST), {}, numNodes=2),
        after(replicated("prepare", None, HOST), HOST, numNodes=1),
        [legacy("MPIJob", pod=ROOT_ON_HOST, Launcher=1, Worker=2)],
    ],
)
def test_pods_that_can_resolve_or_need_not_get_none(documents):
    assert codes(*documents) == []
