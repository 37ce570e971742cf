"""In a kpt package, the outputs beside the sources are the lock."""

import pytest

from tests.manifests import dump, load, mpi_runtime, only, replicated, runtime, trainjob
from tests.repositories import HASHED, LOCK

CONFIG = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"lock": "true", "sshKeys": "external"}}
JOB = trainjob(metadata=HASHED)


@pytest.fixture
def function(cli):
    def run(items, *flags, config=CONFIG):
        for item in items:  # as kpt does when it reads the files
            path = {"internal.config.kubernetes.io/path": f"{item['kind'].lower()}.yaml"}
            item["metadata"] = item["metadata"] | {"annotations": item["metadata"].get("annotations", {}) | path}
        resources = {"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items}
        (answer,) = load(cli("render", *flags, stdin=dump(resources | {"functionConfig": config})).out)
        return answer["items"], {result["tags"]["code"]: result for result in answer.get("results", ())}

    return run


def outputs(items):
    return [item for item in items if item["kind"] in ("JobSet", "ConfigMap")]


def test_the_outputs_stay_until_they_are_updated(function):
    made = outputs(function([mpi_runtime(), dict(JOB)])[0])
    items, results = function([runtime(), dict(JOB), *made])
    assert (outputs(items), list(results)) == (made, ["held-back"])
    (updated,) = outputs(function(items, "--update=demo")[0])
    assert updated["metadata"]["name"] != only(made, "JobSet")["metadata"]["name"]


def test_an_edited_output_is_named(function):
    items, _ = function([mpi_runtime(), dict(JOB)])
    only(items, "ConfigMap")["data"]["hostfile"] = "edited"
    assert function(items)[1]["lock-modified"]["file"] == {"path": "configmap.yaml"}


def test_a_package_is_adopted(function):
    made = outputs(function([mpi_runtime(), dict(JOB)], "--ssh-keys=external", config=None)[0])
    assert "not-locked" in function([runtime(), dict(JOB), *made])[1]
    adopted = outputs(function([runtime(), dict(JOB), *made], "--adopt")[0])
    assert only(adopted, "JobSet")["metadata"]["annotations"].pop(LOCK)
    assert adopted == made


def test_a_command_finds_the_lock_in_a_packages_folder(function, cli, folder, seeded):
    made = outputs(function([mpi_runtime(), dict(JOB)])[0])
    folder({"Kptfile": "", "all.yaml": dump(runtime(), JOB, *made)})
    (secret,) = load(cli("ssh-secret", ".", "--lock").out)
    assert secret["metadata"]["name"] == only(made, "JobSet")["metadata"]["name"] + "-mpi-ssh-auth"


@pytest.mark.parametrize("path", ["package", "package/job.yaml", "."])
def test_migrate_finds_the_lock_of_the_package_that_holds_a_job(path, function, cli, folder):
    def with_cpus(cpus):
        return runtime(jobs=[replicated(container={"resources": {"limits": {"cpu": cpus}}})])

    made = outputs(function([with_cpus(4), trainjob(numProcPerNode="cpu")])[0])
    folder({"package/Kptfile": "", "package/trainrender.yaml": dump(CONFIG), "package/outputs.yaml": dump(*made)})
    folder({"package/job.yaml": dump(with_cpus(8), trainjob(numProcPerNode="cpu"))})
    assert "write 4 to keep" in cli("migrate", path).err
