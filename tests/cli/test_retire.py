"""`retire`, with a scripted kubectl, and what becomes of a retired job. tests/e2e has the real API server."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.cluster_stub import applied, install
from tests.manifests import dump, legacy, load, runtime, trainjob
from tests.repositories import commit, edit, locked_config, tree

JOB = """\
# What we tried first.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: demo # short
  annotations:
    trainrender/name-hash: "true"
    trainrender/files: train.py
spec:
  runtimeRef: {name: base}
  trainer: {numNodes: 2, numProcPerNode: auto}
"""
SWEEP = trainjob(metadata={"name": "grid", "annotations": {"trainrender/sweep": "LR: [1, 2]"}})
RECORD = r"succeeded in ml, source [0-9a-f]{16}(?:, files [0-9a-f]{10})?"


@pytest.fixture
def project(folder, cli, tmp_path, monkeypatch):
    """Builds the files, and gives a cluster in which the outputs have ended like this, in the order of their names."""

    def build(files, *ends, **settings):
        config = locked_config(**{"namespace": "ml", "allowKinds": []} | settings)
        folder({"trainrender.yaml": config, "runtime.yaml": dump(runtime()), "jobs/train.py": "print(1)\n"} | files)
        assert (run := cli("build")).code == 0, run.err
        outputs = sorted(Path("out/ml").iterdir())
        outputs = [path for path in outputs if "kind: JobSet" in path.read_text()]
        ended = zip(outputs, ends or ["Completed"] * len(outputs), strict=True)
        install(tmp_path / "bin", monkeypatch, {"items": [each for pair in ended for each in applied(*pair)]})

    return build


@pytest.fixture
def retired(project, cli):
    project({"jobs/demo.yaml": JOB})
    assert cli("retire")[:2] == (0, "retired ml/demo, which succeeded, in jobs/demo.yaml\n")


def named(name):
    return dump(trainjob(metadata={"name": name}))


def test_a_retired_job_needs_no_runtime_or_file_and_has_no_outputs(project, cli):
    project({"jobs/demo.yaml": JOB, "jobs/other.yaml": dump(legacy("JAXJob", Worker=1)).replace("demo", "other")})
    before = tree()
    assert cli("retire", "demo").code == 0
    assert tree() == before
    Path("jobs/train.py").unlink()
    Path("runtime.yaml").write_text("")
    assert cli("build", "--strict") == (0, "", "removed out/ml/demo.yaml\n")
    assert tree()["ml/other.yaml"] == before["ml/other.yaml"]
    assert cli("render", "jobs/demo.yaml") == (0, "", "")


def test_removing_the_annotation_runs_the_same_job_again(retired, cli):
    before = tree()
    assert cli("build").code == 0
    Path("jobs/demo.yaml").write_text(re.sub(".*retired.*\n", "", Path("jobs/demo.yaml").read_text()))
    assert (cli("build").code, tree()) == (0, before)


def test_the_record_never_changes(retired):
    assert (
        '\n    trainrender/retired: "succeeded in ml, source 162d5af63da1c441, files 57b38e9b6a"\n'
        in Path("jobs/demo.yaml").read_text()
    )


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("jobs/demo.yaml", "name: demo", "name: copy"),
        ("jobs/demo.yaml", "name: demo", "namespace: other\n  name: demo"),
        ("trainrender.yaml", "namespace: ml", "namespace: other"),
        ("jobs/demo.yaml", "numNodes: 2", "numNodes: 3"),
        ("jobs/demo.yaml", "numNodes: 2", "numNodes: [2]"),
        ("jobs/demo.yaml", "train.py", "other.py"),
        ("jobs/demo.yaml", "train.py", "train.py\n    trainrender/run: again"),
        ("jobs/demo.yaml", "train.py", "train.py\n    trainrender/skip: 'true'"),
        ("jobs/demo.yaml", "succeeded in", "done in"),
    ],
)
def test_a_copy_or_an_edit_is_an_error(file, old, new, retired, cli):
    edit(file, old, new)
    run = cli("build")
    assert (run.code, "remove this annotation to run the job" in run.err, "[retired]" in run.err) == (1, True, True)


def test_an_exact_copy_is_an_error(retired, cli):
    shutil.copy("jobs/demo.yaml", "jobs/next.yaml")
    assert "one of the two is a copy" in cli("build").err


def test_formatting_labels_and_migrate_are_no_edits(retired, cli):
    edit("jobs/demo.yaml", "name: demo", "labels: {team: a}\n  namespace: ml\n  name: 'demo'")
    edit("jobs/demo.yaml", "train.py", "|\n      train.py # ours\n    note: good")
    assert cli("migrate", "jobs", "--runtimes", "runtime.yaml").code == 0
    Path("jobs/demo.yaml").write_text(json.dumps(load(Path("jobs/demo.yaml").read_text())[0], sort_keys=True))
    assert cli("build", "--strict") == (0, "", "removed out/ml/demo.yaml\n")


def test_with_no_name_it_takes_what_has_succeeded_and_check_only_lists_that(project, cli):
    project({f"jobs/{name}.yaml": named(name) for name in "abc"}, "Completed", "Failed", None)
    before = tree("jobs")
    assert cli("retire", "--check") == (0, "would retire ml/a, which succeeded, in jobs/a.yaml\n", "")
    assert tree("jobs") == before
    assert cli("retire").out == "retired ml/a, which succeeded, in jobs/a.yaml\n"
    assert cli("retire", "b").out == "retired ml/b, which failed, in jobs/b.yaml\n"
    assert [name for name, text in sorted(tree("jobs").items()) if text != before[name]] == ["a.yaml", "b.yaml"]


@pytest.mark.parametrize("is_built", [False, True])
def test_retiring_twice_changes_nothing(is_built, retired, cli):
    assert not is_built or cli("build").code == 0
    before = tree("jobs")
    assert cli("retire") == (0, "", "no job is ready to be retired\n")
    run = cli("retire", "demo")
    assert (run.code, "is retired already" in run.err, tree("jobs")) == (0, True, before)


def test_an_unfinished_job_is_refused_and_then_none_is_written(project, cli):
    project({"jobs/a.yaml": named("a"), "jobs/b.yaml": named("b")}, "Completed", None)
    before = tree("jobs")
    run = cli("retire", "a", "b")
    assert (run.code, "ml/b can't be retired, as it is" in run.err, tree("jobs")) == (1, True, before)


@pytest.mark.parametrize("lock", [True, False])
@pytest.mark.parametrize(("file", "old", "new"), [("demo.yaml", "numNodes: 2", "numNodes: 3"), ("train.py", "1", "2")])
def test_an_edit_that_was_not_built_is_refused(file, old, new, lock, project, cli):
    project({"jobs/demo.yaml": JOB}, lock=lock)
    edit(f"jobs/{file}", old, new)
    before, runs = tree("jobs"), [cli("retire", "demo"), cli("retire")]
    assert [(run.code, "no longer gives what ran" in run.err) for run in runs] == [(1, True), (0, True)]
    assert tree("jobs") == before


def test_an_outdated_job_is_refused(project, cli):
    project({"jobs/a.yaml": named("a")})
    Path("jobs/a.yaml").write_text(dump(trainjob(metadata={"name": "a"}, numNodes=5)))
    assert cli("build").code == 0
    assert "it is outdated" in cli("retire", "a").err


def test_a_sweep_is_retired_as_a_whole(project, cli):
    project({"jobs/grid.yaml": dump(SWEEP)}, "Completed", "Failed")
    assert cli("retire").out == ""
    assert "name the sweep grid" in cli("retire", min(Path("out/ml").iterdir()).stem).err
    edit("jobs/grid.yaml", "[1, 2]", "[1, 2, 3]")
    assert "no longer gives what ran" in cli("retire", "grid").err
    project({"jobs/grid.yaml": dump(SWEEP)})
    assert cli("retire").out == "retired ml/grid, which succeeded, in jobs/grid.yaml\n"
    assert (cli("build").code, Path("out/ml").exists()) == (0, False)
    edit("jobs/grid.yaml", "[1, 2]", "[1, 2, 3]")
    assert "[retired]" in cli("build").err


HEAD = "apiVersion: trainer.kubeflow.org/v1alpha1\nkind: TrainJob\n"
SPEC = "spec: {runtimeRef: {name: base}}\n"
FLOW = "{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, spec: {runtimeRef: {name: base}}, metadata: "
LINE, PAIR = 'trainrender/retired: "R"', '"trainrender/retired": "R"'
# What `retire` adds stands between < and >.
LAYOUTS = {
    "none yet": f"{HEAD}metadata:\n    name: a # b\n<    annotations:\n        {LINE}\n>\n# c\n{SPEC}",
    "an empty key": f"{HEAD}metadata:\n  annotations:\n<    {LINE}\n>  name: a\n{SPEC}",
    "no last line end": f"{HEAD}{SPEC}metadata:\n  name: a<\n  annotations:\n    {LINE}\n>",
    "documents": "".join(
        f"--- # x\n{HEAD}metadata:\n  name: {n}\n<  annotations:\n    {LINE}\n>{SPEC}...\n" for n in "ab"
    ),
    "flow": f"{HEAD}metadata: {{name: a, annotations: {{<{PAIR}, >x: 'y'}}}} # b\n{SPEC}",
    "a List": "kind: List\nitems:\n" + "".join(f'- {FLOW}{{<"annotations": {{{PAIR}}}, >name: {n}}}}}\n' for n in "ab"),
    "an anchor": f"{HEAD}metadata:\n  name: &n a\n  labels: {{app: *n}}\n<  annotations:\n    {LINE}\n>{SPEC}",
    "JSON": json.dumps(trainjob(), indent="\t").replace(
        '\t\t"name": "demo"', f'<\t\t"annotations": {{{PAIR}}},\n>\t\t"name": "a"'
    ),
}


@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_the_rest_of_the_file_is_kept(layout, line_end, encoding, project, cli):
    layout = layout.replace("\n", line_end)
    project({"jobs/a.yaml": re.sub("<[^>]*>", "", layout).encode(encoding)})
    assert cli("retire").code == 0
    text = Path("jobs/a.yaml").read_bytes().decode(encoding)
    assert re.sub(RECORD, "R", text) == re.sub("[<>]", "", layout)
    assert (cli("build").code, Path("out/ml").exists()) == (0, False)


def test_annotations_that_an_alias_shares_are_not_changed_for_the_others(project, cli):
    items = f"- {FLOW}{{name: a, annotations: &shared {{x: z}}}}}}\n- {FLOW}{{name: b, annotations: *shared}}}}\n"
    project({"jobs/list.yaml": f"kind: List\nitems:\n{items}"}, "Completed", None)
    assert cli("retire").code == 0
    assert (cli("build").code, [path.name for path in Path("out/ml").iterdir()]) == (0, ["b.yaml"])


def test_one_file_that_cant_be_written_leaves_all_as_they_are(project, cli):
    project({"jobs/a.yaml": named("a"), "jobs/b.yaml": named("b")})
    Path("jobs/b.yaml").chmod(0o444)
    before, run = tree("jobs"), cli("retire")
    assert (run.code, run.out, "read-only" in run.err, tree("jobs")) == (1, "", True, before)


def test_a_cluster_that_cant_be_read_changes_nothing(project, cli, tmp_path, monkeypatch):
    project({"jobs/a.yaml": named("a")})
    install(tmp_path / "bin", monkeypatch, {"error": "error: You must be logged in to the server (Unauthorized)"})
    before, run = tree("jobs"), cli("retire")
    assert (run.code, "log in again" in run.err, tree("jobs")) == (1, True, before)


def test_the_gate_passes_and_says_that_the_job_is_retired(project, cli):
    project({"jobs/demo.yaml": JOB, "jobs/grid.yaml": dump(SWEEP), "jobs/z.yaml": named("z")})
    commit()
    Path("jobs/z.yaml").unlink()
    assert (cli("retire").code, cli("build").code, cli("build", "--check").code) == (0, 0, 0)
    gate = ["diff", "--base=HEAD", "--fail-on=refused,restarted", "--allow-reruns"]
    run = cli(*gate, "--format=json")
    verdicts = [(job["verdict"], job.get("retired")) for job in json.loads(run.out)["jobs"]]
    assert (run.code, verdicts) == (0, [("removed", True)] * 3 + [("removed", None)])
    assert "removed, as it is retired" in cli(*gate).out
    assert "is retired" in cli(*gate, "--format=markdown").out


def test_a_kpt_package_keeps_the_source_and_loses_the_outputs(retired, cli):
    (job,) = load(Path("jobs/demo.yaml").read_text())
    items = [job, *load(Path("out/ml/demo.yaml").read_text())]
    package = dump({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items})
    for _ in range(2):
        package = cli("--lock", stdin=package).out
        (item,) = load(package)[0]["items"]
        assert (item["kind"], item["metadata"]["annotations"]["config.kubernetes.io/local-config"]) == (
            "TrainJob",
            "true",
        )


def test_an_edit_of_its_files_is_an_error_unless_another_job_runs_it(retired, cli, folder):
    folder({"jobs/train.py": "print(2)\n"})
    assert "no job runs the edit; remove this annotation" in cli("build").err
    folder({"jobs/next.yaml": JOB.replace("name: demo", "name: next")})
    assert cli("build").code == 0
    Path("jobs/next.yaml").unlink()
    Path("jobs/demo.yaml").write_text(re.sub(", files [0-9a-f]+", "", Path("jobs/demo.yaml").read_text()))
    assert cli("build").code == 0
