"""Real mpirun and sshd in real pods. Rank r adds r + 1, so two ranks that are one world sum to 3."""

import re

import pytest

from tests.e2e.test_training import SSHD, restarting, root_mpi_runtime
from tests.manifests import dump, legacy, load, render, trainjob
from tests.node.images import MPI_IMAGES

AS_ROOT = ["mpirun", "--allow-run-as-root", "/app/all_reduce"]


@pytest.fixture
def results_of(node, cli, seeded):
    """Runs a job as the docs on keys say to, and returns each rank's host and uid once it has completed."""

    def run(*documents):
        documents[-1]["metadata"]["namespace"] = node.namespace
        node.apply(load(cli("ssh-secret", stdin=dump(*documents)).out))
        node.apply(render(*documents, ssh_keys="external"))
        assert node.until_ended() == "Completed", node.describe()
        # A launcher that was tried again has left another pod, or a count of restarts.
        launcher, *others = node.pods("launcher")
        assert (others, launcher["status"]["containerStatuses"][0]["restartCount"]) == ([], 0), node.describe()
        results = re.findall(r"RESULT rank=\d sum=(\d+) host=(\S+) uid=(\d+)", node.logs(launcher))
        assert [total for total, _, _ in results] == ["3", "3"], node.describe()
        return {host: int(uid) for _, host, uid in results}

    return run


@pytest.mark.parametrize("version", ["openmpi4", "openmpi5"])
def test_open_mpi_as_uid_1000(version, results_of):
    job = trainjob("mpi-distributed", numNodes=2, image=MPI_IMAGES[version], command=["mpirun", "/app/all_reduce"])
    assert results_of(job) == {"demo-launcher-0-0": 1000, "demo-node-0-0": 1000}


def test_open_mpi_as_root(results_of):
    job = trainjob(numNodes=2, image=MPI_IMAGES["openmpi4"], command=AS_ROOT)
    assert results_of(root_mpi_runtime(runLauncherAsNode=True), job) == {"demo-launcher-0-0": 0, "demo-node-0-0": 0}


def test_mpich(results_of):
    base = root_mpi_runtime(mpiImplementation="MPICH", runLauncherAsNode=True)
    job = trainjob(numNodes=2, image=MPI_IMAGES["mpich"], command=["mpirun", "/app/all_reduce"])
    assert results_of(base, job) == {"demo-launcher-0-0": 0, "demo-node-0-0": 0}


def test_an_mpijob(results_of):
    image = {"image": MPI_IMAGES["openmpi4"]}
    job = legacy("MPIJob", container=image, Launcher=(1, {"command": AS_ROOT}), Worker=2)
    job["metadata"] |= restarting("0")  # or the launcher starts with the workers, and is retried until they are up
    assert results_of(job) == {"demo-worker-0-0": 0, "demo-worker-0-1": 0}


def test_an_mpijob_whose_launcher_is_a_worker(results_of):
    spec = {"runLauncherAsWorker": True, "launcherCreationPolicy": "WaitForWorkersReady"}
    image = {"image": MPI_IMAGES["openmpi5"]}
    job = legacy("MPIJob", spec, image, Launcher=(1, {"command": AS_ROOT}), Worker=(1, SSHD))
    assert results_of(job) == {"demo-launcher-0-0": 0, "demo-worker-0-0": 0}
