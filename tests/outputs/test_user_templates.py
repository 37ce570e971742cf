"""A patch template doesn't silently undo what a job asks for."""

import json

import pytest

from tests.manifests import attempt, dump, legacy, patched, replicated, runtime, trainjob


@pytest.fixture
def patch(folder):
    """Writes one patch template for a job's pods, and gives the options that use it."""

    def write(pod=None, job="node", main="node", **container):
        pod = {**(pod or {}), "containers": [{"name": main, **container}]}
        entry = {"name": job, "template": {"spec": {"template": {"spec": pod}}}}
        folder({"t/patches/a.yaml.j2": json.dumps({"spec": {"replicatedJobs": [entry]}}, indent=1)})
        return {"templates": "t", "strict": True}

    return write


def env(value):
    return [{"name": "A", "value": value}]


@pytest.mark.parametrize(
    ("own", "theirs", "path", "words"),
    [
        ({"env": env("INFO")}, {"env": env("WARN")}, "spec.trainer.env[0].value", "'INFO' is replaced with 'WARN'"),
        (
            {"env": env("INFO")},
            {"env": [{"name": "A", "$patch": "delete"}]},
            "spec.trainer.env[0].value",
            "'INFO' is removed",
        ),
        ({"image": "mine"}, {"image": "theirs"}, "spec.trainer.image", "'mine' is replaced with 'theirs'"),
        ({"args": ["a", "b"]}, {"args": ["c"]}, "spec.trainer.args", "'a b' is replaced with 'c'"),
        (
            {"resourcesPerNode": {"limits": {"memory": "1Gi"}}},
            {"resources": {"limits": {"memory": "2Gi"}}},
            "spec.trainer.resourcesPerNode.limits.memory",
            "'1Gi' is replaced with '2Gi'",
        ),
        (
            {"spec": patched({"nodeSelector": {"a": "b"}})},
            {"pod": {"nodeSelector": None}},
            "nodeSelector.a",
            "'b' is removed",
        ),
    ],
)
def test_a_replaced_value_gets_a_note_that_names_both(own, theirs, path, words, patch):
    (found,) = attempt(dump(runtime(), trainjob(**own)), **patch(**theirs)).findings
    assert (found.severity, found.code, found.kind, bool(found.line)) == ("info", "value-replaced", "TrainJob", True)
    assert found.path.endswith(path)
    assert found.message.startswith(f"{words} by t/patches/a.yaml.j2:")


def test_a_legacy_jobs_replaced_value_gets_one_too(patch):
    job = legacy("PyTorchJob", container={"env": env("INFO")}, Master=1)
    (found,) = attempt(job, **patch(job="master", main="pytorch", env=env("WARN"))).findings
    assert found.path == "spec.pytorchReplicaSpecs.Master.template.spec.containers[0].env[0].value"


def test_the_same_value_an_added_one_and_the_runtimes_get_none(patch):
    base = runtime(jobs=[replicated(container={"env": env("INFO")})])
    job = trainjob(spec=patched({"tolerations": [{"key": "a"}]}), resourcesPerNode={"limits": {"memory": "1Gi"}})
    options = patch({"tolerations": [{"key": "b"}]}, env=env("WARN"), resources={"limits": {"memory": "1024Mi"}})
    assert attempt(base, job, **options).findings == []
