import shutil

import pytest

from tests.e2e.hosts import copy_example, kpt, objects_in
from tests.manifests import ROOT, job_spec, load, only

MARK = '    config.kubernetes.io/local-config: "true"\n'
RENDER = ("render", "--allow-exec")
OUTPUTS = {"ml/configmap_allreduce-mpi-hostfile.yaml", "ml/jobset_allreduce.yaml"}


@pytest.fixture
def package(tmp_path):
    return copy_example("kpt", tmp_path)


def tree(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("command", [RENDER, ("eval", "--exec", "trainrender", "--", "sshKeys=external")])
def test_sources_gain_only_the_mark_and_a_second_run_changes_nothing(command, package):
    (package / "flow.yaml").write_text(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: &d\n  a: 'yes' # why\n  b: |\n    text\n\n    more\n"
    )
    before = tree(package)
    kpt(*command, cwd=package)
    after = tree(package)
    assert after.keys() - before.keys() == OUTPUTS
    assert after["job.yaml"] == before["job.yaml"].replace("spec:\n", f"  annotations:\n{MARK}spec:\n")
    assert all(after[name] == before[name] for name in ("Kptfile", "trainrender.yaml", "flow.yaml"))
    kpt(*command, cwd=package)
    assert tree(package) == after


def test_a_random_key_is_warned_of_once_and_then_kept(package):
    edit(package / "trainrender.yaml", "sshKeys: external", "sshKeys: auto")
    assert "key-in-package" in kpt(*RENDER, cwd=package).stderr
    first = tree(package)
    assert "ml/secret_allreduce-mpi-ssh-auth.yaml" in first
    assert "warning" not in kpt(*RENDER, cwd=package).stderr
    assert tree(package) == first
    (package / "job.yaml").unlink()
    kpt(*RENDER, cwd=package)
    assert tree(package).keys() == {"Kptfile", "trainrender.yaml"}


def test_an_edit_updates_the_outputs_where_they_are(package):
    kpt(*RENDER, cwd=package)
    (package / "ml/jobset_allreduce.yaml").rename(package / "moved.yaml")
    edit(package / "job.yaml", "numNodes: 3", "numNodes: 5")
    kpt(*RENDER, cwd=package)
    assert job_spec(objects_in(package))["parallelism"] == 4
    assert "parallelism: 4" in (package / "moved.yaml").read_text()
    assert only(objects_in(package), "ConfigMap")["data"]["hostfile"].count("\n") == 5


def test_an_object_that_we_did_not_make_is_never_overwritten(package):
    (package / "mine.yaml").write_text(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: allreduce-mpi-hostfile\n  namespace: ml\n"
    )
    before = tree(package)
    assert "did not make" in kpt(*RENDER, cwd=package, code=1).stderr
    assert tree(package) == before


def test_a_subpackage_is_left_to_its_own_pipeline(package, tmp_path):
    shutil.copytree(package, tmp_path / "sub")
    (tmp_path / "sub").rename(package / "sub")
    for name in ("job.yaml", "Kptfile", "trainrender.yaml"):
        edit(package / "sub" / name, "name: ", "name: sub-")
    edit(package / "sub/job.yaml", "sub-mpi", "mpi")
    edit(package / "trainrender.yaml", "sshKeys: external", "sshKeys: random")
    kpt(*RENDER, cwd=package)
    first = tree(package)
    assert "sub/ml/jobset_sub-allreduce.yaml" in first
    assert [name for name in first if "secret" in name] == ["ml/secret_allreduce-mpi-ssh-auth.yaml"]
    for command in (RENDER, ("eval", "--exec", "trainrender", "--", "sshKeys=random")):
        kpt(*command, cwd=package)
        assert tree(package) == first


def test_a_package_of_format_1_keeps_its_files_and_names(tmp_path):
    def names(files):
        return {path: [(each["kind"], each["metadata"]["name"]) for each in load(text)] for path, text in files.items()}

    package = shutil.copytree(ROOT / "tests/formats/1/package", tmp_path / "package")
    before = tree(package)
    kpt(*RENDER, cwd=package)
    after = tree(package)
    assert names(after) == names(before)
    corrected = ["ml/configmap_allreduce-mpi-hostfile.yaml", "ml/jobset_allreduce.yaml"]  # see upgrading.md
    assert [path for path in after if after[path] != before[path]] == corrected
    kpt(*RENDER, cwd=package)
    assert tree(package) == after


def test_the_lock_holds_a_package_and_lets_labels_through(package):
    edit(package / "trainrender.yaml", "sshKeys: external", "sshKeys: external\n  lock: true")
    kpt(*RENDER, cwd=package)
    edit(package / "trainrender.yaml", "lock: true", "lock: true\n  bundledRuntimes: false")
    before = tree(package)
    assert "holds back 1 job" in kpt(*RENDER, cwd=package).stderr
    assert tree(package) == before
    edit(package / "job.yaml", "  namespace: ml\n", "  namespace: ml\n  labels: {team: a}\n")
    kpt(*RENDER, cwd=package)
    assert all("team: a" in (package / name).read_text() for name in OUTPUTS)
    edit(package / "ml/jobset_allreduce.yaml", "parallelism: 2", "parallelism: 3")
    assert "has been edited" in kpt(*RENDER, cwd=package, code=1).stderr
