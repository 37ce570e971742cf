"""Under the Argo CD plugin, a JobSet follows the objects that the real kustomize renames."""

import json
import re

import pytest

from tests.e2e.hosts import argocd, environment
from tests.e2e.tools import program, run
from tests.manifests import (
    ROOT,
    SEED,
    dump,
    env_of,
    legacy,
    load,
    main_of,
    only,
    patched,
    pod_of,
    render,
    replicated,
    runtime,
    trainjob,
)
from tests.repositories import commit, config, edit, tree

SETTINGS = "configMapGenerator: [{name: settings, literals: [lr=0.1]}]\n"


def reads(*names):
    return [{"name": f"V{i}", "valueFrom": {"configMapKeyRef": {"name": n, "key": "lr"}}} for i, n in enumerate(names)]


def job(*names, **metadata):
    return trainjob("torch-distributed", metadata, env=reads(*names))


def named(name, kind="ConfigMap", **metadata):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, **metadata}}


def names_read(objects):
    """For each JobSet, the ConfigMaps that its variables read."""
    return {
        item["metadata"]["name"]: [
            value["configMapKeyRef"]["name"] for value in env_of(main_of([item])).values() if "configMapKeyRef" in value
        ]
        for item in objects
        if item["kind"] == "JobSet"
    }


def base(name, rules, *documents):
    return {f"{name}/kustomization.yaml": f"resources: [all.yaml]\n{rules}", f"{name}/all.yaml": dump(*documents)}


@pytest.fixture
def plugin(folder):
    def build(files):
        return load(argocd(folder(files) / "app", TRAINRENDER_SSH_SEED=SEED).stdout)

    return build


def test_every_reference_follows_wherever_it_is_written(plugin):
    pod = {
        "serviceAccountName": "old",
        "imagePullSecrets": [{"name": "old"}],
        "volumes": [
            {"name": "a", "persistentVolumeClaim": {"claimName": "old"}},
            {"name": "b", "secret": {"secretName": "old"}},
            {"name": "c", "projected": {"sources": [{"secret": {"name": "old"}}, {"configMap": {"name": "old"}}]}},
            {"name": "d", "csi": {"driver": "d", "nodePublishSecretRef": {"name": "old"}}},
        ],
    }
    jobs = [replicated("dataset-initializer", "dataset-initializer"), replicated(container={"env": reads("old")})]
    initializer = {"dataset": {"storageUri": "hf://a/b", "secretRef": {"name": "old"}}}
    sources = [
        trainjob("base", {"name": "a"}, {"initializer": initializer, **patched(pod)}),
        trainjob("library", {"name": "b"}),
        *load((ROOT / "examples/legacy/pytorch-master.yaml").read_text()),
    ]
    sources[2]["spec"]["pytorchReplicaSpecs"]["Worker"]["template"]["spec"].update(pod)
    objects = [named("old", kind) for kind in ("ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim")]
    files = base("app", "namePrefix: p-\nnameSuffix: -s", runtime(jobs=jobs), *sources, *objects) | {
        "app/trainrender.yaml": "{apiVersion: trainrender/v1, kind: RenderConfig, spec: {runtimes: [r.yaml], templates: t}}",
        "app/r.yaml": dump(runtime(jobs=[replicated(pod=pod)], metadata={"name": "library"})),
        "app/t/patches/a.yaml.j2": "spec: {replicatedJobs: [{name: {{ replicated_jobs[-1] }}, template: {spec: {template: {spec: {volumes: [{name: t, configMap: {name: old}}]}}}}}]}",
    }
    jobsets = [json.dumps(item) for item in plugin(files) if item["kind"] == "JobSet"]
    assert sorted(text.count('"p-old-s"') for text in jobsets) == [8, 8, 10]
    assert not any('"old"' in text for text in jobsets)


@pytest.mark.parametrize("kind", ["", "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component}"])
def test_a_hash_is_followed_and_the_name_of_the_job_stays(kind, plugin, folder):
    source = job("settings", "elsewhere", name="run", annotations={"trainrender/name-hash": "true"})
    files = base("app", SETTINGS + kind.strip("{}").replace(", ", "\n"), source)
    objects = plugin(files)
    name = only(render(source), "JobSet")["metadata"]["name"]
    assert name != "run"
    assert names_read(objects) == {name: [only(objects, "ConfigMap")["metadata"]["name"], "elsewhere"]}
    assert sorted(path.name for path in (folder({}) / "app").iterdir()) == ["all.yaml", "kustomization.yaml"]


@pytest.mark.parametrize(
    "text", ["\ta\n b \n\n", "\n  a", "yes", "010", "1e3", "2024-01-01", "a\r\nb", "\u2028\U0001f600"]
)
def test_a_hash_is_followed_whatever_it_is_of(text, plugin):
    files = base("app", "configMapGenerator: [{name: settings, files: [lr]}]", job("settings")) | {"app/lr": text}
    objects = plugin(files)
    assert names_read(objects) == {"demo": [only(objects, "ConfigMap")["metadata"]["name"]]}


def test_each_base_keeps_its_own(plugin):
    files = base("app", "namePrefix: p-\nbases: [../a, ../b, ../c]", job("x"), named("x"))
    files |= base("a", "namePrefix: a-", job("x"), named("x")) | base("b", "nameSuffix: -b", job("x"), named("x"))
    files |= base("c", "namePrefix: c-", job("x"))
    wanted = {"p-demo": ["p-x"], "p-a-demo": ["p-a-x"], "p-demo-b": ["p-x-b"], "p-c-demo": ["p-x"]}
    assert names_read(plugin(files)) == wanted


def test_a_runtime_keeps_that_of_its_own_base(plugin):
    shared = runtime(jobs=[replicated(container={"env": [{**reads("x")[0], "name": "R"}]})])
    files = {"app/kustomization.yaml": "resources: [../a, ../r]"} | base("r", "namePrefix: r-", shared, named("x"))
    files |= base("a", "namePrefix: a-", trainjob(env=reads("x")), named("x"))
    assert names_read(plugin(files)) == {"a-demo": ["r-x", "a-x"]}


def test_only_the_namespace_of_the_job_counts(plugin):
    documents = [job("x", "z"), job("x", "z", name="far", namespace="far"), named("x"), named("z", namespace="far")]
    assert names_read(plugin(base("app", "namePrefix: p-", *documents))) == {
        "p-demo": ["p-x", "z"],
        "p-far": ["x", "p-z"],
    }


def test_a_name_that_could_mean_two_is_an_error(folder):
    files = base("app", "bases: [../a, ../b]", job("x"))
    files |= base("a", "namePrefix: a-", named("x")) | base("b", "namePrefix: b-", named("x"))
    assert "could mean a-x or b-x" in argocd(folder(files) / "app", code=1).stderr


@pytest.mark.parametrize("rules", ["", "configurations: [names.yaml]"])
def test_no_name_is_renamed_twice(rules, plugin):
    files = base("app", f"namePrefix: p-\n{rules}", job("x", "p-x"), named("x"), named("p-x"))
    assert names_read(plugin(files | {"app/names.yaml": documented_rule()})) == {"p-demo": ["p-x", "p-p-x"]}


def test_our_own_objects_keep_their_names(plugin):
    files = base("app", "bases: [../a]", trainjob("mpi-distributed")) | base(
        "a", "namePrefix: a-", named("demo-mpi-hostfile")
    )
    files["app/trainrender.yaml"] = "{apiVersion: trainrender/v1, kind: RenderConfig, spec: {sshKeys: external}}"
    assert pod_of(plugin(files), "launcher")["volumes"][1]["configMap"]["name"] == "demo-mpi-hostfile"


def test_what_only_looks_like_a_path_is_let_through(plugin):
    rules = """
sortOptions: {order: fifo}
commonAnnotations: {path: /etc, env: prod}
labels: [{pairs: {a: b}, fields: [{path: /spec/labels, kind: Other}]}]
patchesStrategicMerge: ['{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, data: {lr: %s}}']
namePrefix: p-
""" % ("z" * 300)
    objects = plugin(base("app", rules, job("x"), named("x")))
    assert [item["kind"] for item in objects] == ["JobSet", "ConfigMap"]
    assert names_read(objects) == {"p-demo": ["p-x"]}


def test_any_folder_can_be_built_with_no_root(cli, folder, monkeypatch):
    folder(base("some/app", "namePrefix: p-", job("x"), named("x")))
    monkeypatch.setenv("PATH", environment()["PATH"])
    assert names_read(load(cli("render", "-k", "some/app").out)) == {"p-demo": ["p-x"]}


def documented_rule():
    return re.search(r"```yaml\n(nameReference:.*?)```", (ROOT / "docs/tools/kustomize.md").read_text(), re.S)[1]


@pytest.mark.parametrize(("rules", "code"), [("", 1), ("configurations: [names.yaml]", 0)])
def test_a_pipe_warns_until_kustomize_is_told(rules, code, folder):
    root = folder(base("app", SETTINGS + rules, job("settings")) | {"app/names.yaml": documented_rule()})
    built = run(program("kustomize"), "build", root / "app").stdout
    done = run("trainrender", "--strict", stdin=built, env=environment(), code=code)
    assert ("[renamed-reference]" in done.stderr) == bool(code)


def priority_class(name):
    return {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": 1}


@pytest.mark.parametrize("namespace", ["ml", "far"])
@pytest.mark.parametrize(("of_gang", "of_pods"), [("high", "low"), ("high", "high"), ("high", "elsewhere")])
def test_a_priority_class_is_followed_by_the_pods_and_their_gang(of_gang, of_pods, namespace, plugin):
    (source,) = load((ROOT / "examples/legacy/pytorch-master.yaml").read_text())
    source["spec"]["runPolicy"] = {"schedulingPolicy": {"priorityClass": of_gang}}
    for role in source["spec"]["pytorchReplicaSpecs"].values():
        role["template"]["spec"].update(priorityClassName=of_pods, schedulerName="volcano")
    rules = f"namePrefix: p-\nnamespace: {namespace}"
    config = "{apiVersion: trainrender/v1, kind: RenderConfig, spec: {gangScheduler: volcano}}"
    files = base("app", rules, source, priority_class("high"), priority_class("low"))
    objects = plugin(files | {"app/trainrender.yaml": config})
    assert only(objects, "PodGroup")["spec"]["priorityClassName"] == "p-high"
    assert pod_of(objects, "worker")["priorityClassName"] == (of_pods if of_pods == "elsewhere" else f"p-{of_pods}")


def test_a_priority_class_in_doubt_is_one_error(folder):
    shared = runtime(jobs=[replicated(pod={"priorityClassName": "high", "schedulerName": "volcano"})])
    shared["spec"]["podGroupPolicy"] = {"volcano": {}}
    files = base("app", "bases: [../a, ../b]", shared, trainjob())
    files |= base("a", "namePrefix: a-", priority_class("high")) | base("b", "namePrefix: b-", priority_class("high"))
    assert argocd(folder(files) / "app", code=1).stderr.count("a-high or b-high") == 1


def test_a_locked_job_keeps_the_generated_config_map_that_it_reads(cli, folder, monkeypatch):
    monkeypatch.setenv("PATH", environment()["PATH"])
    folder(
        base("app", SETTINGS, job("settings"))
        | {"trainrender.yaml": config(kustomize="app", outputDir="out", lock=True)}
    )
    assert cli("build").code == 0
    before = tree()
    commit()
    edit("app/kustomization.yaml", "literals: [", "literals: [more=1, ")
    assert cli("build").code == 0
    assert before.items() < tree().items()
    assert cli("build", "--check").code == 0
    assert cli("diff", "--base=HEAD", "--fail-on=refused").code == 0
    assert cli("build", "--update=*").code == 0
    assert len(tree()) == len(before)
    assert "1 refused" in cli("diff", "--base=HEAD").out


def test_a_sweep_gets_the_config_map_of_its_own_base(plugin):
    sweep = job("settings", annotations={"trainrender/sweep": "LR: [1]"})
    files = base("app/a", f"namePrefix: a-\n{SETTINGS}", sweep) | base("app/b", "", named("settings"))
    (names,) = names_read(plugin(files | {"app/kustomization.yaml": "resources: [a, b]"})).values()
    assert re.fullmatch(r"a-settings-\w{10}", *names)


def test_a_renamed_claim_is_counted(plugin):
    objects = plugin(base("app", "namePrefix: prod-", *load((ROOT / "examples/accelerators/claim.yaml").read_text())))
    assert env_of(main_of(objects))["DMLC_NUM_WORKER"] == "8"


@pytest.mark.parametrize("prefix", ["", "prod-"])
def test_an_mpijobs_own_generated_config_is_not_taken_for_the_operators(prefix, plugin):
    source = legacy("MPIJob", container={"envFrom": [{"configMapRef": {"name": "demo-config"}}]}, Launcher=1, Worker=1)
    rules = f"namePrefix: '{prefix}'\nnamespace: ml\n{SETTINGS.replace('settings', 'demo-config')}"
    (read,) = main_of(plugin(base("app", rules, source)), "launcher")["envFrom"]
    assert re.fullmatch(rf"{prefix}demo-config-\w{{10}}", read["configMapRef"]["name"])
