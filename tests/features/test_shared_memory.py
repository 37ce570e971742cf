"""One annotation mounts memory at /dev/shm."""

import pytest

from tests.manifests import (
    attempt,
    codes,
    legacy,
    main_of,
    mpi_runtime,
    only,
    pod_of,
    refusal,
    render,
    replicated,
    runtime,
    trainjob,
)
from tests.repositories import HASHED

GPUS = {"limits": {"nvidia.com/gpu": 2}}


def asking(size, **more):
    return {"annotations": {"trainrender/shared-memory": size, **more}}


def shared_memory(objects, job="node"):
    mounts = [each["name"] for each in main_of(objects, job).get("volumeMounts", ()) if "/dev/shm" in each["mountPath"]]
    return [each["emptyDir"] for each in pod_of(objects, job).get("volumes", ()) if each["name"] in mounts]


def test_the_nodes_get_it_and_the_jobs_size_wins():
    base = mpi_runtime() | {"metadata": {"name": "base", **asking("1Gi")}}
    for metadata, sizes in (({}, ["1Gi"]), (asking("16384Mi"), ["16Gi"]), (asking(""), [])):
        objects = render(base, trainjob(metadata=metadata))
        assert shared_memory(objects) == [{"medium": "Memory", "sizeLimit": size} for size in sizes]
        assert shared_memory(objects, "launcher") == []


def test_every_role_of_a_legacy_job_gets_it():
    objects = render(legacy("PyTorchJob", Master=1, Worker=2) | {"metadata": {"name": "a", **asking("1Gi")}})
    assert shared_memory(objects, "master") == shared_memory(objects, "worker") != []


def test_it_replaces_the_runtimes_own_mount():
    own = replicated(
        pod={"volumes": [{"name": "a", "emptyDir": {}}]},
        container={"volumeMounts": [{"name": "a", "mountPath": "/dev/shm/"}]},
    )
    objects = render(runtime(jobs=[own]), trainjob(metadata=asking("1Gi")))
    assert shared_memory(objects) == [{"medium": "Memory", "sizeLimit": "1Gi"}]
    assert len(pod_of(objects)["volumes"]) == 1


@pytest.mark.parametrize("size", ["lots", "16", "512m", "-1Gi", "16GB"])
def test_a_wrong_size_is_an_error_where_it_stands(size):
    assert refusal(runtime(metadata=asking(size)), trainjob()).kind == "ClusterTrainingRuntime"


def test_it_enters_the_name_hash_from_either_place():
    def name(base, job):
        return only(render(runtime(metadata=base), trainjob(metadata=job)), "JobSet")["metadata"]["name"]

    on_job = name({}, asking("1Gi", **HASHED["annotations"]))
    assert name({}, HASHED) != on_job == name(asking("1Gi"), HASHED) != name(asking("2Gi"), HASHED)


def test_several_gpus_without_it_get_a_note():
    (note,) = attempt(runtime(), trainjob(resourcesPerNode=GPUS), strict=True, ignore=[]).findings
    assert (note.severity, note.code) == ("info", "shared-memory")
    assert "trainrender/shared-memory" in note.fix
    assert codes(runtime(), trainjob(metadata=asking("1Gi"), resourcesPerNode=GPUS), ignore=[]) == []
    assert codes(runtime(), trainjob(resourcesPerNode={"limits": {"nvidia.com/gpu": 1}}), ignore=[]) == []


@pytest.mark.parametrize(
    ("mount", "size", "wanted"),
    [
        ("name: shm", "1Gi", ["field-unused"]),
        ("$patch: delete", "32Gi", ["field-unused"]),
        ("name: shm", "32Gi", []),
        ("name: shm", None, []),
    ],
)
def test_a_patch_that_leaves_less_is_warned_of(mount, size, wanted, folder):
    patch = f"""\
spec:
  replicatedJobs:
    - name: node
      template:
        spec:
          template:
            spec:
              volumes: [{{name: shm, emptyDir: {{medium: Memory, sizeLimit: {size or "null"} }} }}]
              containers: [{{name: node, volumeMounts: [{{mountPath: /dev/shm, {mount} }}] }}]
"""
    folder({"t/patches/a.yaml.j2": patch})
    assert codes(runtime(), trainjob(metadata=asking("16Gi")), templates="t") == wanted
