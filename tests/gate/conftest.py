import json

import pytest

from tests.manifests import dump
from tests.repositories import commit, locked_config, runtime_with


@pytest.fixture
def deploy(cli, folder):
    """Builds a locked project of these objects, and commits it unless told not to."""
    folder({"trainrender.yaml": locked_config(namespace="ml"), "runtime.yaml": runtime_with("image:1")})

    def run(*objects, flags=(), merge=True):
        folder({"jobs/all.yaml": dump(*objects)})
        done = cli("build", *flags)
        assert done.code == 0, done.err
        if merge:
            commit()

    return run


@pytest.fixture
def gate(cli):
    """The verdicts on the jobs and on the other objects, by their names."""

    def run(*argv):
        done = cli("diff", "--base=HEAD", "--format=json", *argv)
        assert done.out, done.err
        report = json.loads(done.out)
        return {each["name"]: each["verdict"] for each in (*report["jobs"], *report["objects"])}

    return run
