"""A stream from `kustomize build` may name objects by what they were called before."""

import pytest

from tests.manifests import codes, dump, legacy, patched, replicated, runtime, trainjob


def job(*secrets, name="sft", **metadata):
    env = [{"name": f"V{i}", "valueFrom": {"secretKeyRef": {"name": s, "key": "k"}}} for i, s in enumerate(secrets)]
    return trainjob("torch-distributed", {"name": name, **metadata}, env=env)


def named(name, kind="Secret", **metadata):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, **metadata}}


@pytest.mark.parametrize("name", ["prod-token", "token-v2", "token-cgc742g668", "a-b-token-v2-cgc742g668"])
def test_the_warning_names_the_field_the_object_and_the_fix(name, cli):
    run = cli(stdin=dump(job("token"), named(name)))
    assert run.code == 0
    for words in ("spec.trainer.env[0].valueFrom.secretKeyRef.name", name, "nameReference", "[renamed-reference]"):
        assert words in run.err


@pytest.mark.parametrize(
    ("kind", "pod"),
    [
        ("ServiceAccount", {"serviceAccountName": "a"}),
        ("PersistentVolumeClaim", {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "a"}}]}),
        ("ConfigMap", {"volumes": [{"name": "v", "projected": {"sources": [{"configMap": {"name": "a"}}]}}]}),
        ("Secret", {"imagePullSecrets": [{"name": "a"}]}),
    ],
)
def test_each_kind_is_looked_for(kind, pod):
    assert codes(trainjob("torch-distributed", spec=patched(pod)), named("p-a", kind)) == ["renamed-reference"]


@pytest.mark.parametrize(
    "documents",
    [
        [job("token"), named("tokenizer"), named("mytoken")],
        [job("token"), named("token"), named("prod-token")],
        [job("token"), named("prod-token", "ConfigMap")],
        [job("token", namespace="a"), named("prod-token", namespace="b")],
        [job("token", "hf-token"), named("hf-token")],
        [job("token", annotations={"trainrender/ignore": "renamed-reference"}), named("prod-token")],
        [
            trainjob("torch-distributed", spec=patched({"serviceAccountName": "default"})),
            named("a-default", "ServiceAccount"),
        ],
    ],
)
def test_no_false_alarm(documents):
    assert codes(*documents) == []


@pytest.mark.parametrize(("name", "warns"), [("hf-token", False), ("prod-token", True), ("a-token-cgc742g668", True)])
def test_files_need_a_hash_or_the_prefix_of_the_job(name, warns, cli, folder):
    folder({"all.yaml": dump(job("token", name="prod-sft"), named(name))})
    assert ("[renamed-reference]" in cli("render", "all.yaml").err) == warns


def test_kustomize_mends_the_output_of_a_transformer_itself(cli):
    items = [job("token", annotations={"kustomize.config.k8s.io/id": "a"}), named("token-cgc742g668")]
    run = cli(stdin=dump({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items}))
    assert (run.code, run.err) == (0, "")


@pytest.mark.parametrize(("present", "warns"), [("prod-high", True), ("high", False)])
def test_a_priority_class_counts_in_every_namespace(present, warns, cli):
    documents = [
        runtime(jobs=[replicated(pod={"priorityClassName": "high"})]),
        trainjob(metadata={"namespace": "far"}),
        {**named(present, "PriorityClass"), "apiVersion": "scheduling.k8s.io/v1"},
    ]
    run = cli("render", "--namespace=ml", stdin=dump(*documents))
    assert (run.code, "[renamed-reference]" in run.err) == (0, warns)


@pytest.mark.parametrize(
    ("name", "secret", "others", "found"),
    [
        ("prod-pi", "pi-ssh", [], ["renamed-job"]),
        ("pi-v2", "pi-ssh", [named("other")], ["renamed-job"]),
        ("prod-pi", "pi-ssh", [named("pi-ssh")], []),
        ("prod-pi", "pi-ssh", [named("prod-pi-ssh")], ["renamed-reference"]),
        ("prod-pi", "git-ssh", [], []),
        ("prod-pi", "pi-config", [], []),
        ("api", "pi-ssh", [], []),
    ],
)
def test_an_mpijob_may_name_the_operators_secret_by_a_former_name(name, secret, others, found):
    source = legacy("MPIJob", container={"envFrom": [{"secretRef": {"name": secret}}]}, Launcher=1)
    source = source | {"metadata": {"name": name}, "spec": source["spec"] | {"runLauncherAsWorker": True}}
    assert codes(source, *others) == found
