"""torchrun on several workers needs a place to meet."""

from functools import partial

import pytest

from tests import manifests
from tests.manifests import legacy

codes = partial(manifests.codes, ignore=["launcher-flag"])  # the same flags are tried on several sizes of job
TORCHRUN = {"command": ["torchrun", "train.py"]}


def shell(script):
    return {"command": ["sh", "-c"], "args": [script]}


@pytest.mark.parametrize(
    "container",
    [
        TORCHRUN,
        {"args": ["python", "-m", "torch.distributed.run", "--nnodes=2", "train.py"]},
        shell("cd /app && /opt/bin/torchrun --nnodes 16 train.py"),
        {**TORCHRUN, "env": [{"name": "MASTER_ADDR", "value": "a"}], "envFrom": [{"secretRef": {"name": "token"}}]},
    ],
)
def test_workers_with_nowhere_to_meet(container):
    assert codes(legacy("PyTorchJob", None, container, Worker=2)) == ["no-rendezvous"]
    assert codes(legacy("PyTorchJob", None, container, Worker=1)) == []
    assert codes(legacy("PyTorchJob", {"elasticPolicy": {}}, container, Worker=2)) == []
    assert "no-rendezvous" not in codes(legacy("PyTorchJob", None, container, Master=1, Worker=2))


@pytest.mark.parametrize(
    "container",
    [
        shell("torchrun --rdzv_endpoint=etcd:2379 train.py"),
        shell("torchrun --master-addr store train.py"),
        shell("torchrun --standalone train.py"),
        shell("torchrun --nnodes=1 train.py"),
        shell(". ./settings; torchrun $FLAGS train.py"),
        shell("# no torchrun here\npython torchrun_free.py"),
        {**TORCHRUN, "env": [{"name": "PET_RDZV_ENDPOINT", "value": "etcd:2379"}]},
        {**TORCHRUN, "envFrom": [{"configMapRef": {"name": "unseen"}}]},
    ],
)
def test_workers_that_may_know_where_to_meet(container):
    assert codes(legacy("PyTorchJob", None, container, Worker=2)) == []


@pytest.mark.parametrize(("key", "found"), [("PET_RDZV_ENDPOINT", []), ("EPOCHS", ["no-rendezvous"])])
def test_a_config_map_may_say_where_to_meet(key, found):
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {key: "a"}}
    container = {**TORCHRUN, "envFrom": [{"configMapRef": {"name": "settings"}}]}
    assert codes(settings, legacy("PyTorchJob", None, container, Worker=2)) == found
