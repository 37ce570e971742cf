"""Only a Kubernetes object may pass through."""

import pytest

from tests.manifests import attempt, codes, legacy, refusal, trainjob


@pytest.mark.parametrize("field", ["kind", "apiVersion"])
def test_a_skipped_job_must_still_be_an_object(field):
    job = trainjob(metadata={"annotations": {"trainrender/skip": "true"}})
    del job[field]
    assert refusal(job).code == "not-kubernetes"


def holder(version, kind, spec, **metadata):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": "boxed", **metadata}, "spec": spec}


@pytest.mark.parametrize(
    ("item", "path", "held"),
    [
        (
            holder("workload.codeflare.dev/v1beta2", "AppWrapper", {"components": [{"template": trainjob()}]}),
            "spec.components[0].template",
            "TrainJob",
        ),
        (
            holder("kubeflow.org/v1beta1", "Experiment", {"trialTemplate": {"trialSpec": legacy("TFJob", Worker=1)}}),
            "spec.trialTemplate.trialSpec",
            "TFJob",
        ),
        (holder("trainer.kubeflow.org/v1alpha1", "OptimizationJob", {"trainJobTemplate": {}}), None, "TrainJob"),
    ],
)
def test_an_object_that_makes_jobs_passes_through_with_a_note(item, path, held):
    result = attempt(item, strict=True)
    assert result.objects == [item]
    (note,) = result.findings
    assert (note.code, note.severity, note.path or None) == ("not-rendered", "info", path)
    assert f"its {held} is not rendered" in note.message
    quiet = item | {"metadata": {"name": "boxed", "annotations": {"trainrender/ignore": "not-rendered"}}}
    assert codes(quiet) == []


def test_a_reference_to_a_job_is_no_job():
    target = {"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "name": "a"}
    assert codes(holder("autoscaling/v2", "HorizontalPodAutoscaler", {"scaleTargetRef": target})) == []


def test_a_skipped_job_is_told_what_it_loses():
    job = trainjob(metadata={"annotations": {"trainrender/skip": "true", "trainrender/mounts": "/data: a"}})
    result = attempt(job, strict=True)
    (note,) = result.findings
    assert (result.objects, note.code, note.message.endswith("trainrender/mounts")) == ([job], "not-rendered", True)
