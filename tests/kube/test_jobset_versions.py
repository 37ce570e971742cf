"""What an older JobSet lacks, and who is told of it."""

import json
from itertools import pairwise

import pytest

from tests.manifests import (
    CRDS,
    attempt,
    codes,
    dump,
    legacy,
    load,
    refusal,
    render,
    replicated,
    runtime,
    trainjob,
)
from tests.samples import RUNTIMES, job_on
from trainrender.kube.jobset_versions import ADDITIONS, has
from trainrender.options import JOBSET_VERSIONS

MESSAGES = {"rules": [{"name": "a", "action": "FailJobSet", "onJobFailureMessagePatterns": ["oom"]}]}
CLAIM = {
    "metadata": {"name": "data"},
    "spec": {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}},
}
FILE_KEY = {"name": "A", "valueFrom": {"fileKeyRef": {"volumeName": "v", "path": "env", "key": "A"}}}
EVICTIONS = {"podFailurePolicy": {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]}}
IN_PLACE = {"backoffLimit": 2**31 - 1, "podReplacementPolicy": "Failed"}


def after(*names):
    return [{"name": name, "status": "Complete"} for name in names]


def schemas_by_place(version):
    (file,) = [*CRDS.glob(f"older/jobset-v{version}.*.json")] or [CRDS / "jobset.x-k8s.io_jobsets.yaml"]
    crd = json.loads(file.read_text()) if file.suffix == ".json" else load(file.read_text())[0]

    def walk(schema, place):
        yield place, schema
        for name, field in {**schema.get("properties", {}), "*": schema.get("items")}.items():
            yield from walk(field, (*place, name)) if field else ()

    return dict(walk(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"], ()))


def additions(old, new):
    for place, schema in new.items():
        if place not in old:
            yield from [(place[-1], place, "field")] if place[:-1] in old else ()
            continue
        before = old[place]
        yield from ((value, place, "value") for value in {*schema.get("enum", ())} - {*before.get("enum", ())})
        freed = {*before.get("required", ())} - {*schema.get("required", ())}
        yield from ((name, (*place, name), "omission") for name in freed)
        if before.get("maxItems") != schema.get("maxItems"):
            yield place[-1], place, "list" if before.get("maxItems") == 1 else "another bound"


@pytest.mark.skipif(not (CRDS / "older").is_dir(), reason="needs the older CRDs; see docs/development/testing.md")
def test_the_table_is_the_difference_between_the_crds():
    schemas = {version: schemas_by_place(version) for version in JOBSET_VERSIONS}
    theirs = {
        (new, name, ".".join(place), kind)
        for old, new in pairwise(JOBSET_VERSIONS)
        for name, place, kind in additions(schemas[old], schemas[new])
        if place in schemas[JOBSET_VERSIONS[-1]]  # workloadRef came and went, and we never write it
    }
    assert {(each.version, name, at, each.kind) for name, each in ADDITIONS.items() for at in each.places} == theirs


@pytest.mark.parametrize(
    ("first", "field", "base"),
    [
        ("0.9", "groupName", runtime(jobs=[replicated(groupName="a")])),
        (
            "0.9",
            "dependsOn",
            runtime(jobs=[replicated("a", None), replicated("b", None), replicated(dependsOn=after("a", "b"))]),
        ),
        ("0.10", "onJobFailureMessagePatterns", runtime(failurePolicy=MESSAGES)),
        (
            "0.10",
            "fileKeyRef",
            runtime(jobs=[replicated(pod={"volumes": [{"name": "v", "emptyDir": {}}]}, container={"env": [FILE_KEY]})]),
        ),
        (
            "0.11",
            "volumeClaimPolicies",
            runtime(
                jobs=[replicated(container={"volumeMounts": [{"name": "data", "mountPath": "/data"}]})],
                volumeClaimPolicies=[{"templates": [CLAIM]}],
            ),
        ),
        (
            "0.11",
            "restartStrategy",
            runtime(jobs=[replicated(job=IN_PLACE)], failurePolicy={"restartStrategy": "InPlaceRestart"}),
        ),
        ("0.11", "status", runtime(jobs=[replicated(job=EVICTIONS, pod={"restartPolicy": "Never"})])),
        ("0.12", "action", runtime(failurePolicy={"rules": [{"name": "a", "action": "RestartJob"}]})),
    ],
)
def test_an_error_names_the_first_version_and_the_runtimes_field(first, field, base):
    index = JOBSET_VERSIONS.index(first)
    for version in JOBSET_VERSIONS[:index]:
        (found,) = attempt(base, trainjob(), jobset_version=version).findings
        assert (found.severity, found.code, found.name) == ("error", "jobset-version", "base")
        assert found.path.endswith(field)
        assert f"needs JobSet {first}, and the cluster has {version}" in found.message
    for version in JOBSET_VERSIONS[index:]:
        assert render(base, trainjob(), jobset_version=version) == render(base, trainjob())


def test_a_jobs_own_field_is_traced_to_it():
    job = legacy("JAXJob", pod={"hostnameOverride": "a"}, Worker=1)
    path = refusal(job, jobset_version="0.9").path
    assert path == "spec.jaxReplicaSpecs.Worker.template.spec.hostnameOverride"


@pytest.mark.parametrize(
    ("policy", "path"), [({"torch": {"elasticPolicy": {}}}, "torch.elasticPolicy"), ({"paddle": {}}, "paddle")]
)
def test_what_we_write_is_traced_to_the_feature(policy, path):
    base = runtime(policy, [replicated(), replicated("export", None, dependsOn=after("node"))])
    found = refusal(base, trainjob(numNodes=2), jobset_version="0.8")
    assert found.path == f"spec.mlPolicy.{path}"
    assert "splits the job node, so export waits for each part" in found.message
    assert codes(base, trainjob(numNodes=1), jobset_version="0.8") == []


@pytest.mark.parametrize("name", RUNTIMES)
def test_of_the_bundled_runtimes_only_torchtune_needs_more_than_the_oldest(name):
    found = [(each.code, each.path) for each in attempt(job_on(name), jobset_version="0.8").findings]
    assert found == ([("jobset-version", "spec.runtimeRef.name")] * 2 if name.startswith("torchtune") else [])
    assert codes(job_on(name), jobset_version="0.11") == []


def test_our_rule_for_evictions_suits_the_oldest():
    job = legacy("PyTorchJob", restart="ExitCode", Master=1, Worker=2)
    assert render(job, jobset_version="0.8") == render(job)


@pytest.mark.parametrize(("written", "code"), [("0.9", 1), ("'0.9'", 1), ("0.10", 0), ("'0.10'", 0)])
def test_the_flag_and_the_config(written, code, cli, folder):
    config = f"apiVersion: trainrender/v1\nkind: RenderConfig\nspec:\n  jobsetVersion: {written}\n"
    folder({"c.yaml": config, "job.yaml": dump(runtime(failurePolicy=MESSAGES), trainjob())})
    run = cli("validate", "job.yaml", "--config", "c.yaml")
    assert (run.code, "[jobset-version]" in run.err) == (code, bool(code))
    assert cli("validate", "job.yaml", "--jobset-version", written.strip("'")) == run
    assert cli("validate", "job.yaml", "--config", "c.yaml", "--jobset-version=0.12").code == 0


def test_an_unknown_version_is_refused(cli):
    assert cli("--jobset-version=0.7").code == 2
    assert "0.7" in refusal(runtime(), trainjob(), jobset_version="0.7").message


def test_has_compares_versions_as_numbers():
    assert [has(version, "onJobFailureMessagePatterns") for version in JOBSET_VERSIONS] == [False] * 2 + [True] * 3
