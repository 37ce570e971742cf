"""What a sparse checkout leaves out has not been deleted."""

from pathlib import Path

import pytest

from tests.manifests import dump, runtime, trainjob
from tests.repositories import commit, edit, git, locked_config, runtime_with, tree


@pytest.fixture(autouse=True)
def project(cli, folder):
    folder({f"jobs/{team}/job.yaml": dump(trainjob(metadata={"namespace": team})) for team in "ab"})
    folder({"trainrender.yaml": locked_config(), "runtime.yaml": runtime_with("image:1"), "docs/site.yaml": "a: b"})
    assert cli("build").code == 0
    edit("runtime.yaml", "image:1", "image:2")
    commit()


@pytest.mark.parametrize(
    ("folders", "absent"), [(["jobs/a", "out"], "jobs/b/job.yaml"), (["jobs", "out/a"], "out/b/demo.yaml")]
)
def test_no_job_is_removed_or_made_anew(folders, absent, cli):
    git("sparse-checkout", "set", *folders)
    before = tree()
    done = cli("build")
    assert done.code == 1
    assert f"{absent}: error: is left out of this sparse checkout" in done.err
    assert tree() == before


def test_a_team_works_on_its_own_part(cli, folder):
    git("sparse-checkout", "set", "jobs/a", "out/a")
    folder({"jobs/a/new.yaml": dump(trainjob(metadata={"name": "new", "namespace": "a"}))})
    assert cli("build").code == 0
    Path("jobs/a/job.yaml").unlink()
    assert cli("build", "--prune").code == 0
    assert sorted(tree()) == [".trainrender", "a/new.yaml"]


def test_a_new_job_needs_its_runtime_though_that_is_among_the_sources(cli, folder):
    folder({"jobs/b/runtime.yaml": dump(runtime(metadata={"name": "torch-distributed"}))})
    commit()
    git("sparse-checkout", "set", "jobs/a", "out/a")
    folder({"jobs/a/new.yaml": dump(trainjob(metadata={"name": "new", "namespace": "a"}))})
    assert cli("build").code == 0
    folder({"jobs/a/new.yaml": dump(trainjob("torch-distributed", {"name": "new", "namespace": "a"}))})
    assert "jobs/b/runtime.yaml: error: is left out of this sparse checkout" in cli("build").err
