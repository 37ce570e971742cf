"""`trainrender argocd`, under the contract that Argo CD documents for plugins."""

import json
import os

import pytest

from tests.manifests import dump, load, only, runtime, trainjob

MPI = dump(trainjob("mpi-distributed"))


@pytest.fixture
def app(cli, folder, monkeypatch):
    """Runs the plugin in repo/apps/a. The files are named from the repository."""

    def run(files, namespace="ml", project="ml", source_path="apps/a", links=(), **parameters):
        root = folder(
            {"outside/runtime.yaml": dump(runtime()), "outside/kustomization.yaml": "resources: [runtime.yaml]\n"}
        )
        folder({f"repo/{name}": text for name, text in files.items()})
        for name, target in dict(links).items():
            (root / "repo" / name).symlink_to(root / target)
        kinds = {str: "string", list: "array", dict: "map"}
        entries = [{"name": name, kinds[type(value)]: value} for name, value in parameters.items()]
        for name, value in {
            "NAMESPACE": namespace,
            "PROJECT_NAME": project,
            "SOURCE_PATH": source_path,
            "PARAMETERS": json.dumps(entries or None),
        }.items():
            monkeypatch.setenv(f"ARGOCD_APP_{name}", value)
        monkeypatch.chdir(root / "repo/apps/a")
        return cli("argocd")

    return run


def test_the_config_the_parameters_and_the_destination(app):
    config = "apiVersion: trainrender/v1\nkind: RenderConfig\nmetadata: {name: c}\nspec: {runtimes: [nowhere], namespace: other}\n"
    local = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "a", "annotations": {"config.kubernetes.io/local-config": "true"}},
    }
    files = {
        "apps/a/job.yaml": dump(trainjob(), local),
        "apps/a/trainrender.yaml": config,
        "apps/a/values.yaml": "a: b",
        "lib/r.yaml": dump(runtime()),
    }
    (jobset,) = load(app(files, runtimes=["../../lib"], strict="true").out)
    assert jobset["metadata"]["namespace"] == "ml"
    assert "did you mean sshKeys?" in app(files, runtimes=["../../lib"], sshKey="random").err


def test_without_a_seed_both_ways_out_are_named(app):
    run = app({"apps/a/job.yaml": MPI})
    assert (run.code, run.out) == (1, "")
    assert "TRAINRENDER_SSH_SEED" in run.err
    assert "sshKeys: external" in run.err
    assert app({"apps/a/job.yaml": MPI}, sshKeys="external").code == 0


def test_each_project_has_its_own_keys(app, seeded):
    keys = [
        only(load(app({"apps/a/job.yaml": MPI}, project=project).out), "Secret")["data"] for project in ("a", "a", "b")
    ]
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(("written", "destination"), [("other", "ml"), ("other", ""), (None, "")])
def test_no_key_for_another_namespace(written, destination, app, seeded):
    run = app({"apps/a/job.yaml": dump(trainjob("mpi-distributed", {"namespace": written}))}, destination)
    assert (run.code, run.out) == (1, "")
    assert "[foreign-namespace]" in run.err


@pytest.mark.parametrize(
    "settings",
    [
        {"runtimes": ["../../../outside"]},
        {"runtimes": ["/no/such/folder"]},
        {"templates": "../../../outside"},
        {"runtimes": ["../../link"], "links": {"link": "outside"}},
        {"links": {"apps/a/folder": "outside"}},
        {"links": {"apps/a/runtime.yaml": "outside/runtime.yaml"}},
        {"links": {"apps/a/trainrender.yaml": "outside/runtime.yaml"}},
        {"links": {"apps/a/kustomization.yaml": "outside/kustomization.yaml"}},
        {"runtimes": ["../../../outside"], "source_path": "x/y/z"},
        {"runtimes": ["../../../outside"], "source_path": "repo/apps/a", "links": {"apps/a/repo": "repo"}},
    ],
)
def test_nothing_outside_the_repository_is_read(settings, app):
    run = app({"apps/a/job.yaml": dump(trainjob())}, **settings)
    assert (run.code, run.out) == (1, "")
    assert "[outside-repository]" in run.err


@pytest.mark.parametrize(
    ("kustomization", "words"),
    [
        ("resources: [../../../outside]", "outside the repository"),
        ("Components: [../../../outside]", "outside the repository"),
        ("resources: [../../base]", "outside the repository"),
        ("resources: ['https://git.invalid/a//b']", "is remote"),
        ("bases: ['file:///somewhere']", "is remote"),
        ("resources: ['user@git.invalid:a/b']", "remote bases are off"),
        ("configMapGenerator: [{name: a, files: ['a=http://files.invalid/a']}]", "is remote"),
        (
            "transformers: ['{apiVersion: builtin, kind: PatchTransformer, path: \"http://files.invalid\"}']",
            "is remote",
        ),
        ("resources: []\n<<: {resources: [../../../outside]}", "merge keys"),
        ("transformers: [render.yaml]", "leave trainrender out"),
        ("transformers: [../../base]", "leave trainrender out"),
        ("resources: [local.yaml]", "kustomize would drop this"),
        ("helmCharts: [{name: a}]", "Helm is off"),
    ],
)
def test_what_a_kustomization_may_not_do(kustomization, words, app, monkeypatch):
    monkeypatch.setenv("PATH", "")  # so that a guard that failed would still run nothing
    ours = "apiVersion: trainrender/v1\nkind: RenderConfig\n"
    run = app(
        {
            "apps/a/kustomization.yaml": kustomization,
            "apps/a/render.yaml": ours,
            "apps/a/local.yaml": dump(runtime(metadata={"annotations": {"config.kubernetes.io/local-config": "true"}})),
            "base/Kustomization": "resources: [../../outside]",
        }
    )
    assert (run.code, run.out) == (1, "")
    assert words in run.err


def test_kustomize_runs_without_the_seed_or_plugins(app, seeded, folder, monkeypatch):
    root = folder({"bin/kustomize": '#!/bin/sh\necho "$@" > "$0.log"\nexport -p >> "$0.log"\n'})
    (root / "bin/kustomize").chmod(0o755)
    monkeypatch.setenv("PATH", f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    assert app({"apps/a/kustomization.yaml": "resources: []"}).code == 0
    log = (root / "bin/kustomize.log").read_text()
    assert log.startswith("build ")
    assert "TRAINRENDER" not in log
    assert "--enable" not in log
