"""diff --base compares a project at a git revision with the working tree."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manifests import ROOT, dump, render, runtime, trainjob
from tests.objects import CLAIM
from tests.repositories import HASHED, commit, config, edit, git, locked_config, runtime_with, tree


@pytest.fixture
def verdicts(cli):
    def run(*argv):
        done = cli("diff", "--format=json", *argv)
        assert done.out, done.err
        jobs = json.loads(done.out)["jobs"]
        assert done.code == int(bool(jobs))
        return {job["name"]: job["verdict"] for job in jobs}

    return run


@pytest.fixture
def project(folder):
    jobs = dump(trainjob(metadata={"name": "fixed"}), trainjob(metadata={"name": "hashed", **HASHED}))
    folder(
        {
            "platform/c.yaml": config(runtimes=["runtime.yaml"], templates="t"),
            "platform/runtime.yaml": runtime_with("image:1"),
            "platform/t/.keep": "",
            "team/trainrender.yaml": config(extends=["../platform/c.yaml"], paths=["jobs"], outputDir="out"),
            "team/jobs/all.yaml": jobs,
        }
    )
    commit()


BOTH = {"fixed": "refused", "hashed": "restarted"}


def test_each_side_has_its_own_platform_and_nothing_is_touched(project, verdicts, folder, monkeypatch):
    assert verdicts("--base=HEAD", "team") == {}
    folder({"platform/t/patches/a.yaml.j2": "metadata: {labels: {a: b}}"})
    assert verdicts("--base=HEAD", "team") == {"fixed": "in-place", "hashed": "in-place"}
    git("add", "platform")
    edit("platform/runtime.yaml", "image:1", "image:2")
    before = tree(".")
    monkeypatch.chdir("team")
    assert verdicts("--base=main") == BOTH
    assert tree("..") == before


def test_two_project_folders_are_compared_in_the_same_way(project, verdicts, cli):
    for name in ("platform", "team"):
        shutil.copytree(name, f"old/{name}")
    edit("platform/runtime.yaml", "image:1", "image:2")
    assert verdicts("old/team", "team") == BOTH
    shared = cli("diff", "old/team", "team", "--config=team/trainrender.yaml")
    assert shared.code == 0
    assert "[shared-config]" in shared.err


def test_the_lock_of_each_side_holds(project, verdicts, cli):
    edit("team/trainrender.yaml", "spec:\n", "spec:\n  lock: true\n")
    cli("build", "team")
    commit()
    edit("platform/runtime.yaml", "image:1", "image:2")
    assert verdicts("--base=HEAD", "team") == {}
    assert verdicts("--base=HEAD", "team", "--update=fixed") == {"fixed": "refused"}
    cli("build", "team", "--update=*")
    assert verdicts("--base=HEAD", "team") == BOTH


def test_adopting_a_folder_changes_no_job(cli, folder, verdicts):
    shutil.copytree(ROOT / "tests/formats/1/folder", folder({"trainrender.yaml": config()}), dirs_exist_ok=True)
    commit()
    folder({"trainrender.yaml": locked_config(runtimes=[], outputDir="rendered")})
    assert cli("build", "--adopt").code == 0
    assert verdicts("--base=HEAD") == {}


def test_a_project_that_one_side_lacks_is_all_new_or_all_removed(project, verdicts, cli):
    os.rename("team", "moved")
    assert verdicts("--base=HEAD", "moved") == {"fixed": "new", "hashed": "new"}
    assert verdicts("--base=HEAD", "team") == {"fixed": "removed", "hashed": "removed"}
    assert "neither in the working tree nor in HEAD" in cli("diff", "--base=HEAD", "other").err


def test_links_submodules_and_export_rules_hide_nothing(project, verdicts, folder, monkeypatch):
    shutil.move("platform", "elsewhere")
    with monkeypatch.context() as patch:
        patch.chdir("elsewhere")
        commit()
    git("-c", "protocol.file.allow=always", "submodule", "add", Path("elsewhere").resolve(), "vendor")
    shutil.rmtree("elsewhere")
    os.symlink("vendor", "platform")
    folder({".gitattributes": "team/jobs export-ignore\n*.yaml eol=crlf\n"})
    commit()
    edit("platform/runtime.yaml", "image:1", "image:2")
    assert verdicts("--base=HEAD", "team") == BOTH


def test_an_error_at_the_base_names_the_revision(project, cli):
    edit("team/jobs/all.yaml", "trainer: {}", "trainor: {}")
    commit()
    git("checkout", "HEAD~", "--", ".")
    assert cli("diff", "--base=main", "team").err.startswith("main:team/jobs/all.yaml:")


@pytest.mark.parametrize(
    ("revision", "words"),
    [("origin/dev", "git fetch origin dev:refs/remotes/origin/dev"), ("HEAD~5", "--unshallow"), ("--all", "no commit")],
)
def test_an_unknown_revision_says_what_to_fetch(revision, words, project, cli):
    run = cli("diff", f"--base={revision}", "team")
    assert run[:2] == (1, "")
    assert words in run.err


def test_the_base_is_found_from_a_hook_of_a_linked_worktree(project, verdicts, monkeypatch):
    git("worktree", "add", "linked")
    monkeypatch.chdir("linked")
    monkeypatch.setenv("GIT_DIR", git("rev-parse", "--absolute-git-dir").strip())  # as git does for a hook
    edit("platform/runtime.yaml", "image:1", "image:2")
    assert verdicts("--base=HEAD", "team") == BOTH


@pytest.mark.parametrize(("old", "new", "expected"), [("image:1", "image:9", {"fixed": "refused"}), ("spec:", "[", {})])
def test_the_change_that_restores_an_edited_output_is_compared(old, new, expected, project, verdicts, cli):
    edit("team/trainrender.yaml", "spec:\n", "spec:\n  lock: true\n")
    cli("build", "team")
    edit("team/out/fixed.yaml", old, new)
    commit()
    cli("build", "team", "--update=fixed")
    assert verdicts("--base=HEAD", "team") == expected


def test_a_folder_that_was_empty_has_no_jobs_unless_git_ignores_it(cli, folder, verdicts):
    folder({"trainrender.yaml": locked_config(), "runtime.yaml": runtime_with("image:1")})
    commit()
    folder({"jobs/a.yaml": dump(trainjob())})
    assert verdicts("--base=HEAD") == {"demo": "new"}
    folder({".gitignore": "jobs/\n"})
    assert "HEAD:jobs: error" in cli("diff", "--base=HEAD").err


@pytest.mark.parametrize("lock", [None, False])
def test_the_change_that_turns_the_lock_on_is_held_against_the_outputs(lock, cli, folder, verdicts):
    folder({"trainrender.yaml": locked_config(lock=lock), "jobs/a.yaml": dump(trainjob())})
    folder({"runtime.yaml": runtime_with("image:1")})
    cli("build")
    folder({"runtime.yaml": runtime_with("image:2")})
    commit()
    folder({"trainrender.yaml": locked_config()})
    cli("build", "--adopt")
    assert verdicts("--base=HEAD") == {}


@pytest.mark.parametrize(("metadata", "verdict"), [({}, "refused"), (HASHED, "restarted")])
def test_a_job_whose_source_git_ignores_is_held_against_its_output(metadata, verdict, cli, folder, verdicts):
    folder({"trainrender.yaml": locked_config(), "runtime.yaml": runtime_with("image:1"), ".gitignore": "jobs/*.yaml"})
    folder({"jobs/.gitkeep": "", "jobs/a.yaml": dump(trainjob(metadata=metadata))})
    cli("build")
    commit()
    assert verdicts("--base=HEAD") == {}
    folder({"jobs/a.yaml": dump(trainjob(metadata=metadata, numNodes=2))})
    assert verdicts("--base=HEAD") == {"demo": verdict}


def test_adopting_a_job_that_can_no_longer_be_rendered_passes_the_gate(cli, folder, verdicts):
    folder({"trainrender.yaml": locked_config(lock=None), "jobs/a.yaml": dump(trainjob())})
    folder({"runtime.yaml": runtime_with("image:1")})
    cli("build")
    folder({"runtime.yaml": ""})
    commit()
    folder({"trainrender.yaml": locked_config()})
    cli("build", "--adopt")
    assert verdicts("--base=HEAD") == {}


def test_jobs_that_share_a_generated_name_are_found_without_their_source(cli, folder, verdicts):
    jobs = [trainjob(metadata={"name": None, "generateName": "trial-"}, args=[word]) for word in "ab"]
    folder({"trainrender.yaml": locked_config(), "runtime.yaml": runtime_with("image:1"), ".gitignore": "jobs/*.yaml"})
    folder({"jobs/.gitkeep": "", "jobs/a.yaml": dump(*jobs)})
    cli("build")
    commit()
    assert verdicts("--base=HEAD") == {}


def test_a_job_is_new_although_a_shared_output_folder_has_it(cli, folder, verdicts):
    folder({"trainrender.yaml": locked_config(), "runtime.yaml": runtime_with("image:1")})
    folder({"old/none.yaml": "", "jobs/a.yaml": dump(trainjob())})
    cli("build")
    assert verdicts("old", "jobs", "--config=trainrender.yaml") == {"demo": "new"}


@pytest.mark.parametrize("lock", [True, False])
@pytest.mark.parametrize("outputs", ["out", "out/ml"])
def test_the_output_folder_can_be_compared_with_its_sources(lock, outputs, cli, folder, verdicts):
    folder({"trainrender.yaml": locked_config(lock=lock, namespace="ml"), "runtime.yaml": runtime_with("image:1")})
    folder({"jobs/a.yaml": dump(trainjob(numNodes=1))})
    cli("build")
    assert verdicts(outputs, "jobs", "--config=trainrender.yaml") == {}
    folder({"jobs/a.yaml": dump(trainjob(numNodes=2))})
    assert verdicts(outputs, "jobs", "--config=trainrender.yaml") == {"demo": "refused"}


def test_a_base_that_was_not_built_is_judged_by_its_outputs(deploy, gate, folder):
    deploy(trainjob())
    folder({"jobs/all.yaml": dump(trainjob(numNodes=2))})
    commit()
    assert gate() == {"demo": "refused"}


@pytest.mark.parametrize("file", ["jobs/all.yaml", "trainrender.yaml", "runtime.yaml"])
def test_an_error_at_the_base_does_not_block_the_change_that_mends_it(file, deploy, cli, folder):
    deploy(trainjob())
    sound = Path(file).read_text()
    folder({file: f"{sound}]"})
    commit()
    folder({file: sound})
    assert cli("diff", "--base=HEAD").code == 0
    assert cli("diff", "--base=HEAD", "--format=markdown").code == 0


@pytest.mark.parametrize(("project", "outputs"), [("moved", "out"), (".", "other"), ("a/b", "other")])
@pytest.mark.parametrize("kept", [[], ["kept", "edited"]])
def test_moving_the_project_or_its_outputs_changes_no_verdict(project, outputs, kept, deploy, gate, cli, folder):
    deploy(*(trainjob(metadata={"name": name}) for name in ("gone", *kept)))
    deploy(*(trainjob(metadata={"name": name}, numNodes=2 if name == "edited" else None) for name in kept), merge=False)
    expected = gate()
    assert expected == {"gone": "removed"} | ({"edited": "refused"} if kept else {})
    os.makedirs(project, exist_ok=True)
    for name in ("jobs", "runtime.yaml", "trainrender.yaml", "out"):
        os.rename(name, os.path.join(project, outputs if name == "out" else name))
    folder({f"{project}/trainrender.yaml": locked_config(namespace="ml", outputDir=outputs)})
    assert gate(project) == expected
    if kept:
        assert ("**config**" in cli("diff", "--base=HEAD", project, "--format=markdown").out) == (outputs != "out")


@pytest.fixture
def two_projects(cli, folder):
    """Projects for two clusters, so their jobs may have the same names."""
    for name, nodes in (("dev", 1), ("prod", 2)):
        jobs = {
            "jobs/demo.yaml": dump(trainjob(numNodes=nodes)),
            f"jobs/{name}.yaml": dump(trainjob(metadata={"name": name})),
        }
        files = {"trainrender.yaml": locked_config(), "runtime.yaml": runtime_with("image:1"), **jobs}
        folder({f"{name}/{path}": text for path, text in files.items()})
    assert cli("build", "dev", "prod").code == 0
    commit()


def test_several_projects_are_each_held_against_their_own_past(two_projects, gate, cli):
    assert gate("prod", "dev") == {}
    os.mkdir("envs")
    for name in ("dev", "prod"):
        os.rename(name, f"envs/{name}")
    edit("envs/dev/jobs/demo.yaml", "numNodes: 1", "numNodes: 2")
    assert gate("envs/prod", "envs/dev") == gate("envs/dev") == {"demo": "refused"}
    assert gate("envs/prod") == {}
    assert gate("envs/dev", "envs/prod", "--update=prod") == {"demo": "refused"}
    assert "[job-not-found]" in cli("diff", "--base=HEAD", "envs/dev", "envs/prod", "--update=other").err


def test_a_job_that_moves_to_another_project_is_still_the_same(two_projects, gate, cli):
    os.rename("dev/jobs/dev.yaml", "prod/jobs/dev.yaml")
    assert gate("dev", "prod") == {}
    edit("prod/jobs/dev.yaml", "trainer: {}", "trainer: {numNodes: 3}")
    assert cli("build", "dev", "prod").code == 0
    assert gate("dev", "prod") == gate("prod") == {"dev": "refused"}


def test_a_deleted_project_is_all_removed(two_projects, gate):
    shutil.rmtree("dev")
    assert gate("dev", "prod") == {"demo": "removed", "dev": "removed"}
    assert gate("prod") == {}


def test_a_sparse_checkout_removes_nothing(cli, folder):
    folder({f"jobs/{team}/job.yaml": dump(trainjob(metadata={"namespace": team})) for team in "ab"})
    folder({"trainrender.yaml": locked_config(), "runtime.yaml": runtime_with("image:1"), "docs/site.yaml": "a: b"})
    assert cli("build").code == 0
    commit()
    git("sparse-checkout", "set", "jobs", "out")
    assert cli("diff", "--base=HEAD").code == 0
    git("sparse-checkout", "set", "jobs/a", "out/a")
    done = cli("diff", "--base=HEAD")
    assert (done.code, done.out) == (1, "")
    assert "HEAD:out/b/demo.yaml: error: is left out of this sparse checkout" in done.err


def test_a_kpt_package_is_judged_by_the_outputs_that_it_holds(cli, folder, gate):
    job = trainjob("torch-distributed")
    folder({"Kptfile": "", "trainrender.yaml": config(), "job.yaml": dump(job), "made.yaml": cli(stdin=dump(job)).out})
    folder({"job.yaml": dump(trainjob("torch-distributed", numNodes=3))})
    commit()
    assert gate() == {"demo": "refused"}


def test_sigterm_leaves_no_checkout(deploy, folder, tmp_path_factory):
    deploy(trainjob())
    scratch = tmp_path_factory.mktemp("scratch")
    os.remove("trainrender.yaml")
    os.mkfifo("trainrender.yaml")  # which holds the command up once it has checked the base out
    command = [sys.executable, "-m", "trainrender", "diff", "--base=HEAD"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as process, open("trainrender.yaml", "w"):
        assert list(scratch.iterdir())
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert list(scratch.iterdir()) == []


def test_what_a_moved_project_drops_is_seen_beside_another_new_project(two_projects, gate, folder):
    shutil.copytree("prod", "third", ignore=shutil.ignore_patterns("out", "demo.yaml"))
    edit("third/jobs/prod.yaml", "name: prod", "name: third")
    os.rename("dev", "moved")
    shutil.rmtree("moved/jobs")
    folder({"moved/jobs/.gitkeep": ""})
    assert gate("moved", "third") == {"third": "new", "demo": "removed", "dev": "removed"}


def test_manifests_that_were_deployed_before_any_build_are_judged(deploy, gate, folder):
    jobset = render(runtime(), trainjob())[0] | {"metadata": {"name": "own"}}
    folder({"out/own.yml": dump(jobset), "out/claim.yml": dump(CLAIM), "jobs/.gitkeep": ""})
    commit()
    assert gate() == {}
    edit("out/own.yml", "train:1", "train:2")
    os.remove("out/claim.yml")
    assert gate() == {"own": "refused", "thing": "removed"}
