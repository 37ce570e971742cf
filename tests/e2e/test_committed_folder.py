"""What Argo CD and Flux would deploy from a built folder, with the example Application and Kustomization.

Neither runs here. Their rules for finding files are imitated, and kustomize and the API server are real.
"""

import json
import os
import re
from pathlib import Path

import pytest

from tests.e2e.tools import program, run
from tests.manifests import ROOT, dump, legacy, load, patched, trainjob

(APPLICATION,) = load((ROOT / "examples/argocd/application-folder.yaml").read_text())
(KUSTOMIZATION,) = load((ROOT / "examples/flux/flux/training.yaml").read_text())
QUEUED = {"name": "queued", "labels": {"kueue.x-k8s.io/queue-name": "gpu"}}
SSA = "kustomize.toolkit.fluxcd.io/ssa"


@pytest.fixture
def objects(cli, folder):
    """Builds the Flux example's config with more jobs, and returns what they render to."""
    sources = [
        *(trainjob("torch-distributed", {"name": name}) for name in ("kustomization", "cloudbuild", "trainrender")),
        trainjob("torch-distributed", QUEUED, patched({"nodeSelector": {"pool": "gpu"}})),
        trainjob("mpi-distributed", {"namespace": "kustomization"}),
        legacy("PyTorchJob", Master=1),
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "ml"}},
    ]
    config = (ROOT / "examples/flux/trainrender.yaml").read_text()
    folder({"trainrender.yaml": config, "jobs/all.yaml": dump(*sources)})
    assert cli("build", "--strict").code == 0
    rendered = load(cli("render", "jobs", "--namespace=ml", "--ssh-keys=external").out)
    assert len(rendered) == len(sources) + 1  # the hostfile
    return rendered


def identities(objects):
    return sorted((item["kind"], item["metadata"].get("namespace", ""), item["metadata"]["name"]) for item in objects)


def read_as_argo_cd(source):
    paths = Path(source["path"]).glob("**/*" if source.get("directory", {}).get("recurse") else "*")
    manifests = (path for path in paths if path.is_file() and re.search(r"\.(yaml|yml|json|jsonnet)$", path.name))
    return [item for path in manifests for item in load(path.read_text())]


def build_as_flux(spec):
    resources = []
    for parent, folders, files in os.walk(spec["path"]):
        if {"kustomization.yaml", "kustomization.yml", "Kustomization"} & set(files):
            resources.append(parent)
            folders.clear()
        else:
            kept = (name for name in files if name.endswith((".yaml", ".yml")) and name != "cloudbuild.yaml")
            resources += [f"{parent}/{name}" for name in kept]
    Path("kustomization.yaml").write_text(json.dumps({"resources": resources, "patches": spec["patches"]}))
    return load(run(program("kustomize"), "build", ".").stdout)


def test_argo_cd_reads_every_object_and_nothing_else(objects):
    source = APPLICATION["spec"]["source"]
    assert identities(read_as_argo_cd(source)) == identities(objects)
    assert [item["kind"] for item in read_as_argo_cd({"path": source["path"]})] == ["Namespace"]


def test_argo_cd_does_not_prune_everything():
    assert APPLICATION["spec"]["syncPolicy"]["automated"] == {"prune": True, "allowEmpty": False}
    assert "finalizers" not in APPLICATION["metadata"]  # with which deleting the Application deletes its jobs


def test_flux_builds_every_object_and_leaves_only_a_queued_job_alone(objects):
    built = build_as_flux(KUSTOMIZATION["spec"])
    assert identities(built) == identities(objects)
    assert [item["kind"] for item in built if "namespace" not in item["metadata"]] == ["Namespace"]
    policies = {item["metadata"]["name"]: item["metadata"].get("annotations", {}).pop(SSA, None) for item in built}
    assert {name: policy for name, policy in policies.items() if policy} == {"queued": "IfNotPresent"}
    assert [item for item in read_as_argo_cd(APPLICATION["spec"]["source"]) if item not in built] == []


@pytest.mark.parametrize(
    ("jobset", "has_failed"),
    [
        ({"spec": {"suspend": True}}, False),
        ({"spec": {}, "status": {}}, False),
        ({"spec": {}, "status": {"conditions": [{"type": "Completed", "status": "True"}]}}, False),
        ({"spec": {}, "status": {"conditions": [{"type": "Failed", "status": "True"}]}}, True),
        ({"spec": {"suspend": False}, "status": {"conditions": [{"type": "Failed", "status": "True"}]}}, True),
    ],
)
def test_the_health_expression_needs_no_status_of_a_waiting_job(jobset, has_failed, judge):
    refusal = judge(jobset)
    assert refusal.endswith("it has failed") if has_failed else refusal is None


@pytest.fixture(scope="module")
def judge(cluster):
    """The API server has the CEL library that Flux has, and evaluates the expression as the rule of a CRD."""
    (check,) = KUSTOMIZATION["spec"]["healthCheckExprs"]
    failed = re.sub(r"(?<!\.)\b(spec|status)\b", r"self.\1", check["failed"])

    def fields(**properties):
        return {"type": "object", "properties": properties}

    text = {"type": "string", "maxLength": 20}
    conditions = {"type": "array", "maxItems": 9, "items": fields(type=text, status=text)}
    schema = fields(spec=fields(suspend={"type": "boolean"}), status=fields(conditions=conditions))
    schema["x-kubernetes-validations"] = [{"rule": f"!({failed})", "message": "it has failed"}]
    spec = {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Probe", "plural": "probes"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}],
    }
    head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    cluster.create(head | {"metadata": {"name": "probes.example.com"}, "spec": spec})
    cluster.wait_for_crds()
    probe = {"apiVersion": "example.com/v1", "kind": "Probe", "metadata": {"name": "a"}}
    return lambda jobset: cluster.refusal(probe | jobset)
