"""An incomplete checkout stops a build, wherever the gap is."""

import os
import shutil
from pathlib import Path

import pytest

from tests.e2e.tools import program
from tests.manifests import dump, trainjob
from tests.repositories import commit, config, git, locked_config, runtime_with, tree

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12\n"
FILES = {
    "jobs/team/job.yaml": dump(trainjob(metadata={"namespace": "ml"})),
    "runtimes/gpu/base.yaml": runtime_with("image:1"),
    "templates/patches/a.yaml.j2": "metadata: {labels: {a: b}}",
    "rules/more/a.j2": "",
    "platform/config.yaml": config(strict=False),
}
PARTS = [*FILES, "out/ml/demo.yaml"]


@pytest.fixture(autouse=True)
def project(cli, folder, monkeypatch):
    folders = {"runtimes": ["runtimes"], "templates": ["templates"], "rules": ["rules"]}
    others = {"rules/a.j2": "", "jobs/.gitkeep": "", "runtimes/.gitkeep": "", "templates/_a.j2": "", "README.md": ""}
    files = FILES | others | {"trainrender.yaml": locked_config(extends=["platform/config.yaml"], **folders)}
    monkeypatch.chdir(folder({f"origin/{name}": text for name, text in files.items()}) / "origin")
    assert cli("build").code == 0
    commit()


def clone(*flags):
    commit()
    git("clone", *flags, ".", "../clone")
    os.chdir("../clone")


def link(path):
    Path("kept").mkdir(exist_ok=True)
    Path(path).symlink_to(os.path.relpath(shutil.move(path, "kept"), os.path.dirname(path)))


def make_submodule(path):
    shutil.copytree(path, "../sub")
    git("rm", "-r", path)
    os.chdir("../sub")
    commit()
    os.chdir("../origin")
    git("-c", "protocol.file.allow=always", "submodule", "add", Path("../sub").resolve(), path)


def refusal(cli):
    before, done = tree(), cli("build")
    assert (done.code, tree()) == (1, before)
    return done.err


@pytest.mark.parametrize("path", [os.path.dirname(part) for part in PARTS])
def test_a_submodule_must_be_initialised(path, cli):
    make_submodule(path)
    assert cli("build", "--check").code == 0
    clone()
    assert f"{path}: error: is a submodule that is not initialised" in refusal(cli)


@pytest.mark.parametrize("path", [*PARTS, "jobs/team", "runtimes/gpu", "templates/patches", "rules/more", "out/ml"])
def test_a_link_may_not_be_text(path, cli):
    link(path)
    clone("--config=core.symlinks=false")
    assert f"{path}: error: is a link that git has checked out as text" in refusal(cli)


@pytest.mark.parametrize("path", PARTS)
def test_a_file_may_not_be_an_lfs_pointer(path, cli):
    Path(path).write_text(POINTER)
    assert f"{path}: error: is a Git LFS pointer" in refusal(cli)


@pytest.mark.parametrize("path", PARTS[1:])
def test_a_sparse_checkout_must_have_what_the_jobs_need(path, cli):
    git("sparse-checkout", "set", "--no-cone", "/*", f"!/{path}")
    assert f"{path}: error: is left out of this sparse checkout" in refusal(cli)


def test_a_link_may_not_lead_into_a_gap(cli):
    link("jobs/team")
    commit()
    make_submodule("kept")
    clone()
    assert "kept: error: is a submodule" in refusal(cli)


def test_a_gap_within_a_submodule_counts_even_in_a_hook(cli, monkeypatch):
    make_submodule("templates")
    monkeypatch.setenv("GIT_INDEX_FILE", os.path.abspath(".git/index"))
    assert cli("build").code == 0
    with monkeypatch.context() as patch:
        patch.delenv("GIT_INDEX_FILE")
        git("-C", "templates", "sparse-checkout", "set", "other")
    assert "templates/patches/a.yaml.j2: error: is left out" in refusal(cli)


@pytest.mark.parametrize("how", ["link", "pointer"])
def test_the_files_of_a_kustomization_count(how, cli, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(program("kustomize")), prepend=os.pathsep)
    Path("trainrender.yaml").write_text(config(kustomize="jobs", outputDir="other"))
    Path("jobs/kustomization.yaml").write_text("configMapGenerator: [{name: a, files: [train.py]}]")
    Path("jobs/train.py").write_text(POINTER if how == "pointer" else "pass\n")
    if how == "link":
        link("jobs/train.py")
    clone("--config=core.symlinks=false")
    assert "jobs/train.py: error: is a" in refusal(cli)


def test_gaps_that_nothing_reads_are_no_matter(cli):
    Path("jobs/README.md").symlink_to("../README.md")
    Path("jobs/.hidden").symlink_to("../rules")
    Path("vendor").mkdir()
    Path("vendor/a.yaml").touch()
    commit()
    make_submodule("vendor")
    clone("--config=core.symlinks=false")
    assert cli("build", "--check") == (0, "", "")


def test_a_link_may_be_replaced_by_a_file(cli):
    link("jobs/team/job.yaml")
    commit()
    os.replace("kept/job.yaml", "jobs/team/job.yaml")
    assert cli("build", "--check") == (0, "", "")


def test_git_runs_once_in_a_build_never_in_a_render_and_need_not_exist(cli, folder, monkeypatch):
    programs = folder({"bin/git": '#!/bin/sh\necho >> "$0.log"\n'}) / "bin"
    monkeypatch.setenv("PATH", str(programs))
    assert cli("build") == (0, "", "")
    (programs / "git").chmod(0o755)
    assert cli("render", "--config=trainrender.yaml").code == cli("build").code == 0
    assert (programs / "git.log").read_text() == "\n"
