"""`trainrender argocd`, under the contract that Argo CD documents for plugins."""

import json
import os

import pytest

from tests.manifests import ROOT, dump, load, mpi_runtime, only, runtime, trainjob
from tests.repositories import HASHED, locked_config, objects_of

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


def long_way_out(folder):
    """Make links whose expansion passes PATH_MAX, and return a short path that leads through them to `outside`."""
    folder.mkdir(parents=True)
    long, depth = "d" * 240, 17
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for _ in range(depth):
            os.mkdir(long)
            os.symlink(long, "s")
            os.chdir(long)
        os.symlink("../" * (depth + 2) + "outside", "out")
    return f"{folder.name}/{'s/' * depth}out"


@pytest.mark.parametrize(
    ("link", "target", "parameters"),
    [
        ("apps/a/r.yaml", "runtime.yaml", {}),
        ("apps/a/more", "", {}),
        ("apps/a/trainrender.yaml", "runtime.yaml", {}),
        ("apps/a/kustomization.yaml", "kustomization.yaml", {}),
        ("lib", "", {"runtimes": ["../../lib"]}),
        ("lib", "", {"templates": "../../lib"}),
    ],
)
def test_a_chain_of_links_too_long_to_resolve_is_refused(link, target, parameters, app, tmp_path):
    way = long_way_out(tmp_path / "repo/.chain")
    run = app({"apps/a/job.yaml": dump(trainjob())}, links={link: f"repo/{way}/{target}"}, **parameters)
    assert (run.code, run.out) == (1, "")
    assert "[outside-repository]" in run.err


def test_a_template_may_not_leave_its_folder_by_a_long_chain(cli, folder):
    root = folder({"outside/a.j2": "", "templates/b.j2": ""})
    (root / "templates/a.j2").symlink_to(f"{long_way_out(root / 'templates/.chain')}/a.j2")
    assert "leads outside the templates folder" in cli("render", "--templates", "templates", stdin=MPI).err


@pytest.mark.parametrize("path", ["../../../{}", "../../../{}/runtime.yaml", "../../../{}/../repo/apps/a/job.yaml"])
def test_a_refusal_is_the_same_whatever_is_outside(path, app):
    files = {"apps/a/job.yaml": dump(trainjob("torch-distributed"))}
    there, missing = (app(files, runtimes=["job.yaml", path.format(name)]) for name in ("outside", "missing"))
    assert "[outside-repository]" in there.err
    assert there.err == missing.err.replace("missing", "outside")


def test_a_missing_file_in_the_repository_is_merely_unreadable(app):
    run = app({"apps/a/job.yaml": MPI}, runtimes=["../../no/such.yaml"], links={"apps/a/b.yaml": "repo/gone.yaml"})
    assert run.err.count("can't be read: No such file or directory [unreadable]") == 2


@pytest.mark.parametrize(
    "kustomization",
    [
        "patches: [{path: FILE}]",
        "patchesJson6902: [{path: FILE}]",
        "patchesStrategicMerge: [FILE]",
        "configMapGenerator: [{name: a, files: [key=FILE]}]",
        "secretGenerator: [{name: a, envs: [FILE]}]",
        "SecretGenerator: [{name: a, env: FILE}]",
        "configurations: [FILE]",
        "crds: [FILE]",
        "replacements: [{path: FILE}]",
        "openapi: {path: FILE}",
        "transformers: ['{apiVersion: builtin, kind: PatchTransformer, path: FILE}']",
        "transformers: ['{apiVersion: builtin, kind: PatchStrategicMergeTransformer, paths: [FILE]}']",
        "transformers: ['{apiVersion: builtin, kind: List, items: [{targetFilePath: FILE}]}']",
        "generators: ['{apiVersion: builtin, kind: SecretGenerator, files: [FILE]}']",
    ],
)
def test_every_file_of_a_kustomization_is_confined(kustomization, app, monkeypatch):
    monkeypatch.setenv("PATH", "")

    def error(path, **links):
        return app({"apps/a/kustomization.yaml": kustomization.replace("FILE", path)}, **links).err

    there = error("out/runtime.yaml", links={"apps/a/out": "outside"})
    assert "[outside-repository]" in there
    assert there == error("out/missing.yaml").replace("missing", "runtime")
    assert "can't be read: No such file or directory [unreadable]" in error("missing.yaml")


@pytest.mark.parametrize("name", ["strict", "runtimes", "values", "templates", "sshKeys", "bundledRuntimes"])
@pytest.mark.parametrize("blank", ["", " "])
def test_a_blank_parameter_leaves_the_config_in_force(name, blank, app):
    spec = {"runtimes": ["../../lib"], "templates": "../../t", "values": {"a": "b"}, "sshKeys": "external"}
    files = {
        "apps/a/job.yaml": dump(trainjob(), trainjob("mpi-distributed", {"name": "mpi"})),
        "apps/a/trainrender.yaml": dump({"apiVersion": "trainrender/v1", "kind": "RenderConfig", "spec": spec}),
        "lib/r.yaml": dump(runtime()),
        "t/patches/a.yaml.j2": "metadata:\n  labels:\n    a: {{ values.a }}\n",
    }
    wanted = app(files)
    assert wanted.code == 0
    assert app(files, **{name: blank}) == wanted


def test_manifest_generate_paths_moves_the_root(app):
    files = {"apps/a/job.yaml": dump(trainjob()), "lib/r.yaml": dump(runtime())}
    assert app(files, source_path="teams/ml/apps/a", runtimes=["../../lib"]).code == 0
    assert "[outside-repository]" in app(files, source_path="teams/ml/apps/a", runtimes=["../../../outside"]).err


def test_the_root_is_never_that_of_the_file_system(app):
    run = app({"apps/a/job.yaml": dump(trainjob())}, source_path="proc/self/cwd", runtimes=["../../../outside"])
    assert "[outside-repository]" in run.err


def test_only_the_kueue_application_discards_edits():
    for name, discards in (("application.yaml", False), ("application-kueue.yaml", True)):
        spec = load((ROOT / "examples/argocd" / name).read_text())[0]["spec"]
        options = spec["syncPolicy"]["syncOptions"]
        assert spec["syncPolicy"]["automated"]["allowEmpty"]
        assert "ApplyOutOfSyncOnly=true" in options
        assert ("RespectIgnoreDifferences=true" in options) == discards
        assert [rule["kind"] for rule in spec["ignoreDifferences"]] == ["JobSet"] * discards + ["Secret"]


def test_a_locked_app_keeps_its_outputs_and_gets_their_keys(app, cli, folder, seeded):
    files = {
        "apps/a/trainrender.yaml": locked_config(runtimes=["../../lib"]),
        "apps/a/jobs/job.yaml": dump(trainjob(metadata=HASHED)),
        "lib/r.yaml": dump(mpi_runtime()),
    }
    first = load(app(files).out)
    assert cli("build").code == 0
    held = load(app(files | {"lib/r.yaml": dump(runtime())}).out)
    assert only(held, "Secret") == only(first, "Secret")
    assert held[1:] == objects_of("out/demo.yaml")


def test_a_lock_gets_no_key_for_another_namespace(app, cli, seeded):
    files = {"apps/a/trainrender.yaml": locked_config(runtimes=[], namespace="other"), "apps/a/jobs/job.yaml": MPI}
    app(files)
    assert cli("build").code == 0
    run = app(files)
    assert (run.code, run.out) == (1, "")
    assert "[foreign-namespace]" in run.err


@pytest.mark.parametrize("key", ["extends", "paths", "outputDir", "kustomize"])
@pytest.mark.parametrize("as_parameter", [False, True])
def test_no_key_of_a_project_leaves_the_repository(key, as_parameter, app):
    setting = {key: ["../../../outside/runtime.yaml"] if key in ("extends", "paths") else "../../../outside"}
    own = locked_config(**{"runtimes": []} | ({} if as_parameter else setting))
    run = app({"apps/a/trainrender.yaml": own, "apps/a/jobs/a.yaml": ""}, **setting if as_parameter else {})
    assert (run.code, run.out) == (1, "")
    assert "[outside-repository]" in run.err


@pytest.mark.parametrize(
    ("settings", "links", "made"),
    [
        ({"lock": "true"}, {"apps/a/Kptfile": "probed/Kptfile"}, "probed/Kptfile"),
        ({"lock": "true", "paths": ["../../../probed"]}, {}, "probed/Kptfile"),
        ({"outputDir": "../../../probed/link"}, {}, "probed/link"),
        ({"outputDir": "jobs"}, {"apps/a/more": "probed/link"}, "probed/link"),
    ],
)
def test_the_answer_depends_on_nothing_outside(settings, links, made, app, tmp_path):
    files = {"apps/a/jobs/job.yaml": dump(trainjob("torch-distributed"))}
    before = app(files, links=links, **settings)
    (tmp_path / "probed").mkdir()
    (tmp_path / made).symlink_to(tmp_path / "repo/apps/a/jobs" / ("job.yaml" if made.endswith("Kptfile") else ""))
    assert app(files, **settings) == before
