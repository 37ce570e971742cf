"""The name hash follows the job, and never changes."""

from tests.manifests import (
    dump,
    legacy,
    load,
    only,
    render,
    runtime,
    trainjob,
)


def hashed_name(base=None, annotations=None, **fields):
    job = trainjob(metadata={"annotations": {"trainrender/name-hash": "true", **(annotations or {})}}, **fields)
    return only(render(base or runtime(), job), "JobSet")["metadata"]["name"]


def test_the_name_hash_is_pinned_and_follows_only_what_it_should():
    assert hashed_name(numNodes=2) == "demo-a7lbw"
    defaults = {"suspend": True, "runtimeRef": {"name": "base", "kind": "ClusterTrainingRuntime"}}
    older = runtime({"torch": {"numProcPerNode": "auto"}})
    assert hashed_name(older, {"note": "a"}, spec=defaults, numNodes=2, numProcPerNode="auto") == "demo-a7lbw"
    others = [
        hashed_name(numNodes=3),
        hashed_name(runtime({}), numNodes=2),
        hashed_name(None, {"trainrender/run": "2"}, numNodes=2),
    ]
    assert len({"demo-a7lbw", *others}) == 4


def test_the_time_of_a_patch_is_not_hashed():
    stamped = {"runtimePatches": [{"manager": "a/b", "time": "2026-01-01T00:00:00Z"}]}
    assert hashed_name(spec=stamped) == hashed_name(spec={"runtimePatches": [{"manager": "a/b"}]})


def test_generate_name_gets_the_same_five_characters(cli):
    job = trainjob(metadata={"name": None, "generateName": "run-"}, numNodes=2)
    metadata = only(load(cli(stdin=dump(runtime(), job)).out), "JobSet")["metadata"]
    assert metadata == {"name": "run-a7lbw", "annotations": {"trainrender/source": "TrainJob/run-a7lbw"}}


def test_suspending_a_legacy_job_keeps_its_name():
    def name(**policy):
        job = legacy("PyTorchJob", {"runPolicy": policy}, Master=1)
        job["metadata"]["annotations"] = {"trainrender/name-hash": "true"}
        return only(render(job), "JobSet")["metadata"]["name"]

    assert name(suspend=True) == name() != name(backoffLimit=2)
    assert name(suspend=True, backoffLimit=2) == name(backoffLimit=2)


def test_a_gpu_in_a_resources_domain_keeps_its_hash():
    size = {"limits": {"gpu.example.com/license": 1}}
    assert hashed_name(numProcPerNode="gpu", resourcesPerNode=size) == hashed_name(resourcesPerNode=size)
