"""An installed trainrender must carry its templates, runtimes and types."""

import subprocess
import sys

import pytest

from tests.manifests import ROOT, load


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_renders_from_an_empty_folder(source, tmp_path):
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
    run = subprocess.run(
        [tmp_path / "venv/bin/trainrender"], input=job, capture_output=True, cwd=tmp_path / "empty", check=True
    )
    assert [item["kind"] for item in load(run.stdout)] == ["Secret", "ConfigMap", "JobSet"]
