import pytest

from tests.manifests import dump
from tests.repositories import locked_config, runtime_with


@pytest.fixture
def build(cli, folder):
    """Builds a locked project, after writing these jobs if any are given."""
    folder({"trainrender.yaml": locked_config(), "runtime.yaml": runtime_with("image:1")})

    def run(*jobs, flags=(), code=0):
        if jobs:
            folder({"jobs/all.yaml": dump(*jobs)})
        done = cli("build", *flags)
        assert done.code == code, done.err
        return done.err

    return run


@pytest.fixture
def bump(folder):
    return lambda: folder({"runtime.yaml": runtime_with("image:2")})
