"""`run` in a project whose jobs come from the real kustomize."""

import pytest

from tests.e2e.hosts import environment
from tests.local.jobs import job, processes
from tests.manifests import dump
from tests.repositories import config

OVERLAY = """
resources: [../base]
namePrefix: p-
configMapGenerator: [{name: settings, literals: [SEED=7]}]
patches: [{target: {kind: TrainJob}, patch: "- {op: replace, path: /spec/trainer/env/0/value, value: patched}"}]
"""


@pytest.fixture(autouse=True)
def _project(folder, monkeypatch):
    monkeypatch.setenv("PATH", environment()["PATH"])
    seed = {"name": "SEED", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "SEED"}}}
    folder(
        {
            "trainrender.yaml": config(kustomize="prod"),
            "prod/kustomization.yaml": OVERLAY,
            "base/kustomization.yaml": "resources: [job.yaml]",
            "base/job.yaml": dump(job(env=[{"name": "LR", "value": "written"}, seed])),
        }
    )


def test_the_kustomization_gives_the_job_that_is_deployed(cli):
    run = cli("run", "prod", "--dry-run")
    variables = processes(run)["p-demo-node-0-0"]
    assert (variables["LR"], variables["SEED"], run.err) == ("patched", "7", "")


def test_the_jobs_own_file_runs_as_written_and_says_so(cli):
    run = cli("run", "base/job.yaml", "--dry-run")
    variables, (note,) = processes(run)["demo-node-0-0"], run.err.splitlines()
    assert (variables["LR"], variables["SEED"], "`trainrender run prod`" in note) == ("written", "7", True)
