import io
import os
import subprocess
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from tests.manifests import SEED
from trainrender.cli.main import main

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=20_000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


class Run(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(scope="session", autouse=True)
def _clean_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith(("TRAINRENDER_SSH", "ARGOCD_", "PRE_COMMIT", "GIT_"))
        ]:
            patch.delenv(name)
        patch.delenv("CI", raising=False)
        yield


@pytest.fixture
def seeded(monkeypatch):
    monkeypatch.setenv("TRAINRENDER_SSH_SEED", SEED)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Writes files into an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path

    return write


@pytest.fixture
def cli(monkeypatch, capsysbinary):
    """The command, in this process."""

    def run(*argv, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            code = main([str(word) for word in argv])
        except SystemExit as exit:
            code = exit.code
        out, err = capsysbinary.readouterr()
        assert code != 70, err.decode()
        return Run(code, out.decode(), err.decode())

    return run


@pytest.fixture
def process():
    """The command, as a process of its own."""

    def run(*argv, stdin="", **env):
        command = [sys.executable, "-m", "trainrender", *map(str, argv)]
        done = subprocess.run(command, input=stdin.encode(), capture_output=True, env=os.environ | env, timeout=60)
        return Run(done.returncode, done.stdout.decode(), done.stderr.decode())

    return run
