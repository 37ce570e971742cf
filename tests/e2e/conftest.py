import pytest

from tests.e2e.cluster import control_plane
from tests.e2e.controllers import WITH_KUEUE, controllers, make_queues
from tests.e2e.kubelet import Kubelet


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture(scope="session")
def pre_commit_home(tmp_path_factory):
    return tmp_path_factory.mktemp("pre-commit")


@pytest.fixture(scope="session")
def live_cluster(tmp_path_factory):
    """A second cluster, whose objects are acted on. Every controller must stay up to the end."""
    with control_plane(tmp_path_factory.mktemp("live")) as started, controllers(started) as processes:
        started.processes = processes
        yield started


@pytest.fixture
def kubelet(live_cluster):
    yield from _kubelet(live_cluster)


@pytest.fixture
def queued(live_cluster):
    """A kubelet for a namespace with Kueue's queue `gpu`, which has room for every job."""
    for kubelet in _kubelet(live_cluster, **WITH_KUEUE):
        make_queues(kubelet)
        yield kubelet


def _kubelet(cluster, **labels):
    yield Kubelet(cluster, **labels)
    for name, process in cluster.processes.items():
        assert process.poll() is None, f"{name} has ended"
    logs = [(cluster.folder / f"{name}.log") for name in ("jobset", "kueue")]
    assert not [log.name for log in logs if log.exists() and "Observed a panic" in log.read_text()]
