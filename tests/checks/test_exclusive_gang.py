"""A gang can't wait for the pods that exclusive topology holds back."""

import pytest

from tests.manifests import attempt, codes, legacy, refusal, replicated, runtime, trainjob

EXCLUSIVE = {"alpha.jobset.sigs.k8s.io/exclusive-topology": "example.com/rack"}
GROUPED = {"schedulingGroup": {"podGroupName": "gang"}}
NATIVE = runtime({"jax": {}}, [replicated(pod=GROUPED)])


def pod_group(policy, api="scheduling.k8s.io/v1alpha2", **metadata):
    metadata = {"name": "gang", **metadata}
    return {"apiVersion": api, "kind": "PodGroup", "metadata": metadata, "spec": {"schedulingPolicy": policy}}


def gang(size):
    return pod_group({"gang": {"minCount": size}})


def annotated(annotations, nodes=8):
    return trainjob(metadata={"namespace": "ml", "annotations": annotations}, numNodes=nodes)


ON_SLICES = annotated({"trainrender/tpu": "tpu-v6e-slice/4x4"})


def test_a_scheduling_group_that_is_a_gang_is_refused_on_slices():
    found = refusal(gang(8), NATIVE, ON_SLICES)
    assert (found.code, found.path) == ("conflicting-fields", "metadata.annotations[trainrender/tpu]")
    assert "schedulingGroup gang" in found.message


def test_a_group_that_the_first_pods_satisfy_passes():
    assert codes(pod_group({"basic": {}}), NATIVE, ON_SLICES) == []
    assert [codes(gang(size), NATIVE, ON_SLICES) for size in (2, 3)] == [[], ["conflicting-fields"]]
    assert codes(gang(1), NATIVE, annotated({"trainrender/tpu": "tpu-v6e-slice/2x2"}, 1)) == []


@pytest.mark.parametrize(
    "others",
    [[], [pod_group({"basic": {}}, namespace="other")], [pod_group({"basic": {}}, "scheduling.x-k8s.io/v1alpha1")]],
)
def test_a_group_that_the_input_lacks_gets_a_warning(others):
    (found,) = attempt(*others, NATIVE, ON_SLICES).findings
    assert (found.severity, found.code, "to the input" in found.fix) == ("warning", "exclusive-gang", True)


@pytest.mark.parametrize(
    "documents", [[gang(8), NATIVE], *([runtime(gang={name: {}})] for name in ("coscheduling", "kai"))]
)
def test_a_jobs_own_exclusive_topology_gets_a_warning(documents):
    (found,) = attempt(*documents, annotated(EXCLUSIVE)).findings
    assert (found.severity, found.code, found.kind) == ("warning", "exclusive-gang", "TrainJob")
    assert found.path.endswith("exclusive-topology]")
    assert codes(*documents, annotated({})) == []
    assert codes(*documents, annotated(EXCLUSIVE, 1)) == []
    assert codes(*documents, annotated(EXCLUSIVE | {"alpha.jobset.sigs.k8s.io/node-selector": "true"})) == []


def test_a_legacy_job_gets_the_warning_unless_its_gang_is_small_enough():
    def job(spec=None, pod=None):
        return legacy("JAXJob", spec, pod=pod, Worker=4) | {"metadata": {"name": "a", "annotations": EXCLUSIVE}}

    assert codes(gang(4), job(pod=GROUPED)) == ["exclusive-gang"]
    assert codes(job(), gang_scheduler="volcano") == ["exclusive-gang"]
    assert codes(job({"runPolicy": {"schedulingPolicy": {"minAvailable": 1}}}), gang_scheduler="volcano") == []
