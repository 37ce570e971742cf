"""HyperPod's auto-resume does nothing for a JobSet."""

from tests.manifests import attempt, codes, legacy, runtime, trainjob

ENABLED = "sagemaker.amazonaws.com/enable-job-auto-resume"


def pytorchjob(**annotations):
    return legacy("PyTorchJob", Master=1, Worker=3) | {"metadata": {"name": "a", "annotations": annotations}}


def test_the_warning_gives_the_annotation_that_does_the_same():
    asked = {ENABLED: "true", "sagemaker.amazonaws.com/job-max-retry-count": "5"}
    (found,) = attempt(pytorchjob(**asked)).findings
    assert (found.code, found.path) == ("legacy-field", f"metadata.annotations[{ENABLED}]")
    assert found.fix.endswith('trainrender/max-restarts: "5"')
    assert codes(pytorchjob(**asked, **{"trainrender/max-restarts": "5"})) == []
    assert codes(pytorchjob(**{ENABLED: "false"})) == []


def test_a_trainjob_is_warned_unless_its_runtime_restarts_it():
    job = trainjob(metadata={"annotations": {ENABLED: "true"}})
    assert codes(runtime(), job) == ["field-unused"]
    assert codes(runtime(failurePolicy={"maxRestarts": 2}), job) == []


def test_an_elastic_job_is_not_sent_to_an_annotation_that_it_may_not_have():
    job = trainjob("torch-elastic", {"annotations": {ENABLED: "true"}}, numNodes=2, command=["torchrun", "a.py"])
    (found,) = attempt(job).findings
    assert found.fix.startswith("remove it")
