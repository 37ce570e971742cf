"""The post-renderer plugin, under the real Helm 4."""

import pytest

from tests.e2e.hosts import environment
from tests.e2e.tools import program, run
from tests.manifests import ROOT, SEED, dump, load, only, runtime, trainjob


@pytest.fixture
def helm(folder):
    root = folder({"chart/Chart.yaml": "{apiVersion: v2, name: train, version: 1.0.0}"})
    homes = {f"HELM_{name}_HOME": str(root / name) for name in ("CACHE", "CONFIG", "DATA")}
    env = environment(TRAINRENDER_SSH_SEED=SEED, KUBECONFIG="/dev/null", **homes)
    run(program("helm"), "plugin", "install", ROOT / "integrations/helm", env=env)

    def template(job, *flags, code=0):
        folder({"chart/templates/job.yaml": dump(job)})
        return run(program("helm"), "template", "chart", *flags, env=env, code=code).stdout

    return template


PLUGIN = "--post-renderer=trainrender"


def test_it_gives_what_the_command_gives(helm, cli, seeded):
    job = trainjob("mpi-distributed", {"namespace": "ml"}, numNodes=2)
    assert sorted(load(helm(job, PLUGIN)), key=str) == sorted(load(cli(stdin=dump(job)).out), key=str)


def test_each_namespace_gets_its_own_key(helm):
    job = trainjob("mpi-distributed", {"namespace": "{{ .Release.Namespace }}"})
    first, second = (only(load(helm(job, PLUGIN, f"--namespace={name}")), "Secret")["data"] for name in "ab")
    assert first != second


def test_a_key_for_no_namespace_is_an_error_that_a_pipe_shows(helm, cli, seeded):
    job = trainjob("mpi-distributed")
    helm(job, PLUGIN, "--namespace=a", code=1)
    assert "{{ .Release.Namespace }}" in cli("helm", stdin=helm(job)).err
    assert only(load(helm(job, PLUGIN, "--post-renderer-args=--namespace=a")), "Secret")["metadata"]["namespace"] == "a"
    assert only(load(helm(trainjob("torch-distributed"), PLUGIN)), "JobSet")


def test_a_chart_may_hold_only_runtimes(helm, cli):
    assert load(helm(runtime(), PLUGIN)) == []
    assert cli("helm", stdin=dump(trainjob("missing")))[:2] == (1, "")
