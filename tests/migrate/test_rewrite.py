import cProfile
import json

import pytest

from tests.manifests import ROOT, dump, load, runtime, trainjob

UNTOUCHED = "# Not ours\napiVersion:   v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {mode: 0644,   on: yes}\n---\n"
OLD = """\
# The sweep
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: demo  # short
  annotations: {trainrender/name-hash: "true"}
spec:
  runtimeRef:
    name: 'torch-distributed'
  # Where it runs
  podSpecOverrides:
    - targetJobs:
        - name: node  # the trainers
      nodeSelector:
        pool: gpu  # the big ones
      volumes:
        - name: a
          secret: {secretName: a, defaultMode: 0400}
  trainer:
    numProcPerNode: auto  # one a GPU
    command:
      - sh
      - -c
      - |
        train # not a comment
"""


def test_migrate_keeps_comments_and_other_documents_and_is_idempotent(cli, folder):
    path = folder({"job.yaml": UNTOUCHED + OLD}) / "job.yaml"
    before = cli("render", path)
    assert cli("migrate", path).code == 0
    text = path.read_text()
    assert text.startswith(UNTOUCHED + OLD[: OLD.index("  podSpecOverrides")])
    assert [line for line in OLD.splitlines() if "#" in line and text.count(line[line.index("#") :]) != 1] == []
    assert "defaultMode: 0400" in text
    assert cli("render", path) == (0, before.out, "")
    assert cli("migrate", path) == (0, "", "")
    assert path.read_text() == text


@pytest.mark.parametrize("case", sorted((ROOT / "tests/conformance/older-api").iterdir()), ids=lambda case: case.name)
def test_migrating_changes_no_output(case, cli, folder):
    folder({"a.yaml": (case / "input.yaml").read_text()})
    before, migration, after = cli("render", "."), cli("migrate", "."), cli("render", ".")
    assert (migration.code, after.out) == (0, before.out)
    assert (
        ("[older-api]" in after.err) == ("is left as it is" in migration.err) == (case.name == "runtime-nproc-number")
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_migrate_keeps_encoding_line_ends_mode_and_links(encoding, cli, folder):
    root = folder({"plain.yaml": OLD, "real/windows.yaml": OLD.replace("\n", "\r\n").encode(encoding)})
    (root / "real/windows.yaml").chmod(0o640)
    (root / "link.yaml").symlink_to("real/windows.yaml")
    assert cli("migrate", "plain.yaml", "link.yaml").code == 0
    assert (root / "real/windows.yaml").read_bytes() == (root / "plain.yaml").read_text().replace("\n", "\r\n").encode(
        encoding
    )
    assert (root / "real/windows.yaml").stat().st_mode & 0o777 == 0o640
    assert (root / "link.yaml").is_symlink()


def test_migrate_edits_json_and_lists(cli, folder):
    listed = {"apiVersion": "v1", "kind": "List", "items": [trainjob(spec={"labels": {"a": "b"}})]}
    root = folder({"a.json": json.dumps(listed, indent=2), "b.yaml": dump(listed)})
    assert cli("migrate", ".").code == 0
    migrated = json.loads((root / "a.json").read_text())
    assert load((root / "b.yaml").read_text()) == [migrated]
    assert migrated["items"][0]["spec"]["runtimePatches"][0]["trainingRuntimeSpec"]["template"]["metadata"] == {
        "labels": {"a": "b"}
    }


@pytest.mark.parametrize(
    "documents",
    [
        [runtime(), trainjob(numProcPerNode="gpu")],
        [trainjob("elsewhere", numProcPerNode="cpu")],
        [runtime({"torch": {"numProcPerNode": 4}}), trainjob(numProcPerNode="auto")],
        [trainjob(spec={"podTemplateOverrides": [{"targetJobs": [{"name": "node"}]}] * 17})],
    ],
)
def test_what_has_no_new_form_is_left_and_named(documents, cli, folder):
    root = folder({"a.yaml": dump(*documents)})
    run = cli("migrate", "a.yaml")
    assert (run.code, (root / "a.yaml").read_text()) == (0, dump(*documents))
    assert "is left as it is" in run.err


def test_one_bad_file_leaves_all_as_they_are(cli, folder):
    root = folder({"a.yaml": OLD, "b.yaml": OLD.replace("targetJobs", "targetJob")})
    assert "did you mean targetJobs?" in cli("migrate", ".").err
    assert (root / "a.yaml").read_text() == OLD


MESSY = """\
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
    name: demo
    creationTimestamp: null
    annotations: {when: 2025-01-01T10:00:00.5Z}
spec:
    suspend: False
    labels: {a: b}
    # which runtime
    runtimeRef: {name: torch-distributed}
    trainer:
        numProcPerNode: auto
        # keep in sync with CI
        command:
        - | # the script
          train
        args: [a,
            b]
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {name: other}
spec:
  mlPolicy:
    torch:
      # one per GPU
      numProcPerNode: auto
  template: {}
"""


def test_migrate_touches_only_the_lines_of_older_fields(cli, folder):
    root = folder({"a.yaml": MESSY})
    assert cli("migrate", "a.yaml").code == 0
    patch = "runtimePatches:\n    - manager: trainrender/migrated-1\n      trainingRuntimeSpec:\n          template:\n              metadata:\n                  labels: {a: b}"
    wanted = MESSY.replace("labels: {a: b}", patch).replace("        numProcPerNode: auto\n", "")
    assert (root / "a.yaml").read_text() == wanted.replace(
        "torch:\n      # one per GPU\n      numProcPerNode: auto", "# one per GPU\n    torch: {}"
    )


def test_migrate_follows_anchors_among_overrides(cli, folder):
    overrides = "  podSpecOverrides:\n  - &base\n    targetJobs: [{name: node}]\n    nodeSelector: {a: b}\n  - <<: *base\n    serviceAccountName: c\n"
    folder({"a.yaml": dump(trainjob("torch-distributed")) + overrides})
    before = cli("render", "a.yaml")
    assert cli("migrate", "a.yaml").code == 0
    assert cli("render", "a.yaml") == (0, before.out, "")


def test_migrate_warns_when_it_cannot_see_the_runtime(cli, folder):
    folder({"a.yaml": dump(trainjob("elsewhere", numProcPerNode="auto"))})
    assert "its runtime was not found" in cli("migrate", "a.yaml").err


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-32-be", "utf-32-le"])
def test_migrate_keeps_the_byte_order(encoding, cli, folder):
    root = folder({"plain.yaml": OLD, "marked.yaml": f"\ufeff{OLD}".encode(encoding)})
    assert cli("migrate", "plain.yaml").code == cli("migrate", "marked.yaml").code == 0
    assert (root / "marked.yaml").read_bytes() == f"\ufeff{(root / 'plain.yaml').read_text()}".encode(encoding)


def as_list(*items):
    return {"apiVersion": "v1", "kind": "List", "items": list(items)}


def as_items(*texts):
    return "".join("- " + text[:-1].replace("\n", "\n  ") + "\n" for text in texts)


FIRST, SECOND = (trainjob("torch-distributed", {"name": name}, {"labels": {"a": "b"}}) for name in ("one", "two"))


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([FIRST, SECOND], indent=2),
        json.dumps([as_list(FIRST, as_list(SECOND))]),
        f"{json.dumps(FIRST)}\n{json.dumps(SECOND)}\n",
        f"# In brackets\n{json.dumps([FIRST, SECOND])}\n",
        as_items(dump(FIRST), dump(SECOND)),
        dump(as_list(as_list(FIRST), as_list(as_list(SECOND)))),
    ],
)
def test_migrate_finds_every_job_that_render_finds(text, cli, folder):
    folder({"a.yaml": text})
    before, run = cli("render", "a.yaml"), cli("migrate", "a.yaml")
    assert (run.code, run.err.count("[migrated]")) == (0, 2)
    assert cli("render", "a.yaml") == (0, before.out, "")


def test_migrate_keeps_the_other_items_of_a_list_as_they_are(cli, folder):
    other = as_items("apiVersion:   v1\nkind: ConfigMap\nmetadata: { name: a }  # mine\n")
    rest = {key: value for key, value in SECOND.items() if key != "spec"}
    on_the_dash = f"spec: {json.dumps(SECOND['spec'])}  # first\n{dump(rest)}"
    jobs = as_items(OLD, f"{json.dumps(FIRST)}  # in braces\n", on_the_dash)
    root = folder({"a.yaml": f"apiVersion: v1\nkind: List\nitems:\n{other}{jobs}{other.replace('e: a', 'e: b')}"})
    before, run = cli("render", "a.yaml"), cli("migrate", "a.yaml")
    text = (root / "a.yaml").read_text()
    assert run.err.startswith("a.yaml:17: info: TrainJob demo: spec.podSpecOverrides")
    assert other in text
    assert text.count("#") == (2 * other + jobs).count("#")
    assert cli("render", "a.yaml") == (0, before.out, "")


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(FIRST) + json.dumps(SECOND),
        "\n".join(json.dumps(each, ensure_ascii=False) for each in (trainjob(args=["\u2028"]), trainjob(), FIRST)),
        dump(FIRST).replace("name: one", "name: one\t# a tab"),
    ],
)
def test_a_layout_that_cannot_be_edited_is_left(text, cli, folder):
    root = folder({"a.yaml": text})
    run = cli("migrate", "a.yaml")
    assert (run.code, (root / "a.yaml").read_text()) == (0, text)
    assert "can't be edited safely" in run.err


def test_migrate_does_work_in_proportion_to_a_list(cli, folder):
    def calls(count):
        folder({"a.yaml": dump(as_list(*[FIRST] * count)) + as_items(f"{json.dumps(SECOND)}\n") * count})
        with cProfile.Profile() as profile:
            assert cli("migrate", "a.yaml").err.count("[migrated]") == 2 * count
        return sum(entry.callcount for entry in profile.getstats())

    calls(1)  # the first run also imports
    assert calls(40) < 4.2 * calls(10)
