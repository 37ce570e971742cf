"""build takes all that it needs from each project's config."""

import os

import pytest

from tests.manifests import ROOT, dump, trainjob
from tests.repositories import commit, config, git, jobset_in, locked_config, runtime_with, tree


@pytest.fixture
def teams(folder):
    files = {"runtime.yaml": runtime_with("image:1")}
    for team in "ab":
        files[f"{team}/trainrender.yaml"] = locked_config(runtimes=["../runtime.yaml"], namespace=team)
        files[f"{team}/jobs/job.yaml"] = dump(trainjob(metadata={"name": f"job-{team}"}))
    folder(files)


def test_it_gives_the_same_from_any_folder(teams, cli, monkeypatch):
    assert cli("build", "a", "b", "--check").code == 1
    assert not os.path.exists("a/out")
    assert cli("build", "a", "b/", "./a").code == 0
    monkeypatch.chdir("a")
    assert cli("build", "--check") == cli("build", "--check", "../b") == (0, "", "")
    assert cli("render", "--config=trainrender.yaml", "--check") == (0, "", "")


def test_an_error_in_one_project_leaves_all_as_they_are(teams, cli, folder):
    folder({"b/jobs/job.yaml": dump(trainjob("missing"))})
    assert cli("build", "a", "b").code == 1
    assert not os.path.exists("a/out")


def test_a_pattern_must_match_in_some_project(teams, cli):
    assert cli("build", "a", "b", "--update=job-b").code == 0
    assert "[job-not-found]" in cli("build", "a", "b", "--update=job-c").err


def test_the_sources_are_the_folder_by_default(cli, folder):
    folder({"trainrender.yaml": config(outputDir="out"), "x/job.yaml": dump(trainjob("torch-distributed"))})
    assert cli("build").code == 0
    assert cli("build", "--check") == (0, "", "")
    assert tree().keys() == {"demo.yaml", ".trainrender"}


def test_other_paths_remove_nothing_without_prune(teams, cli, folder):
    cli("build", "a")
    folder({"a/trainrender.yaml": locked_config(runtimes=[], paths=["more"]), "a/more/none.yaml": ""})
    assert "[stale-files]" in cli("build", "a").err
    assert jobset_in("a/out/a/job-a.yaml")
    assert cli("build", "a", "--check").code == 1
    assert "removed a/out/a/job-a.yaml" in cli("build", "a", "--prune").err


@pytest.mark.parametrize(
    ("text", "words"),
    [(None, "there is no such config"), (config(), "add `outputDir"), (config(outputDir="../a/out"), "same outputDir")],
)
def test_a_project_needs_a_config_and_a_folder_of_its_own(text, words, teams, cli, folder):
    folder({"c/trainrender.yaml": text} if text else {})
    run = cli("build", "a", "c")
    assert run.code == 1
    assert words in run.err


def test_the_hook_fails_until_the_outputs_are_staged(teams, cli):
    commit()
    assert "git add -- b/out/b/job-b.yaml" in cli("hook-build", "a", "b").err
    assert cli("hook-build", "a", "b").code == 1
    git("add", "--all")
    assert cli("hook-build", "a", "b") == (0, "", "")


def test_a_project_does_not_replace_the_locked_job_of_another(teams, cli, folder):
    for team, nodes in (("a", 1), ("b", 2)):
        shared = locked_config(runtimes=["../runtime.yaml"], outputDir="../out")
        folder({f"{team}/trainrender.yaml": shared, f"{team}/jobs/job.yaml": dump(trainjob(numNodes=nodes))})
    cli("build", "a")
    before = tree()
    assert "is the output folder of a/trainrender.yaml" in cli("build", "b").err
    assert tree() == before
    assert "changed out/demo.yaml" in cli("build", "b", "--prune").err


@pytest.mark.parametrize("runtime", ["runtime.yaml", "b/runtime.yaml"])
def test_a_project_adds_no_job_that_the_folders_own_project_would_remove(runtime, teams, cli, folder):
    folder({runtime: runtime_with("image:1"), "platform.yaml": config(outputDir="out", lock=True)})
    for team in "ab":
        folder({f"{team}/trainrender.yaml": config(extends=["../platform.yaml"], paths=["jobs", f"../{runtime}"])})
    cli("build", "a")
    before = tree()
    assert "[output-collision]" in cli("build", "b").err
    assert tree() == before


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_project_may_move_its_sources_and_leave_their_folder(nodes, cli, folder):
    folder({"runtime.yaml": runtime_with("image:1"), "jobs/job.yaml": dump(trainjob(numNodes=1))})
    folder({"trainrender.yaml": locked_config()})
    cli("build")
    folder({"trainrender.yaml": locked_config(paths=["moved"]), "moved/job.yaml": dump(trainjob(numNodes=nodes))})
    assert cli("build").code == 0
    folder({"moved/job.yaml": ""})
    assert "removed out/demo.yaml" in cli("build").err


@pytest.mark.parametrize(("first", "second"), [("a", "."), (".", "a")])
@pytest.mark.parametrize("lock", [True, False])
def test_nested_projects_do_not_take_each_others_folder(first, second, lock, cli, folder):
    for project, top, nodes in ((".", ".", 1), ("a", "..", 2)):
        own = locked_config(runtimes=[], outputDir=f"{top}/out", lock=lock)
        job = trainjob("torch-distributed", numNodes=nodes)
        folder({f"{project}/trainrender.yaml": own, f"{project}/jobs/job.yaml": dump(job)})
    cli("build", first)
    before = tree()
    assert "[output-collision]" in cli("build", second).err
    assert tree() == before


def test_a_project_may_drop_a_source_that_lies_outside_it(teams, cli, folder):
    folder({"a/trainrender.yaml": locked_config(paths=["jobs", "../runtime.yaml"], runtimes=[])})
    cli("build", "a")
    folder({"a/trainrender.yaml": locked_config(runtimes=["../runtime.yaml"]), "a/jobs/new.yaml": dump(trainjob())})
    assert "created a/out/demo.yaml" in cli("build", "a").err


@pytest.mark.parametrize("recorded", [["jobs", "runtime.yaml"], ["."]])
@pytest.mark.parametrize(
    "above", [None, config(outputDir="elsewhere"), config(outputDir="deploy/out", paths=["x"]), "["]
)
def test_a_project_takes_a_folder_that_no_other_has_built(recorded, above, cli, folder):
    folder({"runtime.yaml": runtime_with("image:1"), "jobs/a.yaml": dump(trainjob())})
    assert cli("render", *recorded, "--output-dir=deploy/out").code == 0
    folder({"deploy/trainrender.yaml": locked_config(paths=["../jobs"], runtimes=["../runtime.yaml"])})
    folder({"trainrender.yaml": above} if above else {})
    assert cli("build", "deploy", "--adopt").code == 0
    folder({"jobs/a.yaml": dump(trainjob(metadata={"name": "other"}))})
    assert cli("build", "deploy").code == 0
    assert tree("deploy/out").keys() == {".trainrender", "other.yaml"}


def test_the_output_folder_of_the_flux_example_is_current(cli):
    assert cli("build", ROOT / "examples/flux", "--check", "--strict") == (0, "", "")


@pytest.mark.parametrize("command", [["build"], ["diff", "--base=HEAD"]])
@pytest.mark.parametrize(
    ("place", "paths", "ending"),
    [(".", [], "folder, such as a, b"), ("a/jobs", [], "folder, such as .."), ("a", ["missing"], "folder")],
)
def test_a_folder_that_is_no_project_is_told_of_those_nearby(command, place, paths, ending, teams, cli, monkeypatch):
    git("init")
    commit()
    monkeypatch.chdir(place)
    done = cli(*command, *paths)
    assert done.code == 1
    assert done.err.endswith(f"name the project's {ending} [unreadable]\n")
