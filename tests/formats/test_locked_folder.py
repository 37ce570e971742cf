"""Format 2 is an output folder under the lock. Never render the sample again."""

import shutil
from pathlib import Path

from tests.repositories import commit, edit, jobset_in, tree


def test_every_job_is_still_held(cli, folder):
    shutil.copytree(Path(__file__).parent / "2/folder", folder({}), dirs_exist_ok=True)
    before = tree("rendered")
    edit("trainrender.yaml", "lock: true", "lock: true\n  gangScheduler: volcano\n  namespace: other")
    assert "holds back 2 jobs" in cli("build").err
    assert tree("rendered") == before
    edit("jobs/legacy.yaml", "  labels: {team: vision}\n", "")
    assert cli("build").code == 0
    assert "labels" not in jobset_in("rendered/ml/mnist.yaml")["metadata"]


def test_it_passes_the_check_and_the_gate_unchanged(cli, folder):
    shutil.copytree(Path(__file__).parent / "2/folder", folder({}), dirs_exist_ok=True)
    commit()
    assert cli("build", "--check", "--strict").code == 0
    assert cli("diff", "--base", "HEAD").code == 0
