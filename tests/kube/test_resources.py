"""A resource is judged by the name after its slash."""

import pytest

from tests.manifests import codes, env_of, main_of, mpi_runtime, render, runtime, trainjob


@pytest.mark.parametrize(
    ("limits", "slots"),
    [
        ({"acme-corporation.example.com/gpu": 8}, 8),
        ({"coreweave.example.com/gpu": 8}, 8),
        ({"memverge.example.com/gpu": 8}, 8),
        ({"gpu.intel.com/i915": 2, "gpu.intel.com/millicores": 500, "gpu.intel.com/tiles": 4}, 2),
        ({"gpu.intel.com/xe": 2}, 2),
        ({"gpu.example.com/a100": 4}, 4),
        ({"nvidia.com/gpu": 2, "gpucloud.example.com/rdma": 16}, 2),
        ({"nvidia.com/gpu": 2, "nvidia.com/gpumem": 3000}, 2),
        ({"gpu.example.com/license": 5}, 1),
    ],
)
def test_gpus_are_counted_by_the_devices_name(limits, slots):
    objects = render(mpi_runtime(), trainjob(resourcesPerNode={"limits": limits}))
    assert env_of(main_of(objects, "launcher"))["OMPI_MCA_orte_set_default_slots"] == str(slots)


@pytest.mark.parametrize(
    ("name", "warned"), [("example.net/tpu", True), ("nice.example.com/npu", True), ("mellanox.com/cx5", False)]
)
def test_a_domain_does_not_make_a_network_device(name, warned):
    assert codes(runtime(), trainjob(resourcesPerNode={"limits": {name: 1}})) == ["processes-from-cpus"] * warned
