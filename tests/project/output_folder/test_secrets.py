"""A Secret that kustomize generates may come from a file that git ignores."""

import os

import pytest

from tests.e2e.tools import program
from tests.manifests import dump, trainjob
from tests.repositories import config

GENERATOR = "secretGenerator: [{name: hf, envs: [.env]}]"


def secret(name):
    return dump({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}})


@pytest.mark.parametrize(
    "kustomization",
    [
        f"resources: [job.yaml, own.yaml]\n{GENERATOR}",
        f"resources: [own.yaml]\nnamePrefix: a-\ngeneratorOptions: {{disableNameSuffixHash: true}}\n{GENERATOR}",
        "resources: [own.yaml]\ngenerators: ['{apiVersion: builtin, kind: SecretGenerator, metadata: {name: hf}}']",
    ],
)
def test_only_a_generated_secret_is_warned_of(kustomization, cli, folder, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(program("kustomize")), prepend=os.pathsep)
    folder({"k/kustomization.yaml": kustomization, "k/.env": "TOKEN=hunter2", "k/own.yaml": secret("hf-own")})
    folder(
        {"k/job.yaml": dump(trainjob("torch-distributed")), "trainrender.yaml": config(kustomize="k", outputDir="o")}
    )
    done = cli("build", "--strict")
    assert (done.code, done.err.count("[secret-in-output]"), os.path.exists("o")) == (1, 1, False)
    assert "hf-own" not in done.err
    assert cli("render", "--config=trainrender.yaml", "--strict").code == 0


def test_in_a_pipe_its_hash_tells(cli, folder):
    assert "[secret-in-output]" in cli("render", "--output-dir=out", stdin=secret("hf-cgc742g668")).err
