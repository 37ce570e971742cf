"""What does not count as a change to a job's source."""

import json
import shutil
from pathlib import Path

import pytest

from tests.manifests import ROOT, dump, legacy, replicated, runtime, trainjob
from tests.repositories import LOCK, jobset_in, tree

JOB = trainjob(
    metadata={"namespace": "ml", "labels": {"team": "a"}}, numNodes=2, resourcesPerNode={"limits": {"cpu": 1}}
)
EXPORTED = """\
# as kubectl prints it
kind: TrainJob
apiVersion: trainer.kubeflow.org/v1alpha1
status: {conditions: []}
spec:
    suspend: no
    trainer: {resourcesPerNode: {limits: {cpu: 1000m}}, env: [], "numNodes": 2}
    runtimeRef: {name: base, kind: ClusterTrainingRuntime, apiGroup: trainer.kubeflow.org}
metadata:
    uid: 6f1c
    creationTimestamp: null
    labels: {team: a}
    annotations: {trainrender/name-hash: "false", trainrender/ignore: ttl}
    namespace: ml
    name: demo
"""


def test_the_seal_never_changes(build):
    build(JOB, legacy("PyTorchJob", Worker=1) | {"metadata": {"name": "old"}})
    assert (
        jobset_in("out/ml/demo.yaml")["metadata"]["annotations"][LOCK]
        == "v=1&source=6d8cbaaaed5a1e6effd07199b2270834&outputs=7b7010fb2aab6c029183b195a89757c4&labels:team=ac8d8342"
    )
    assert (
        jobset_in("out/old.yaml")["metadata"]["annotations"][LOCK]
        == "v=1&source=05c22f7ee66f7da95a2b7b9f39535962&outputs=71150533d3ce6c03cd2a447d92117ae8"
    )


@pytest.mark.parametrize("text", [EXPORTED, EXPORTED.replace("\n", "\r\n").encode("utf-16"), json.dumps(JOB)])
def test_spelling_and_place_change_nothing(text, build, bump, folder):
    build(JOB)
    before = tree()
    bump()
    folder({"jobs/all.yaml": "", "jobs/moved/here.yaml": text})
    build()
    assert tree() == before


def migrates_without_a_change(build, cli, folder):
    build()
    before, source = tree(), tree("jobs")
    assert cli("migrate", "jobs", "--runtimes=runtime.yaml").code == 0
    shutil.rmtree("out")
    build()
    assert tree() == before
    folder({"runtime.yaml": dump(runtime(jobs=[replicated(container={"resources": {"limits": {"cpu": 9}}})]))})
    for sources in (tree("jobs"), source):
        folder({f"jobs/{name}": text for name, text in sources.items()})
        build()
        assert tree() == before


@pytest.mark.parametrize("word", ["auto", "cpu", "gpu"])
@pytest.mark.parametrize("limits", [{}, {"cpu": 3}, {"nvidia.com/gpu": 2}])
@pytest.mark.parametrize("holder", ["job", "runtime"])
def test_migrating_a_process_word_changes_nothing(word, limits, holder, build, cli, folder):
    resources = {holder: {"limits": limits}}
    job = trainjob(numProcPerNode=word, resourcesPerNode=resources.get("job"))
    base = runtime(jobs=[replicated(container={"resources": resources.get("runtime")})])
    folder({"runtime.yaml": dump(base), "jobs/a.yaml": dump(job)})
    migrates_without_a_change(build, cli, folder)


@pytest.mark.parametrize(
    "case", sorted(ROOT.glob("tests/conformance/older-api/*/input.yaml")), ids=lambda path: path.parent.name
)
def test_migrating_changes_nothing(case, build, cli, folder):
    folder({"jobs/a.yaml": Path(case).read_text()})
    migrates_without_a_change(build, cli, folder)
