import pytest

from tests.node.node import Node, cluster_with_node


@pytest.fixture(scope="session")
def node_cluster(tmp_path_factory):
    with cluster_with_node(tmp_path_factory.mktemp("node")) as started:
        yield started


@pytest.fixture
def node(node_cluster):
    started = Node(node_cluster)
    yield started
    started.clear()
