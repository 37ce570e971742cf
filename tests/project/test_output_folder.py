import os
from pathlib import Path

import pytest

from tests.manifests import dump, load, trainjob

RENDER = ("render", "jobs", "--output-dir", "out")
HASHED = {"name": "a", "namespace": "ml", "annotations": {"trainrender/name-hash": "true"}}
OTHER = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "../system:a"}}


def tree():
    return {str(path.relative_to("out")): path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


@pytest.fixture
def rendered(cli, folder):
    folder(
        {
            "jobs/a.yaml": dump(trainjob("mpi-distributed", HASHED)),
            "jobs/b.yaml": dump(trainjob("torch-distributed"), OTHER),
        }
    )
    return cli(*RENDER)


def test_the_layout(rendered, cli):
    assert (rendered.code, rendered.out) == (0, "")
    assert set(tree()) == {".trainrender", "ml/a.yaml", "demo.yaml", "clusterrole_..%2Fsystem%3Aa.yaml"}
    assert load(tree()[".trainrender"]) == [{"inputs": ["../jobs"]}]
    assert load(tree()["ml/a.yaml"]) == load(cli("render", "jobs/a.yaml", "--ssh-keys=external").out)


def test_no_key_is_written_unless_asked_for(seeded, rendered, cli):
    assert "trainrender ssh-secret jobs" in rendered.err
    assert b"kind: Secret" not in tree()["ml/a.yaml"]
    assert cli(*RENDER, "--ssh-keys=derived").code == 0
    assert b"kind: Secret" in tree()["ml/a.yaml"]
    assert os.stat("out/ml/a.yaml").st_mode & 0o777 == 0o600


def test_check_only_compares(rendered, cli, folder):
    folder({"out/demo.yaml": tree()["demo.yaml"].replace(b"\n", b"\r\n")})
    assert cli(*RENDER, "--check").code == 0
    before = tree()
    os.remove("jobs/a.yaml")
    assert cli(*RENDER, "--check") == (1, "", "would remove out/ml/a.yaml\n")
    assert tree() == before


def test_only_our_stale_files_are_removed(rendered, cli, folder):
    folder({"out/notes.yaml": "a: b\n", "out/nested/.trainrender": "", "out/nested/x.yaml": tree()["demo.yaml"]})
    os.remove("jobs/a.yaml")
    assert cli(*RENDER) == (0, "", "removed out/ml/a.yaml\n")
    assert {"notes.yaml", "nested/x.yaml"} < set(tree())
    assert not os.path.exists("out/ml")


def test_a_run_on_other_paths_removes_nothing_without_prune(rendered, cli):
    before = tree()
    assert "--prune" in cli("render", "jobs/b.yaml", "--output-dir", "out").err
    assert tree() == before
    assert cli("render", "jobs/b.yaml", "--output-dir", "out", "--prune").code == 0
    assert "ml/a.yaml" not in tree()
    assert load(tree()[".trainrender"]) == [{"inputs": ["../jobs/b.yaml"]}]


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"jobs/c.yaml": dump(trainjob("nowhere", {"name": "c"}))}, "runtime-not-found"),
        ({"out/demo.yaml": "mine: true\n"}, "output-collision"),
        ({"jobs/c.yaml": dump(trainjob("jax-distributed", HASHED))}, "output-collision"),
        ({"jobs/c.yaml": dump(trainjob("jax-distributed", {"namespace": "file"})), "out/file": ""}, "unwritable"),
    ],
)
def test_a_failure_touches_nothing(files, code, rendered, cli, folder):
    folder({"jobs/a.yaml": dump(trainjob("mpi-distributed", HASHED, numNodes=5)), **files})
    before = tree()
    run = cli(*RENDER)
    assert (run.code, tree()) == (1, before)
    assert f"[{code}]" in run.err


def test_nothing_is_written_through_a_link(cli, folder):
    root = folder({"jobs/a.yaml": dump(trainjob("torch-distributed", HASHED)), "out/keep": "", "elsewhere/keep": ""})
    (root / "out/ml").symlink_to("../elsewhere")
    assert cli(*RENDER).code == 1
    assert os.listdir("elsewhere") == ["keep"]


def test_the_output_folder_is_never_input(rendered, cli):
    everything = ("render", ".", "--output-dir", "out", "--prune")
    os.remove("out/.trainrender")
    os.remove("jobs/b.yaml")
    assert cli(*everything).code == 0
    assert set(tree()) == {".trainrender", "ml/a.yaml"}
    assert (
        cli("render", "jobs", "--output-dir", "jobs").code == cli("render", "out/ml", "--output-dir", "out").code == 1
    )


def test_an_empty_pipe_does_not_empty_the_folder(cli, folder):
    folder({})
    assert cli("--output-dir", "out", stdin=dump(trainjob("torch-distributed"))).code == 0
    assert cli("--output-dir", "out").code == 1
    assert "demo.yaml" in tree()


def test_check_needs_a_folder(cli):
    assert cli("render", "--check").code == 2
