"""Under `sshKeys: auto`, a stored SSH Secret stays for as long as its job names it."""

import pytest

from tests.manifests import dump, mpi_runtime, only, trainjob
from tests.repositories import locked_config, objects_of, runtime_with


@pytest.fixture
def secret(build, folder):
    folder({"runtime.yaml": dump(mpi_runtime()), "trainrender.yaml": locked_config(sshKeys="random")})
    build(trainjob())
    folder({"trainrender.yaml": locked_config()})
    return only(objects_of("out/demo.yaml"), "Secret")


@pytest.mark.parametrize(("job", "flags"), [(trainjob(), ["--update=demo"]), (trainjob(numNodes=3), [])])
def test_a_fresh_render_keeps_it(job, flags, secret, build):
    build(job, flags=flags)
    assert only(objects_of("out/demo.yaml"), "Secret") == secret
    assert build(flags=["--check"]) == ""


@pytest.mark.parametrize(
    "files",
    [
        {"trainrender.yaml": locked_config(sshKeys="external")},
        {"runtime.yaml": runtime_with("image:1")},
        {"jobs/own.yaml": dump({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "demo-mpi-ssh-auth"}})},
    ],
)
def test_it_goes_once_it_is_not_wanted(files, secret, build, folder):
    folder(files)
    build(flags=["--update=demo"])
    assert "Secret" not in [each["kind"] for each in objects_of("out/demo.yaml")]
