"""Two teams' jobs with the same text are two jobs."""

import os

import pytest

from tests.manifests import dump, trainjob
from tests.repositories import tree


@pytest.fixture
def render(cli, folder):
    folder({f"{team}/job.yaml": dump(trainjob("torch-distributed")) for team in "abc"})

    def run(path, namespace):
        assert cli("render", path, f"--namespace={namespace}", "--lock", "--output-dir=out").code == 0
        return sorted(tree().keys() - {".trainrender"})

    return run


def test_each_team_gets_its_own(render):
    render("a", "a")
    render("b", "b")
    assert render("c", "c") == render("b", "b") == ["a/demo.yaml", "b/demo.yaml", "c/demo.yaml"]


def test_a_part_of_the_sources_or_a_renamed_folder_is_no_other_team(render):
    render("a", "a")
    assert render("a/job.yaml", "other") == ["a/demo.yaml"]
    os.rename("a", "renamed")
    assert render("renamed", "other") == ["a/demo.yaml"]
