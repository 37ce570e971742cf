"""Our schemas against the real CRDs. TRAINRENDER_CRDS names their folder."""

import pytest

from tests.manifests import CRDS, load
from trainrender.inputs.trainjob.schemas import TRAINJOB, runtime_schema
from trainrender.kube.schema import LIST_KEYS, ref, resolved

pytestmark = pytest.mark.skipif(not CRDS.is_dir(), reason="needs the CRDs; see docs/development/testing.md")

BOUNDS = ("minimum", "maxLength", "minLength", "maxItems", "minItems", LIST_KEYS)
EXTENSIONS = {"elasticPolicy", "paddle", "kai"}


def differences(ours, theirs, path):
    ours = resolved(ours)
    if theirs.get("x-kubernetes-int-or-string"):
        if (ours.get("format") == "quantity") != ("pattern" in theirs) or "string" not in ours["type"]:
            yield f"{path}: not the same kind of int-or-string"
        return
    if ours["type"] != theirs["type"] and path != "spec.trainer.numProcPerNode":  # it also takes older words
        yield f"{path}: {ours['type']} is not {theirs['type']}"
    for keyword in (*BOUNDS, *(["format"] if theirs["type"] == "integer" else [])):
        if keyword in theirs and ours.get(keyword) != theirs[keyword] and "enum" not in ours:
            yield f"{path}: {keyword} is {ours.get(keyword)}, not {theirs[keyword]}"
    if LIST_KEYS in ours and LIST_KEYS not in theirs:
        yield f"{path}: keyed, but need not be"
    if set(theirs.get("enum", ())) - set(ours.get("enum", ())):
        yield f"{path}: lacks enum values"
    if set(theirs.get("required", ())) != set(ours.get("required", ())) - {"template"} | (
        {"template"} & set(theirs.get("required", ()))
    ):
        yield f"{path}: required is {ours.get('required')}, not {theirs.get('required')}"
    fields = {name for name, field in ours.get("properties", {}).items() if "deprecated" not in field} - EXTENSIONS
    yield from (f"{path}.{name}: on one side only" for name in fields ^ set(theirs.get("properties", ())))
    for name in fields & set(theirs.get("properties", ())):
        yield from differences(ours["properties"][name], theirs["properties"][name], f"{path}.{name}")
    for keyword in ("items", "additionalProperties"):
        if keyword in theirs:
            yield from differences(ours[keyword], theirs[keyword], path)


@pytest.mark.parametrize(
    ("file", "ours"),
    [
        ("trainer.kubeflow.org_trainjobs.yaml", TRAINJOB["properties"]["spec"]),
        ("trainer.kubeflow.org_clustertrainingruntimes.yaml", runtime_schema()["properties"]["spec"]),
        ("trainer.kubeflow.org_trainingruntimes.yaml", runtime_schema()["properties"]["spec"]),
        ("jobset.x-k8s.io_jobsets.yaml", ref("JobSetSpec")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_schema_matches(file, ours):
    (crd,) = load((CRDS / file).read_text())
    theirs = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    assert list(differences(ours, theirs, "spec")) == []
