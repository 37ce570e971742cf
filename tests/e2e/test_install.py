"""An installed trainrender must carry its templates, runtimes and types."""

import os
import subprocess
import sys

import pytest

from tests.e2e.tools import program, run
from tests.manifests import ROOT, load
from tests.pages import blocks


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_renders_builds_and_runs_in_an_empty_folder(source, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True, timeout=300)
        (requirement,) = tmp_path.glob("*.whl")
    subprocess.run(
        [*pip, "--python", tmp_path / "venv/bin/python", "install", "--no-compile", requirement],
        check=True,
        timeout=300,
    )
    (tmp_path / "empty").mkdir()
    job = (ROOT / "examples/mpi/job.yaml").read_bytes()
    done = subprocess.run(
        [tmp_path / "venv/bin/trainrender"], input=job, capture_output=True, cwd=tmp_path / "empty", check=True
    )
    assert [item["kind"] for item in load(done.stdout)] == ["Secret", "ConfigMap", "JobSet"]
    for command in (["init", "--ci=github"], ["build", "--strict"]):
        run(tmp_path / "venv/bin/trainrender", *command, cwd=tmp_path / "empty")
    assert (tmp_path / "empty/rendered/default/first.yaml").exists()
    path = os.pathsep.join((os.path.dirname(program("torchrun", "frameworks")), os.environ["PATH"]))
    options = {"cwd": tmp_path / "empty", "env": os.environ | {"PATH": path}}
    printed = run(tmp_path / "venv/bin/trainrender", "run", "jobs/first.yaml", **options).stdout
    assert printed.count("of 2 found the slope") == 2


def test_the_readmes_commands_work_in_a_new_clone(tmp_path):
    """With no ../shared beside it, and none of our settings."""
    run("git", "clone", ROOT, tmp_path / "clone")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("TRAINRENDER", "PYTEST", "MAKE"))}
    env["PATH"] = os.pathsep.join((str(tmp_path / "venv/bin"), env["PATH"]))
    options = {"cwd": tmp_path / "clone", "env": env, "timeout": 1500}  # one block runs all of `make test`
    printed = "".join(run("sh", "-ec", block, **options).stdout for block in blocks("README.md", "sh"))
    for text in ("kind: Secret", "slots=", "kind: JobSet", " passed", "everyday commands"):
        assert text in printed
