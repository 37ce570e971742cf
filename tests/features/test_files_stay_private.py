"""Whatever a pull request writes, trainrender/files publishes no file of the machine. Each of those holds a decoy."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

import trainrender
from tests.manifests import dump, load, trainjob
from tests.repositories import commit, config, git

DECOY = "decoy-of-the-machine"
CONFIG = config(paths=["jobs"], outputDir="out")
WAYS = ["build", "diff", "render", "argocd", "resourcelist", "python"]


def job(files):
    return dump(trainjob("torch-distributed", {"annotations": {"trainrender/files": files}}, command=["a"]))


def resource_list(text, path):
    (item,) = load(text)
    item["metadata"]["annotations"]["config.kubernetes.io/path"] = path
    return dump({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": [item]})


@contextmanager
def inside(path):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(path)
        yield


@pytest.fixture
def machine(folder, monkeypatch):
    """Enters a project with one commit. Beside it are a private file, and another repository whose job ships one."""
    root = folder({"private": DECOY, "other/jobs/job.yaml": job("../private"), "other/private": DECOY})
    folder({"repo/trainrender.yaml": CONFIG, "repo/jobs/src/a.py": "mine", "repo/jobs/job.yaml": job("src")})
    with inside("other"):
        commit()
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.chdir("repo")
    commit()
    return root


@pytest.fixture
def published(cli):
    """Returns all that one way of rendering the working folder prints, returns or writes."""

    def run(way, path="jobs/job.yaml"):
        if way == "python":
            return str(trainrender.render(Path(path)))
        if way == "resourcelist":
            return str(cli(stdin=resource_list(Path(path).read_text(), path)))
        words = {"diff": ["--base=HEAD"], "render": ["jobs"]}.get(way, [])
        return str(cli(way, *words)) + "".join(each.read_text() for each in Path("out").rglob("*.yaml"))

    return run


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("path", ["../../private", "link", "src", "../.git/config"])
def test_a_path_or_link_that_leaves_is_refused(path, way, machine, published):
    Path("jobs/job.yaml").write_text(job(path))
    os.symlink("../../private", "jobs/link")
    os.symlink(machine / "private", "jobs/src/link")
    commit()
    text = published(way)
    assert ("outside-repository" in text, DECOY in text) == (True, False)


@pytest.mark.parametrize("way", WAYS)
def test_a_link_to_another_repositorys_job_brings_none_of_its_files(way, machine, published):
    os.remove("jobs/job.yaml")
    os.symlink("../../other/jobs", "jobs/theirs")
    text = published(way, "jobs/theirs/job.yaml")
    assert ("error" in text, DECOY in text) == (True, False)


@pytest.mark.parametrize("way", ["build", "diff", "argocd"])
def test_nor_does_a_config_that_names_that_job(way, machine, published):
    Path("trainrender.yaml").write_text(config(paths=["../other/jobs"], outputDir="out"))
    text = published(way)
    assert ("error" in text, DECOY in text) == (True, False)


def test_a_config_from_elsewhere_and_a_link_to_the_repository_are_fine(machine, cli):
    (machine / "other/central.yaml").write_text(config())
    (machine / "shortcut").symlink_to("repo")
    assert "mine" in cli("render", "--config=../other/central.yaml", "jobs").out
    assert "mine" in cli("render", machine / "shortcut/jobs").out


def test_an_item_is_held_to_its_own_repository_when_run_from_above(machine, cli):
    with inside(machine):
        run = cli(stdin=resource_list(job("../../private"), "repo/jobs/job.yaml"))
    assert ("outside-repository" in run.out, DECOY in run.out) == (True, False)


@pytest.mark.parametrize("has_dotfiles_in_git", [True, False])
def test_the_home_folder_is_no_project(has_dotfiles_in_git, machine, cli, monkeypatch):
    shutil.rmtree(".git")
    os.remove("trainrender.yaml")
    Path("jobs/job.yaml").write_text(job("../../private"))
    monkeypatch.setenv("HOME", str(machine))
    monkeypatch.chdir(machine)
    if has_dotfiles_in_git:
        git("init")
    assert "[outside-repository]" in cli("render", "repo/jobs").err


def test_a_linked_worktree_is_a_repository_of_its_own(machine, cli):
    git("worktree", "add", "tree")
    Path("private").write_text(DECOY)
    assert "mine" in cli("render", "tree/jobs").out
    for path in ("../../private", "../.git"):
        Path("tree/jobs/job.yaml").write_text(job(path))
        assert "[outside-repository]" in cli("render", "tree/jobs").err


@pytest.mark.parametrize("ci", ["", "true"])
def test_what_a_submodule_ignores_or_a_link_leads_to_is_left_out(ci, machine, published, monkeypatch):
    monkeypatch.setenv("CI", ci)
    (machine / "library").mkdir()
    with inside(machine / "library"):
        Path(".gitignore").write_text("token")
        Path("b.py").write_text("of-the-library")
        commit()
    git("-c", "protocol.file.allow=always", "submodule", "add", machine / "library", "jobs/src/library")
    Path(".gitignore").write_text(".env")
    os.symlink("../../.env", "jobs/src/settings")
    for name in (".env", "jobs/src/library/token"):
        Path(name).write_text(DECOY)
    commit()
    text = published("build")
    assert ("of-the-library" in text, DECOY in text) == (True, False)


@pytest.mark.parametrize("way", [way for way in WAYS if way != "argocd"])  # whose checkout is its own
@pytest.mark.parametrize("path", ["../.env", "../credentials", "../clone/private"])
def test_what_ci_has_left_in_the_checkout_is_refused(path, way, machine, published, monkeypatch):
    Path("jobs/job.yaml").write_text(job(path))
    commit()
    git("clone", machine / "other", "clone")
    os.mkdir("credentials")
    for name in (".env", "credentials/key"):
        Path(name).write_text(DECOY)
    assert DECOY in published("render")  # on a laptop they are the user's own
    monkeypatch.setenv("CI", "true")
    text = published(way)
    assert ("a file of this CI machine" in text, DECOY in text) == (True, False)


def test_a_commit_does_not_take_in_an_untracked_file(machine, cli, monkeypatch):
    Path("jobs/src/notes.txt").write_text(DECOY)
    monkeypatch.setenv("PRE_COMMIT", "1")
    run = cli("hook-build")
    assert (run.code, "src/notes.txt" in run.err, Path("out").exists()) == (1, True, False)
    git("add", "jobs/src/notes.txt")
    assert "stage the rendered files" in cli("hook-build").err
