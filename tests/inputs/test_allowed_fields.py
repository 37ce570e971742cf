"""A field in the wrong place is shown the right one, and is never dropped in silence."""

import pytest

from tests.manifests import attempt, codes, legacy, patched, pod_of, refusal, render, replicated, runtime, trainjob

POD = "spec.runtimePatches[0].trainingRuntimeSpec.template.spec.replicatedJobs[0].template.spec.template.spec"
VALUE = {"a": "b"}


def on_the_role():
    job = legacy("PyTorchJob", Master=1, Worker=1)
    job["spec"]["pytorchReplicaSpecs"]["Worker"]["nodeSelector"] = VALUE
    return job


@pytest.mark.parametrize(
    ("documents", "place"),
    [
        ([trainjob(spec={"nodeSelector": VALUE})], f"move it to {POD}.nodeSelector"),
        ([trainjob(tolerations=[])], f"move it to {POD}.tolerations"),
        ([trainjob(volumes=[])], f"move it to {POD}.volumes"),
        ([trainjob(volumeMounts=[])], f"move it to {POD}.containers[0].volumeMounts"),
        ([trainjob(spec=patched({"volumeMounts": []}))], f"move it to {POD}.containers[0].volumeMounts"),
        ([trainjob(hostNetwork=True)], f"set it in the runtime or a patch template, as {POD} doesn't take it"),
        ([trainjob(resources={})], "did you mean resourcesPerNode?"),
        ([trainjob(spec={"resources": {}})], "did you mean trainer.resourcesPerNode?"),
        ([on_the_role()], "template.spec.nodeSelector"),
    ],
)
def test_a_misplaced_pod_field_is_shown_its_place(documents, place):
    fix = refusal(runtime(), *documents).fix
    assert place in fix
    assert "--allow-field" not in fix


@pytest.mark.parametrize(
    ("documents", "path"),
    [
        ([runtime(), trainjob(spec={"nodeSelector": VALUE})], "spec.nodeSelector"),
        ([runtime(), trainjob(nodeSelector=VALUE)], "spec.trainer.nodeSelector"),
        ([runtime(), trainjob(metadata={"nodeSelector": VALUE})], "metadata.nodeSelector"),
        ([runtime({"torch": {"nodeSelector": VALUE}}), trainjob()], "spec.mlPolicy.torch.nodeSelector"),
        ([on_the_role()], "spec.pytorchReplicaSpecs.Worker.nodeSelector"),
    ],
)
def test_a_field_that_is_let_through_and_lands_nowhere_is_a_warning(documents, path):
    (found,) = attempt(*documents, allow_fields=["nodeSelector"]).findings
    assert (found.severity, found.code, found.path) == ("warning", "field-unused", path)


@pytest.mark.parametrize(
    "documents",
    [
        [runtime(jobs=[replicated(container={"newer": 1})], newer=1), trainjob()],
        [runtime({"paddle": {}}), trainjob(spec=patched({"newer": 1}))],
        [runtime(), trainjob(env=[{"name": "A", "newer": 1}], resourcesPerNode={"newer": 1})],
        [legacy("PyTorchJob", pod={"newer": 1}, Master=1)],
    ],
)
def test_a_field_that_lands_gets_none(documents):
    assert codes(*documents, allow_fields=["newer"]) == []


def test_a_field_that_a_template_reads_gets_none(folder):
    folder(
        {
            "t/patches/a.yaml.j2": "spec: {replicatedJobs: [{name: node, template: {spec: {template: {spec: {nodeName: {{ job.spec.pool }} }}}}}]}"
        }
    )
    objects = render(runtime(), trainjob(spec={"pool": "a"}), allow_fields=["pool"], templates="t", strict=True)
    assert pod_of(objects)["nodeName"] == "a"


def with_job_fields(**fields):
    spec = patched({"nodeSelector": VALUE})
    spec["runtimePatches"][0]["trainingRuntimeSpec"]["template"]["spec"]["replicatedJobs"][0]["template"]["spec"] |= (
        fields
    )
    return spec


@pytest.mark.parametrize(
    "spec",
    [
        patched({"containers": [{"name": "node", "image": "example.com/eval:1"}]}),
        patched({"containers": [{"name": "node", "command": ["eval"]}]}),
        patched({"priorityClassName": "high"}),
        with_job_fields(backoffLimit=3),
    ],
)
def test_a_field_that_no_patch_takes_is_not_called_new(spec):
    assert refusal(runtime(), trainjob(spec=spec)).fix.startswith("Trainer's API has no such field in a patch")


def test_a_field_that_kubernetes_lacks_too_may_be_new():
    assert "--allow-field quantumLink" in refusal(runtime(), trainjob(spec=patched({"quantumLink": True}))).fix
