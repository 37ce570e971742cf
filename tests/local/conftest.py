import tempfile

import pytest

from tests.local.jobs import processes
from tests.manifests import dump


@pytest.fixture(autouse=True)
def temporary(tmp_path_factory, monkeypatch):
    """Where the scratch folders go."""
    path = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    return path


@pytest.fixture
def run(cli, folder):
    """Runs the documents among the arguments, with the others as flags."""

    def start(*arguments):
        folder({"job.yaml": dump(*(each for each in arguments if isinstance(each, dict)))})
        return cli("run", "job.yaml", *(each for each in arguments if not isinstance(each, dict)))

    return start


@pytest.fixture
def dry(run):
    return lambda *arguments: processes(run(*arguments, "--dry-run"))
