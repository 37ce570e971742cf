"""Kueue places a TPU slice within a larger node pool, if the pods ask it to."""

import re

import pytest

from tests.features.test_tpu import ACCELERATOR, POOL, TOPOLOGY, TPU, exclusive, shape
from tests.manifests import (
    ROOT,
    attempt,
    codes,
    dump,
    job_spec,
    legacy,
    load,
    patched,
    pod_of,
    refusal,
    render,
    trainjob,
)

REQUIRED = "kueue.x-k8s.io/podset-required-topology"
LEVEL, SIZE = "kueue.x-k8s.io/podset-slice-required-topology", "kueue.x-k8s.io/podset-slice-size"
SHAPE, SUB_SLICE = "cloud.google.com/gke-tpu-slice-topology", "cloud.google.com/gke-tpu-slice-4x4-id"
QUEUE = {"kueue.x-k8s.io/queue-name": "tpu"}
PAGE = (ROOT / "docs/platform/kueue.md").read_text()
(DOCUMENTED,) = load(re.search(r"(?s)## TPU sub-slices.*?```yaml\n(.*?)```", PAGE)[1])


def asking(annotations=(), text="tpu-v6e-slice/4x4", labels=QUEUE, pod=DOCUMENTED["spec"], **trainer):
    spec = patched(pod)
    (node,) = spec["runtimePatches"][0]["trainingRuntimeSpec"]["template"]["spec"]["replicatedJobs"]
    node["template"]["spec"]["template"]["metadata"] = {
        "annotations": annotations or DOCUMENTED["metadata"]["annotations"]
    }
    return trainjob("jax-tpu", {"labels": labels, "annotations": {TPU: text}}, spec, command=["train"], **trainer)


def test_the_documented_job_selects_the_larger_pool_and_shares_it():
    objects = render(asking())
    assert (shape(objects), exclusive(objects), codes(asking())) == ((1, 4, 4), None, [])
    assert pod_of(objects)["nodeSelector"] == {ACCELERATOR: "tpu-v6e-slice", TOPOLOGY: "8x8"}
    assert job_spec(objects)["template"]["metadata"]["annotations"] == {REQUIRED: SUB_SLICE, SHAPE: "4x4"}


def test_without_a_selector_the_pool_is_left_to_the_flavor():
    result = attempt(asking(pod={}), strict=True)
    assert pod_of(result.objects)["nodeSelector"] == {ACCELERATOR: "tpu-v6e-slice"}
    (found,) = result.findings
    assert (found.code, found.kind, TOPOLOGY in found.fix) == ("kueue-reapply", "TrainJob", True)


def test_several_slices_each_get_a_sub_slice():
    job = asking({LEVEL: SUB_SLICE, SIZE: "4"}, numNodes=8)
    assert (shape(render(job)), exclusive(render(job)), codes(job)) == ((2, 4, 4), None, [])


def test_a_slice_may_be_joined_from_partitions():
    job = asking({LEVEL: "cloud.google.com/gke-tpu-partition-4x4x4-id", SIZE: "16"}, "tpu7x/4x4x8", pod={})
    assert (shape(render(job)), exclusive(render(job)), codes(job)) == ((1, 32, 4), None, ["kueue-reapply"])


@pytest.mark.parametrize(
    "own",
    [
        {"labels": {}},
        {"annotations": {"kueue.x-k8s.io/podset-preferred-topology": SUB_SLICE}},
        {"annotations": {REQUIRED: "cloud.google.com/gce-topology-block"}},
    ],
)
def test_any_other_job_keeps_its_node_pool(own):
    objects = render(asking(pod={}, **own))
    assert (exclusive(objects), pod_of(objects)["nodeSelector"][TOPOLOGY]) == (POOL, "4x4")
    assert SHAPE not in job_spec(objects)["template"]["metadata"]["annotations"]


@pytest.mark.parametrize(
    ("own", "key"),
    [
        ({"pod": {"nodeSelector": {TOPOLOGY: "2x4"}}}, TOPOLOGY),
        ({"pod": {"nodeSelector": {TOPOLOGY: "8x8x8"}}}, TOPOLOGY),
        ({"pod": {"nodeSelector": {ACCELERATOR: "tpu7"}}}, ACCELERATOR),
        ({"annotations": {REQUIRED: SUB_SLICE, SHAPE: "2x4"}}, SHAPE),
    ],
)
def test_a_value_that_contradicts_the_sub_slice_is_refused(own, key):
    found = refusal(asking(**own))
    assert (found.code, found.path.endswith(f"[{key}]")) == ("conflicting-fields", True)


@pytest.mark.parametrize(
    "own",
    [
        {"numNodes": 8},
        {"annotations": {LEVEL: SUB_SLICE, SIZE: "2"}},
        {"annotations": {REQUIRED: "cloud.google.com/gke-tpu-slice-2x4-id"}, "pod": {}},
        {"annotations": {REQUIRED: "cloud.google.com/gke-tpu-slice-8x8-id"}, "pod": {}},
    ],
)
def test_a_sub_slice_that_is_not_the_jobs_slice_gets_a_warning(own):
    (found,) = attempt(asking(**own)).findings
    assert (found.severity, found.code) == ("warning", "kueue-topology")
    assert f"{LEVEL}: {SUB_SLICE} and {SIZE}: '4'" in found.fix


def test_a_legacy_job_must_fit_its_sub_slice_too():
    def job(workers):
        made = legacy("JAXJob", container={"resources": {"limits": {"google.com/tpu": 4}}}, Worker=workers)
        made["metadata"]["labels"] = QUEUE
        made["spec"]["jaxReplicaSpecs"]["Worker"]["template"]["metadata"] = DOCUMENTED["metadata"]
        return made

    assert [codes(job(workers)) for workers in (4, 8)] == [[], ["kueue-topology"]]


def test_explain_shows_the_sub_slice_of_a_rendered_job(cli, folder):
    base = cli("runtimes", "jax-tpu").out
    arguments = ("a.yaml", "--output-dir=out", "--lock")
    folder({"a.yaml": f"{base}\n---\n{dump(asking())}"})
    assert cli("render", *arguments).code == 0
    folder({"a.yaml": f"{base.replace('mlPolicy', 'typo')}\n---\n{dump(asking())}"})
    held = cli("explain", *arguments).out
    assert "held back" in held
    assert "1 x tpu-v6e-slice/4x4" in held
