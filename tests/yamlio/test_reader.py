"""Files as people save them give what clean ones give."""

import json
import subprocess
import sys

import pytest

from tests.manifests import dump, load, mpi_runtime, pod_of, refusal, render, replicated, runtime, trainjob

HEAD = "apiVersion: trainer.kubeflow.org/v1alpha1\nkind: TrainJob\nmetadata:\n  name: demo\n"
CLEAN = f"""{HEAD}spec:
  suspend: true
  runtimeRef:
    name: torch-distributed
  trainer:
    args: ["naïve 😀", "y"]
    resourcesPerNode:
      requests: {{cpu: 500m}}
      limits: {{cpu: 500m}}
"""
(DATA,) = load(CLEAN)
EXPORTED = """  uid: 5c1d
  resourceVersion: "7"
  generation: 1
  creationTimestamp: 2026-01-01T00:00:00Z
  managedFields: [{manager: kubectl, fieldsV1: {"f:spec": {}}}]
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
status: {conditions: []}
spec:
  managedBy: trainer.kubeflow.org/trainjob-controller
"""
FORMS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be-unmarked": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "utf-32-be": f"\ufeff{CLEAN}".encode("utf-32-be"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "no-final-newline": CLEAN.rstrip(),
    "json": json.dumps(DATA, indent="\t", sort_keys=True),
    "json-list": json.dumps({"apiVersion": "v1", "kind": "List", "items": [DATA]}),
    "json-array": json.dumps([DATA]),
    "list": dump({"apiVersion": "v1", "kind": "List", "items": [DATA]}),
    "empty-documents": f"---\n---\n# a comment\n---\n{CLEAN}...\n---\n",
    "directive": f"%YAML 1.1\n---\n{CLEAN}",
    "anchors": CLEAN.replace("requests: {", "requests: &size {").replace("limits: {cpu: 500m}", "limits: {<<: *size}"),
    "fraction": CLEAN.replace("500m", "0.5"),
    "yes": CLEAN.replace("true", "yes").replace('"y"', "y"),
    "nulls": CLEAN + "    env:\n  initializer:\n  runtimePatches: ~\n",
    "export": CLEAN.replace("spec:\n", EXPORTED),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_ordinary_file_gives_what_a_clean_one_does(form, cli, folder):
    folder({"jobs/job.yaml": FORMS[form]})
    assert cli("render", "jobs") == (0, cli(stdin=CLEAN).out, "")


@pytest.mark.parametrize(
    ("written", "mode"), [("0644", 420), ("0o644", 420), ("420", 420), ("0x1A4", 420), ("4_20", 420)]
)
def test_numbers_are_read_as_go_reads_them(written, mode):
    text = dump(
        runtime(jobs=[replicated(pod={"volumes": [{"name": "a", "secret": {"secretName": "a", "defaultMode": 7}}]})]),
        trainjob(),
    )
    assert (
        pod_of(render(text.replace("defaultMode: 7", f"defaultMode: {written}")))["volumes"][0]["secret"]["defaultMode"]
        == mode
    )


def test_other_objects_keep_their_text(cli):
    first = "# Licence\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: 'a'}   # why\ndata:\n    x: &x 0644\n    y: |+\n      kept\n\n"
    second = "# heads the second\nkind: Namespace\napiVersion: v1\nmetadata:\n  name: b\n# ends it\n"
    assert cli(stdin=f"{first}---\n{CLEAN}---\n{second}").out == f"{first}---\n{cli(stdin=CLEAN).out}---\n{second}"


def test_the_items_of_a_list_keep_their_text(cli):
    text = "apiVersion: v1\nkind: List\nitems:\n  # first\n  - &a\n    apiVersion: v1\n    kind: A  # why\n  # second\n  - apiVersion: v1\n    kind: 'B'\n  - *a\n"
    assert (
        cli(stdin=text).out
        == "# first\n&a\napiVersion: v1\nkind: A  # why\n---\n# second\napiVersion: v1\nkind: 'B'\n---\napiVersion: v1\nkind: A\n"
    )


def test_an_item_indented_by_one_space_keeps_its_value(cli):
    text = "apiVersion: v1\nkind: List\nitems:\n-\n apiVersion: v1\n kind: A\n text: |\n  a\n"
    assert load(cli(stdin=text).out) == [{"apiVersion": "v1", "kind": "A", "text": "a\n"}]


def test_in_a_folder_what_is_not_kubernetes_is_skipped(cli, folder):
    others = {
        "values.yaml": "replicas: 3\n",
        "list.yml": "- a\n- b\n",
        "Chart.yaml": "apiVersion: v2\nname: chart\n",
        "mkdocs.yml": "a: !ENV [B]\n",
        "data.json": b"\xff[",
        "kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
    }
    folder({"job.yaml": CLEAN, **others})
    assert cli("render", ".") == cli(stdin=CLEAN)
    assert "not-kubernetes" in cli("render", "values.yaml").err


@pytest.mark.parametrize("broken", [CLEAN + "  x: [", CLEAN.partition("\n")[2], CLEAN.replace("kind: TrainJob\n", "")])
def test_in_a_folder_a_broken_job_is_not_skipped(broken, cli, folder):
    folder({"job.yaml": broken})
    assert cli("render", ".").code == 1


LAUGHS = "a0: &a0 [a, a, a, a, a, a, a, a, a]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)
LIMITS = {
    "64 MiB": lambda: "# " + "a" * 2**26,
    "limit of 100": lambda: "a: " + "[" * 10**6,
    "limit of 100 ": lambda: "[" * 10**6,
    "deeper than": lambda: "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200)),
    "1,000,000": lambda: LAUGHS,
    "1,000,000 nodes": lambda: f"a: &a {'a' * 2**20}\nb: [{'*a,' * 1000}]",
    "100,000": lambda: dump(runtime(), trainjob(numNodes=100_001)),
    "100,000 pods": lambda: dump(
        mpi_runtime(workers=replicated("node", None, replicas=20_000)), trainjob(numNodes=100_000)
    ),
    "2^63 - 1": lambda: dump(runtime(), trainjob(resourcesPerNode={"limits": {"cpu": "1e999999999"}})),
    "1 MiB": lambda: dump(mpi_runtime(), trainjob(numNodes=100_000)),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on memory")
@pytest.mark.parametrize("limit", LIMITS)
def test_past_a_limit_the_refusal_is_cheap_and_names_it(limit):
    bounded = 'ulimit -v 500000 -t 2 && exec "$0" -m trainrender --ssh-keys external'
    run = subprocess.run(["bash", "-c", bounded, sys.executable], input=LIMITS[limit](), capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (1, "")
    assert limit in run.stderr


def test_a_cycle_in_a_programs_objects_is_refused():
    job = trainjob()
    job["spec"]["again"] = job
    assert refusal(job).code == "limit-exceeded"


def test_an_exported_runtime_gives_what_a_clean_one_does():
    exported = replicated(container={"resources": {}}, replicas=1, groupName="default")
    exported["template"]["metadata"]["creationTimestamp"] = None
    exported["template"]["spec"]["template"]["metadata"] = {"creationTimestamp": None}
    assert render(runtime(jobs=[exported]), trainjob()) == render(runtime(), trainjob())


@pytest.mark.parametrize(
    "data",
    [
        "stringData: {password: a,hunter2,hunter2}",
        "stringData: {password:hunter2, password:hunter2}",
        "data:\n  users: {hunter2: a, hunter2: b}",
        "stringData:\n  users:\n    - hunter2: a\n      hunter2: b",
    ],
)
def test_a_duplicate_key_that_is_part_of_a_secrets_value_is_not_quoted(data):
    found = refusal(f"apiVersion: v1\nmetadata: {{name: a}}\n{data}\nkind: Secret\n")
    assert (found.code, "hunter2" in str(found)) == ("duplicate-key", False)


def test_a_duplicate_entry_of_a_secret_is_named():
    found = refusal("apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {token: a, token: b}\n")
    assert "'token'" in found.message
