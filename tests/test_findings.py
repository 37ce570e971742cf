"""What we say of mistakes, and where we say they are."""

import json
import re

import pytest

from tests.manifests import (
    ROOT,
    attempt,
    codes,
    dump,
    main_of,
    mpi_runtime,
    patched,
    pod_of,
    refusal,
    render,
    replicated,
    runtime,
    trainjob,
)
from trainrender.findings.codes import ERRORS, NOTES, WARNINGS

JOB = """\
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: sft
  namespace: ml
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    numNodes: 2
"""


def test_a_finding_has_file_line_object_path_and_fix(cli, folder):
    folder({"jobs/sft.yaml": JOB.replace("numNodes", "numNode")})
    message = "jobs/sft.yaml:10: error: TrainJob ml/sft: spec.trainer.numNode: unknown field; did you mean numNodes? [unknown-field]\n"
    assert cli("validate", "jobs") == (1, "", message)
    assert json.loads(cli("validate", "jobs", "--format", "json").out) == [
        {
            "severity": "error",
            "code": "unknown-field",
            "file": "jobs/sft.yaml",
            "line": 10,
            "object": "TrainJob ml/sft",
            "path": "spec.trainer.numNode",
            "message": "unknown field",
            "fix": "did you mean numNodes?",
        }
    ]
    annotation = "::error file=jobs/sft.yaml,line=10,title=unknown-field::TrainJob ml/sft: spec.trainer.numNode: unknown field; did you mean numNodes?\n"
    assert cli("validate", "jobs", "--format", "github") == (1, annotation, "")


def test_all_faults_are_reported_at_once():
    job = trainjob(
        metadata={"name": "a" * 49}, imge="a", env=[{"name": "PET_NNODES"}], resourcesPerNode={"limits": {"gpu": 1}}
    )
    found = codes(runtime(), job, trainjob("nowhere"))
    assert found == ["unknown-field", "reserved-env", "name-too-long", "invalid-name", "runtime-not-found"]


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("numNodes: 2", "numNodes: 2\n    numNodes: 3", 11, "appears twice"),
        ("    numNodes", "\tnumNodes", 10, "a tab is used"),
        ("numNodes: 2", "env: [{name: A, value: 3}]", 10, "quote it"),
        ("numNodes: 2", 'numNodes: "2"', 10, "remove the quotes"),
        ("numNodes: 2", "numNodes: ${NUM_NODES}", 10, "'${NUM_NODES}' holds an unexpanded variable"),
        ("numNodes: 2", "image: repo/train:${TAG}", 10, "unexpanded"),
        ("numNodes: 2", "numNodes: {{ .Values.nodes }}", 10, "unexpanded template"),
        ("numNodes: 2", "{{- if .Values.big }}\n    numNodes: 2", 10, "unexpanded template"),
        ("name: sft", "name: '{{ .Release.Name }}'", 4, "unexpanded"),
        ("    numNodes", "  numNodes", 10, "did you mean trainer.numNodes?"),
        ("numNodes: 2", "resourcesPerNode: {limits: {memory: 16GB}}", 10, "did you mean 16Gi?"),
        ("kind: TrainJob", "kind: Trainjob", 2, "did you mean TrainJob?"),
        ("kind: TrainJob", "kind: TrainingJob", 2, "did you mean TrainJob?"),
        ("kind: TrainJob", "kind: \uff34\uff52\uff41\uff49\uff4eJob", 2, "did you mean TrainJob?"),
        ("kind: TrainJob", "kind:\xa0TrainJob", 2, "no-break space"),
        ("apiVersion", "```yaml\napiVersion", 1, "Markdown fence"),
        ("v1alpha1", "v1", 1, "did you mean trainer.kubeflow.org/v1alpha1?"),
        ("trainer.kubeflow.org/v1alpha1", "kubeflow.org/v2alpha1", 1, "did you mean trainer.kubeflow.org/v1alpha1?"),
        ("apiVersion", "apiversion", 1, "it has no apiVersion"),
        ("torch-distributed", "torch-distribute", 8, "did you mean torch-distributed?"),
        ("namespace: ml", "annotations: {trainrender/skp: 'true'}", 5, "did you mean trainrender/skip?"),
        ("namespace: ml", "annotations: {trainrender/skip: true}", 5, "quote it"),
        ("  name: sft\n", "", 3, "generateName"),
        ("numNodes: 2\n", f"numNodes: 2\n---\n{JOB}", 15, "TrainJob ml/sft (<input>:1) has the same name"),
        (
            "numNodes: 2\n",
            "numNodes: 2\n---\n{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, metadata: {name: sft, namespace: ml}}",
            4,
            "would overwrite",
        ),
    ],
)
def test_what_is_ambiguous_gets_its_cause_named(old, new, line, words):
    found = refusal(JOB.replace(old, new))
    assert words in found.advice
    assert found.line == line


def test_other_vendors_kinds_pass_through():
    others = [
        {"apiVersion": version, "kind": kind, "metadata": {"name": "a"}}
        for version, kind in [("example.com/v1", "TrainJob"), ("kubeflow.org/v1", "Notebook"), ("batch/v1", "Job")]
    ]
    assert render(*others) == others


def test_a_runtimes_fault_is_reported_once_even_if_no_job_uses_it():
    broken = runtime(jobs=[replicated(pod={"nodeSelectors": {}})])
    assert codes(broken) == codes(broken, trainjob(), trainjob(metadata={"name": "b"})) == ["unknown-field"]


def workers(**security):
    return replicated("node", None, {"securityContext": security}, {"resources": {"limits": {"cpu": 8}}})


@pytest.mark.parametrize(
    ("code", "documents"),
    [
        (
            "env-replaced",
            [runtime(jobs=[replicated(container={"env": [{"name": "PET_NNODES", "value": "9"}]})]), trainjob()],
        ),
        ("field-unused", [runtime({"jax": {}}), trainjob(numProcPerNode=2)]),
        (
            "worker-resources-lowered",
            [mpi_runtime(workers=workers(runAsUser=0)), trainjob(resourcesPerNode={"limits": {"cpu": 1}})],
        ),
        (
            "field-unused",
            [
                mpi_runtime(
                    workers=replicated("node", None, {"securityContext": {"runAsUser": 0}}, {"name": "worker"})
                ),
                trainjob(),
            ],
        ),
        ("multikueue", [runtime(), trainjob(spec={"managedBy": "kueue.x-k8s.io/multikueue"})]),
        ("null-policy", [runtime({"torch": None}), trainjob()]),
        ("ssh-key-mode", [mpi_runtime(workers=workers(runAsUser=0, fsGroup=1)), trainjob()]),
        ("ssh-key-mode", [mpi_runtime(workers=workers(runAsUser=1000)), trainjob()]),
        (
            "empty-hostfile",
            [runtime({"mpi": {}}, [replicated("launcher", pod={"securityContext": {"runAsUser": 0}})]), trainjob()],
        ),
        ("shared-subdomain", [runtime(network={"subdomain": "mesh"}), trainjob(metadata={"name": "b"}), trainjob()]),
        (
            "processes-from-cpus",
            [runtime(jobs=[replicated(pod={"resourceClaims": [{"name": "a", "resourceClaimName": "a"}]})]), trainjob()],
        ),
        (
            "argocd-force",
            [
                runtime(),
                trainjob(metadata={"annotations": {"argocd.argoproj.io/sync-options": "Force=true,Replace=true"}}),
            ],
        ),
        (
            "deprecated-runtime",
            [runtime(metadata={"labels": {"trainer.kubeflow.org/support": "deprecated"}}), trainjob()],
        ),
        ("older-api", [runtime(jobs=[replicated(pod={"workloadRef": {"name": "a"}})]), trainjob()]),
        ("no-address", [runtime(network={"enableDNSHostnames": False}), trainjob()]),
        ("feature-gate", [runtime(failurePolicy={"rules": [{"name": "a", "action": "RestartJob"}]}), trainjob()]),
        ("large-hostfile", [mpi_runtime(), trainjob(numNodes=10_000)]),
    ],
)
def test_a_warning_can_be_made_an_error_or_ignored(code, documents):
    assert [(found.severity, found.code) for found in attempt(*documents).findings] == [("warning", code)]
    assert refusal(*documents, strict=True).code == code
    assert codes(*documents, strict=True, ignore=[code]) == []
    quiet = {**documents[-1], "metadata": {**documents[-1]["metadata"]}}
    quiet["metadata"]["annotations"] = {
        **quiet["metadata"].get("annotations", {}),
        "trainrender/ignore": f"ttl, {code}",
    }
    assert codes(*documents[:-1], quiet) == []


def test_a_network_device_is_no_accelerator():
    limits = {"cpu": 4, "rdma/hca_shared": 1, "vpc.amazonaws.com/efa": 1, "nvidia.com/mlnxnics": 1}
    assert codes(runtime(), trainjob(resourcesPerNode={"limits": limits})) == []


def test_an_error_cannot_be_ignored():
    assert refusal(runtime(), trainjob(imge="a"), ignore=["unknown-field"]).code == "unknown-field"


def test_allow_field_lets_a_newer_field_through():
    documents = [runtime(jobs=[replicated(container={"newer": {"a": 1}})]), trainjob(spec=patched({"newer": True}))]
    assert "--allow-field newer" in attempt(*documents).findings[0].fix
    objects = render(*documents, allow_fields=["newer"])
    assert (main_of(objects)["newer"], pod_of(objects)["newer"]) == ({"a": 1}, True)
    assert refusal(runtime(), trainjob(spec=patched({"dnsConfig": 3})), allow_fields=["dnsConfig"]).code == "wrong-type"


def test_no_finding_shows_a_secrets_data(cli):
    for value in ("*hunter2", "'hunter2", "!hunter2 a", "a\n\thunter2: b"):
        run = cli(stdin=f"apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\nstringData:\n  key: {value}\n")
        assert run.code == 1
        assert "hunter2" not in run.err


def test_a_name_cannot_forge_a_line_of_output(cli):
    text = dump(trainjob("torch-distributed", {"name": "a\n::error::forged"}))
    assert (
        len(cli("validate", stdin=text).err.splitlines())
        == len(cli("validate", "--format=github", stdin=text).out.splitlines())
        == 1
    )


def test_skip_passes_a_job_and_its_runtime_through():
    skipped = trainjob(metadata={"name": "old", "annotations": {"trainrender/skip": "true"}}, imge="unchecked")
    objects = render(runtime(), runtime(metadata={"name": "unused"}), skipped, trainjob())
    assert objects[:2] == [runtime(), skipped]
    assert [item["kind"] for item in objects[2:]] == ["JobSet"]


def test_the_docs_list_every_code_that_the_source_uses():
    sections = re.split(r"(?m)^## (?:Errors|Warnings|Notes)$", (ROOT / "docs/reference/findings.md").read_text())[1:]
    documented = [re.findall(r"(?m)^\| `([a-z-]+)` \|", section) for section in sections]
    assert [sorted(listed) for listed in documented] == [sorted(ERRORS), sorted(WARNINGS), sorted(NOTES)]
    source = "".join(path.read_text() for path in (ROOT / "generator").rglob("*.py") if path.name != "codes.py")
    used = set(
        re.findall(
            r'\b(?:finding|Fault|add_\w*finding|add|refuse|_refusal)\(\s*(?:(?:event|author),\s*)?"([a-z][a-z-]+)"\s*,',
            source,
        )
    )
    assert used == {*ERRORS, *WARNINGS, *NOTES}


def test_a_runtime_can_ignore_what_is_traced_to_it():
    quiet = runtime(metadata={"annotations": {"trainrender/ignore": "ttl, older-api"}}, ttlSecondsAfterFinished=1)
    assert codes(quiet, trainjob(spec={"labels": {"a": "b"}})) == ["older-api"]
