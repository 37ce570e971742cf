"""The real JAX finds each TPU host's place from the variables that its pod would have. No TPU or GKE takes part."""

import json
from pathlib import Path

import pytest

from tests.e2e.tools import program, run
from tests.manifests import render, replicated, runtime, trainjob
from tests.pods import pods_of

DETECT = Path(__file__).parent / "programs/jax_detect.py"
INITIALIZER = replicated("dataset-initializer", "dataset-initializer")
RUNTIMES = [
    runtime({"jax": {}}, [INITIALIZER, replicated()], metadata={"name": "initialized"}, network={"subdomain": "mesh"}),
    runtime({}, [INITIALIZER, replicated()], metadata={"name": "plain"}),
]


def environment(pod, pods):
    """Add what Google's guide says that GKE gives to the pods of an Indexed Job of several."""
    job_of = {each.address: each.hostname.rpartition("-")[0] for each in pods}
    peers = [address for address, job in job_of.items() if job == job_of[pod.address]]
    injected = {"TPU_WORKER_ID": pod.env()["JOB_COMPLETION_INDEX"], "TPU_WORKER_HOSTNAMES": ",".join(peers)}
    return (injected if peers[1:] else {}) | pod.env()


@pytest.mark.parametrize(
    ("uses", "text", "hosts", "port"),
    [
        ("jax-tpu", "tpu-v6e-slice/1x1", 1, 29500),
        ("jax-tpu", "tpu-v6e-slice/4x4", 4, 29500),
        ("jax-tpu", "tpu-v6e-slice/4x4", 12, 29500),
        ("initialized", "tpu-v5p-slice/2x2x2", 4, 29500),
        ("plain", "tpu-v6e-slice/2x4", 6, 8482),
    ],
)
def test_every_host_gets_an_id_of_its_own_and_the_first_coordinates(uses, text, hosts, port):
    job = trainjob(uses, {"annotations": {"trainrender/tpu": text}}, numNodes=hosts, command=["train"])
    pods = [pod for pod in pods_of(render(*RUNTIMES, job)) if pod.job == "node"]
    environments = [environment(pod, pods) for pod in pods]
    request = {"environments": environments, "addresses": {pod.address: pod.ip for pod in pods}}
    bare = {"JAX_PLATFORMS": "cpu", "TPU_SKIP_MDS_QUERY": "1"}
    found = json.loads(run(program("python", "frameworks"), DETECT, stdin=json.dumps(request), env=bare).stdout)
    assert found == [[f"{pods[0].address}:{port}", hosts, index] for index in range(hosts)]
    # A script may pass these on instead, so they must say the same wherever they are set.
    for env, (_, count, index) in zip(environments, found, strict=True):
        assert (int(env.get("JAX_NUM_PROCESSES", count)), int(env.get("JAX_PROCESS_ID", index))) == (count, index)
