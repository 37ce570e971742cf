"""Real evictions and crashes under `max-restarts: "0"`. Each job runs until it is evicted, and crashes when it is back."""

from tests.e2e.kubelet import condition_of
from tests.e2e.test_training import restarting
from tests.manifests import render, trainjob
from tests.node.images import MPI_IMAGES, PYTHON_IMAGE

ATTEMPT = {
    "name": "ATTEMPT",
    "valueFrom": {"fieldRef": {"fieldPath": "metadata.annotations['jobset.sigs.k8s.io/restart-attempt']"}},
}


def until_all_print(node, replicated_job, pods, text):
    def have_printed():
        assert not condition_of(node.jobset(), "Failed"), node.describe()
        running = [pod for pod in node.pods(replicated_job) if pod["status"]["phase"] == "Running"]
        return [text in node.logs(pod) for pod in running] == [True] * pods

    node.until(have_printed)


def assert_restarted_for_free_and_then_failed(node):
    assert node.until_ended() == "Failed", node.describe()
    status = node.jobset()["status"]
    assert (status["restarts"], status.get("restartsCountTowardsMax", 0)) == (1, 0), node.describe()
    assert condition_of(node.jobset(), "Failed")["reason"] == "ReachedMaxRestarts"


def test_a_torch_nodes_eviction_is_free_and_a_crash_counts(node):
    script = '[ "$ATTEMPT/$PET_NODE_RANK" = 1/1 ] && exit 7; trap "exit 143" TERM; echo training; sleep 3600 & wait'
    trainer = {"image": PYTHON_IMAGE, "command": ["sh", "-c", script], "env": [ATTEMPT]}
    node.apply(render(trainjob("torch-distributed", restarting("0"), numNodes=2, **trainer), namespace=node.namespace))
    until_all_print(node, "node", 2, "training")
    node.evict(node.pods()[1])
    assert_restarted_for_free_and_then_failed(node)


def test_an_mpi_workers_eviction_is_free_and_a_crash_counts(node):
    script = 'if [ "$ATTEMPT" = 0 ]; then exec mpirun sh -c "hostname; sleep 3600"; fi; mpirun /app/all_reduce; exit 7'
    trainer = {"image": MPI_IMAGES["openmpi4"], "command": ["sh", "-c", script], "env": [ATTEMPT]}
    node.apply(render(trainjob("mpi-distributed", restarting("0"), numNodes=2, **trainer), namespace=node.namespace))
    until_all_print(node, "launcher", 1, "demo-node-0-0\n")
    node.evict(node.pods("node")[0])
    assert_restarted_for_free_and_then_failed(node)
    assert node.logs(node.pods("launcher")[0]).count("sum=3") == 2
