"""Outputs that have no lock yet."""

import re
import shutil

import pytest

from tests.manifests import ROOT, dump, trainjob
from tests.repositories import HASHED, LOCK, config, jobset_in, locked_config, tree

TRIALS = [trainjob(metadata={"name": None, "generateName": "trial-"}, args=[str(n)]) for n in range(3)]


def unsealed(files):
    return {name: re.sub(rb"(?m)^ +trainrender/lock: .*\n", b"", data) for name, data in files.items()}


@pytest.fixture
def unlocked(build, cli, folder):
    def render(*jobs):
        folder({"jobs/all.yaml": dump(*jobs)})
        assert cli("render", "jobs", "--runtimes=runtime.yaml", "--output-dir=out").code == 0
        return tree()

    return render


def test_a_folder_of_format_1_is_adopted_with_no_job_touched(cli, folder):
    shutil.copytree(ROOT / "tests/formats/1/folder", folder({}), dirs_exist_ok=True)
    folder({"trainrender.yaml": config(paths=["jobs"], outputDir="rendered", lock=True)})
    before = tree("rendered")
    run = cli("build")
    assert (run.code, run.err.count("[not-locked]"), tree("rendered")) == (0, 4, before)
    assert cli("build", "--adopt").code == 0
    assert unsealed(tree("rendered")) == before
    assert sum(LOCK.encode() in data for data in tree("rendered").values()) == 4
    assert cli("build", "--check").code == 0


def test_an_output_that_would_not_change_is_simply_locked(unlocked, build):
    before = unlocked(trainjob(), *TRIALS)
    assert "not-locked" not in build()
    assert unsealed(tree()) == before
    assert LOCK in jobset_in("out/demo.yaml")["metadata"]["annotations"]


@pytest.mark.parametrize("job", [trainjob(), trainjob(metadata=HASHED), TRIALS[0]])
def test_an_output_that_would_change_is_left_until_it_is_adopted(job, unlocked, build, bump, folder):
    before = unlocked(job)
    bump()
    assert "--adopt" in build(flags=["--strict"], code=1)
    assert "[not-locked]" in build()
    assert tree() == before
    folder({"runtime.yaml": ""})
    build(flags=["--adopt"])
    assert unsealed(tree()) == before
    build(flags=["--check", "--strict"])


def test_outputs_that_could_be_any_of_several_jobs_are_not_guessed_at(unlocked, build, bump):
    before = unlocked(*TRIALS)
    bump()
    assert "could be any of" in build(flags=["--adopt"], code=1)
    assert tree() == before
    build(flags=["--update=trial"])
    assert len(tree()) == len(before)


@pytest.mark.parametrize("job", [trainjob(), trainjob(metadata=HASHED), TRIALS[0]])
def test_an_output_keeps_the_namespace_that_a_flag_gave_it(job, build, cli, folder):
    folder({"jobs/all.yaml": dump(job)})
    cli("render", "jobs", "--runtimes=runtime.yaml", "--output-dir=out", "--namespace=ml")
    before = tree()
    assert "[not-locked]" in build()
    build(flags=["--adopt"])
    assert unsealed(tree()) == before


def test_a_job_with_no_namespace_does_not_take_the_output_of_its_namesake(unlocked, build):
    namesake = trainjob(metadata={"namespace": "ml"})
    unlocked(namesake)
    build(trainjob(), namesake, flags=["--adopt"])
    assert tree().keys() == {".trainrender", "demo.yaml", "ml/demo.yaml"}


@pytest.mark.parametrize("are_theirs_gone", [False, True])
def test_a_run_on_some_of_the_sources_does_not_adopt_another_teams_output(are_theirs_gone, unlocked, cli, folder):
    theirs = unlocked(trainjob(metadata={"namespace": "a"}))
    if are_theirs_gone:
        shutil.rmtree("jobs")
    folder({"b/job.yaml": dump(trainjob(numNodes=3))})
    cli("render", "b", "--namespace=b", "--runtimes=runtime.yaml", "--output-dir=out", "--lock", "--adopt")
    assert tree() == theirs | {"b/demo.yaml": tree()["b/demo.yaml"]}


def test_prune_says_that_a_renamed_source_folder_is_no_other_teams(unlocked, build, folder):
    before = unlocked(trainjob())
    shutil.move("jobs", "moved")
    folder({"trainrender.yaml": locked_config(paths=["moved"], namespace="ml")})
    build(flags=["--adopt", "--prune"])
    assert tree().keys() == before.keys()
