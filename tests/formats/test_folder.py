"""Format 1 is an output folder as commit 680a420 wrote it. Never render the sample again."""

import os
import shutil
from pathlib import Path

import pytest

from tests.manifests import load

RENDER = ("render", "jobs", "--output-dir", "rendered")


@pytest.fixture(autouse=True)
def sample(folder):
    shutil.copytree(Path(__file__).parent / "1/folder", folder({}), dirs_exist_ok=True)


def objects():
    return {
        str(path): [(each["kind"], each["metadata"]["name"]) for each in load(path.read_text())]
        for path in Path("rendered").rglob("*.yaml")
    }


def test_each_object_keeps_its_file_and_its_name(cli):
    before, record = objects(), Path("rendered/.trainrender").read_bytes()
    assert len(before) == 5
    assert cli(*RENDER).code == 0
    assert (objects(), Path("rendered/.trainrender").read_bytes()) == (before, record)
    assert cli(*RENDER, "--check").code == 0


def test_the_file_of_a_deleted_job_is_removed(cli):
    os.remove("jobs/legacy.yaml")
    assert "would remove rendered/ml/mnist.yaml" in cli(*RENDER, "--check").err
    assert cli(*RENDER).code == 0
    assert not os.path.exists("rendered/ml/mnist.yaml")
