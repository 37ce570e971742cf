"""Accelerate needs --multi_gpu to join several processes, and refuses it for one."""

import pytest

from tests.manifests import ROOT, load, main_of, render, trainjob


@pytest.mark.parametrize(("nodes", "gpus", "wanted"), [(1, 1, False), (2, 1, True), (1, 8, True)])
def test_multi_gpu_is_passed_for_several_processes(nodes, gpus, wanted):
    (runtime,) = load((ROOT / "examples/accelerate/runtime.yaml").read_text())
    job = trainjob("accelerate", numNodes=nodes, args=["a.py"], resourcesPerNode={"limits": {"nvidia.com/gpu": gpus}})
    assert ("--multi_gpu" in main_of(render(runtime, job))["command"]) == wanted
