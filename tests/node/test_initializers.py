from tests.e2e.test_training import bundled
from tests.manifests import render, trainjob
from tests.node.images import PYTHON_IMAGE

# The pause gives a node that started too soon the time to find nothing.
FETCH = ["sh", "-c", 'sleep 3; echo "$STORAGE_URI" >"/workspace/$0"']


def test_nodes_start_after_the_initializers_and_read_what_they_wrote(node):
    base = bundled("torchtune-qwen2.5-1.5b")
    for job in base["spec"]["template"]["spec"]["replicatedJobs"]:
        (container,) = job["template"]["spec"]["template"]["spec"]["containers"]
        container |= {"image": PYTHON_IMAGE, "command": [*FETCH, job["name"]], "resources": {}}
    sources = {"initializer": {"dataset": {"storageUri": "s3://data/set"}, "model": {"storageUri": "hf://a/model"}}}
    read = ["cat", "/workspace/dataset-initializer", "/workspace/model-initializer"]
    node.add_volume("initializer-demo")  # JobSet makes the claim
    node.apply(render(base, trainjob(base["metadata"]["name"], spec=sources, numNodes=2, command=read)))
    assert node.until_ended() == "Completed", node.describe()
    # A node that had to be tried again would have left a third pod.
    assert [node.logs(pod) for pod in node.pods("node")] == ["s3://data/set\nhf://a/model\n"] * 2
