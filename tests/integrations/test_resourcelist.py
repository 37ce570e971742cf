"""The KRM function protocol. tests/e2e runs it under kustomize and kpt."""

import textwrap

import pytest

from tests.manifests import dump, load, only, runtime, trainjob

JOB = trainjob("torch-distributed")
KUSTOMIZE = {"annotations": {"kustomize.config.k8s.io/id": "x"}}
LOCAL = "config.kubernetes.io/local-config"


def wrapped(*items, **fields):
    return dump({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": list(items), **fields})


def answer(run):
    (resource_list,) = load(run.out)
    assert resource_list["kind"] == "ResourceList"
    return resource_list


@pytest.mark.parametrize(
    ("config", "namespace"),
    [
        (None, None),
        ({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "function-input"}, "data": {}}, None),
        (
            {
                "apiVersion": "v1",
                "kind": "ConfigMap",
                "data": {"namespace": "a", "strict": "true", "ignore": "ttl, older-api"},
            },
            "a",
        ),
        ({"apiVersion": "trainrender/v1", "kind": "RenderConfig", "spec": {"namespace": "a"}}, "a"),
    ],
)
def test_the_function_config_may_be_absent_a_configmap_or_ours(config, namespace, cli):
    assert (
        only(answer(cli(stdin=wrapped(JOB, functionConfig=config)))["items"], "JobSet")["metadata"].get("namespace")
        == namespace
    )


def test_on_failure_the_items_come_back_unchanged_with_results(cli):
    bad = trainjob(
        "torch-distributed", {"name": "bad", "annotations": {"internal.config.kubernetes.io/path": "a.yaml"}}, numNode=2
    )
    run = cli(stdin=wrapped(JOB, bad))
    assert (run.code, answer(run)["items"]) == (1, [JOB, bad])
    assert answer(run)["results"] == [
        {
            "severity": "error",
            "message": "unknown field; did you mean numNodes?",
            "tags": {"code": "unknown-field"},
            "file": {"path": "a.yaml"},
            "field": {"path": "spec.trainer.numNode"},
            "resourceRef": {"apiVersion": bad["apiVersion"], "kind": "TrainJob", "name": "bad"},
        }
    ]
    assert run.err.startswith("a.yaml: error: TrainJob bad:")


def test_a_bad_config_also_returns_the_items(cli):
    run = cli(
        stdin=wrapped(JOB, functionConfig={"apiVersion": "v1", "kind": "ConfigMap", "data": {"sshKey": "random"}})
    )
    assert (run.code, answer(run)["items"]) == (1, [JOB])
    assert "data.sshKey: unknown field; did you mean sshKeys?" in run.err


def test_inputs_are_dropped_only_for_kustomize_or_on_request(cli):
    def kinds(*argv, metadata=None):
        return [
            item["kind"] for item in answer(cli(*argv, stdin=wrapped(runtime(), trainjob(metadata=metadata))))["items"]
        ]

    assert kinds() == kinds("--inputs=keep", metadata=KUSTOMIZE) == ["ClusterTrainingRuntime", "TrainJob", "JobSet"]
    assert kinds(metadata=KUSTOMIZE) == kinds("--inputs=drop") == ["JobSet"]


def test_an_orphan_is_pruned_only_where_inputs_are_kept(cli):
    (orphan,) = load(cli(stdin=dump(JOB)).out)
    other = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}
    pruned = answer(cli(stdin=wrapped(orphan, other)))
    assert (pruned["items"], pruned["results"][0]["tags"]) == ([other], {"code": "pruned"})
    assert orphan in answer(cli(stdin=wrapped(orphan, {**other, "metadata": {"name": "a", **KUSTOMIZE}})))["items"]


@pytest.mark.parametrize(
    "metadata",
    [
        "metadata:  # who\n  name: demo\n  annotations:\n    # why\n    a: 'b'",
        "metadata: {name: demo, annotations: {a: 'b'}}  # who",
        "metadata: {name: demo, annotations: {}}",
        "metadata:\n    name: 'demo'",
        "metadata:\n  name: demo\n  annotations:",
        "metadata:\n  annotations:  # none yet\n  name: demo",
        "metadata:\n  name: demo\n  annotations: null",
        "metadata: {name: demo, annotations: ~}",
        "metadata: {annotations: , name: demo}",
        f"metadata:\n  name: demo\n  annotations:\n    '{LOCAL}':",
        f"metadata:\n  name: demo\n  annotations: {{{LOCAL}: 'false'}}",
        "metadata: &unused\n  name: demo\n  annotations: &too\n    a: b",
    ],
)
def test_a_kept_job_gains_only_the_mark(metadata, cli):
    job = f"apiVersion: trainer.kubeflow.org/v1alpha1\nkind: TrainJob\n{metadata}\nspec:\n  runtimeRef: {{name: torch-distributed}}\n"
    run = cli(stdin=f"kind: ResourceList\nitems:\n-{textwrap.indent(job, '  ')[1:]}")
    (wanted,) = load(job)
    wanted["metadata"]["annotations"] = {**(wanted["metadata"].get("annotations") or {}), LOCAL: "true"}
    assert answer(run)["items"][0] == wanted
    assert "{name: torch-distributed}" in run.out
    assert cli(stdin=run.out).out == run.out


def test_a_job_that_cannot_be_marked_keeps_its_text(cli):
    job = "apiVersion: trainer.kubeflow.org/v1alpha1\nkind: TrainJob\nmetadata: {name: a, annotations: &same {a: b}, labels: *same}\nspec: {runtimeRef: {name: jax-distributed}}\n"
    item = f"-{textwrap.indent(job, '  ')[1:]}"
    run = cli(stdin=f"kind: ResourceList\nitems:\n{item}")
    assert (run.code, item in run.out, "[not-marked]" in run.err) == (0, True, True)


def test_an_alias_never_crosses_items(cli):
    text = "kind: ResourceList\nitems:\n- {apiVersion: v1, kind: A, data: &a {b: c}}\n- {apiVersion: v1, kind: B, data: &a {d: e}}\n- {apiVersion: v1, kind: C, data: *a}\n"
    out = cli(stdin=text).out
    assert "*a" not in out
    assert out.endswith("kind: C\n  data:\n    d: e\n")


def test_validate_echoes_the_items(cli):
    assert answer(cli("validate", stdin=wrapped(JOB)))["items"] == [JOB]


def test_two_prefixed_runtimes_are_told_apart_by_their_prefixes(cli):
    def renamed(prefix, name):
        notes = {"internal.config.kubernetes.io/previousNames": name, "internal.config.kubernetes.io/prefixes": prefix}
        return {"name": prefix + name, "annotations": KUSTOMIZE["annotations"] | notes}

    runtimes = [runtime({"jax": {}}, metadata=renamed("a-", "base")), runtime(metadata=renamed("b-", "base"))]
    assert "PET_NNODES" in cli(stdin=wrapped(*runtimes, trainjob(metadata=renamed("b-", "demo")))).out
    assert "runtime-ambiguous" in cli(stdin=wrapped(*runtimes, trainjob(metadata=renamed("c-", "demo")))).err


def test_a_key_that_is_written_into_a_package_gets_a_warning(cli, seeded):
    def warns(*argv, metadata=None):
        return "[key-in-package]" in cli(*argv, stdin=wrapped(trainjob("mpi-distributed", metadata))).err

    assert warns()
    assert warns("--ssh-keys=random")
    assert not warns("--ssh-keys=external")
    assert not warns(metadata=KUSTOMIZE)
