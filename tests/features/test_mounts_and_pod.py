"""trainrender/mounts and trainrender/pod are short for a last runtime patch."""

import pytest

from tests.manifests import (
    attempt,
    dump,
    legacy,
    main_of,
    mpi_runtime,
    only,
    patched,
    pod_of,
    refusal,
    render,
    replicated,
    runtime,
    trainjob,
)
from tests.repositories import HASHED, locked_config, runtime_with, tree

MOUNTS, POD = "trainrender/mounts", "trainrender/pod"
ANNOTATIONS = {
    MOUNTS: "/data: imagenet\n/ckpt: {persistentVolumeClaim: {claimName: imagenet}, subPath: a, readOnly: yes}\n/tmp/x: {emptyDir: {}}\n/tmp_x: {emptyDir: {}}",
    POD: "nodeSelector: {pool: h100}\ntolerations: [{key: a}]\ncontainers: [{name: node, securityContext: {runAsUser: 0}}]",
}
EQUIVALENT = {
    "nodeSelector": {"pool": "h100"},
    "tolerations": [{"key": "a"}],
    "volumes": [
        {"name": "mount-ckpt", "persistentVolumeClaim": {"claimName": "imagenet"}},
        {"name": "mount-tmp-x", "emptyDir": {}},
        {"name": "mount-tmp-x-2", "emptyDir": {}},
    ],
    "containers": [
        {
            "name": "node",
            "securityContext": {"runAsUser": 0},
            "volumeMounts": [
                {"name": "mount-ckpt", "mountPath": "/ckpt", "subPath": "a", "readOnly": True},
                {"name": "mount-tmp-x", "mountPath": "/tmp/x"},
                {"name": "mount-tmp-x-2", "mountPath": "/tmp_x"},
            ],
        }
    ],
}
# A patch may mount a volume only once, so the claim's second path takes a second patch.
AGAIN = {"containers": [{"name": "node", "volumeMounts": [{"name": "mount-ckpt", "mountPath": "/data"}]}]}
EARLIER = {"nodeSelector": {"pool": "a100", "zone": "a"}}


def annotated(annotations, uses="base", **fields):
    return trainjob(uses, {"annotations": annotations, "namespace": "ml"}, **fields)


def sorted_mounts(objects):
    jobset = only(objects, "JobSet")
    for job in jobset["spec"]["replicatedJobs"]:
        job["template"]["spec"]["template"]["spec"]["containers"][0].get("volumeMounts", []).sort(
            key=lambda each: each["mountPath"]
        )
    return jobset


@pytest.mark.parametrize(
    ("uses", "jobs"),
    [
        ("torch-distributed", ["node"]),
        ("torch-elastic", ["node"]),
        ("paddle-distributed", ["node"]),
        ("mpi-distributed", ["launcher", "node"]),
        ("torchtune-llama3.2-1b", ["node"]),
    ],
)
def test_they_give_the_jobset_of_the_equivalent_patch(uses, jobs):
    trainer = {"numNodes": 2, "command": ["a"]}
    entries = [entry for job in jobs for entry in patched(EARLIER, job=job)["runtimePatches"]]
    short = annotated(ANNOTATIONS, uses, spec={"runtimePatches": numbered(entries)}, **trainer)
    entries += [entry for job in jobs for entry in patched(EQUIVALENT, AGAIN, job=job)["runtimePatches"]]
    long = annotated({}, uses, spec={"runtimePatches": numbered(entries)}, **trainer)
    assert sorted_mounts(render(short)) == sorted_mounts(render(long))


def numbered(entries):
    return [entry | {"manager": f"example.com/m{number}"} for number, entry in enumerate(entries)]


def test_a_runtimes_are_defaults():
    base = runtime(
        metadata={
            "annotations": {
                MOUNTS: "{/data: {nfs: {server: a, path: /a}, readOnly: true}, /cache: cache, /logs: logs}",
                POD: "nodeSelector: {pool: a, zone: a, os: a}",
            }
        }
    )
    job = annotated(
        {MOUNTS: "{/data: mine, /logs: null}", POD: "nodeSelector: {pool: b}"},
        spec=patched({"nodeSelector": {"zone": "c"}}),
    )
    objects = render(base, job)
    assert pod_of(objects)["nodeSelector"] == {"pool": "b", "zone": "c", "os": "a"}
    assert main_of(objects)["volumeMounts"] == [
        {"name": "mount-cache", "mountPath": "/cache"},
        {"name": "mount-data", "mountPath": "/data"},
    ]
    assert [each["persistentVolumeClaim"]["claimName"] for each in pod_of(objects)["volumes"]] == ["cache", "mine"]
    assert len(pod_of(render(base, trainjob()))["volumes"]) == 3
    assert pod_of(render(base, annotated({MOUNTS: "", POD: ""}))).keys().isdisjoint(["volumes", "nodeSelector"])


def test_they_reach_no_other_job():
    base = runtime(
        jobs=[replicated("dataset-initializer", "dataset-initializer"), replicated("side", None), replicated()]
    )
    objects = render(base, annotated(ANNOTATIONS))
    assert [name for name in ("dataset-initializer", "side", "node") if "volumes" in pod_of(objects, name)] == ["node"]
    assert "volumes" in pod_of(render(mpi_runtime(), annotated(ANNOTATIONS)), "launcher")


JOB = """\
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: sft
  annotations:
    trainrender/{key}: | # a comment
      {first}
      {second}
spec:
  runtimeRef: {{name: torch-distributed}}
  trainer: {{command: [a]}}
"""


@pytest.mark.parametrize(
    ("key", "second", "words"),
    [
        ("pod", "nodeSelecter: {a: b}", "did you mean nodeSelector?"),
        ("pod", "hostNetwork: true", "may not set this; put it in the runtime's template [unknown-field]"),
        ("pod", "nodeSelector: {pool=h100}", "has no value"),
        ("mounts", "/b:", "names no volume"),
        ("mounts", "/a/: other", "is listed twice"),
        ("mounts", "/b: claim:ro", "no claim can be named 'claim:ro'"),
        ("pod", "nodeSelector: {a: 'b c'}", "[invalid-"),
        ("pod", "containers: [{name: node, env: [{name: A}]}]", "use spec.trainer.env"),
        ("pod", "containers: [{name: main}]", "has no container 'main'"),
        ("pod", "serviceAccountName: b", "[duplicate-key]"),
        ("pod", "a: b: c", "[yaml-syntax]"),
        ("mounts", "data: claim", "must be an absolute path"),
        ("mounts", "/b: {emptyDirr: {}}", "did you mean emptyDir?"),
        ("mounts", "/b: {readOnly: true}", "must have one volume source"),
        ("mounts", "/b: {emptyDir: {}, nfs: {server: a, path: /a}}", "must have one volume source"),
        ("mounts", "/b: {emptyDir: {}, subPath: ../a}", ".subPath"),
        ("mounts", "/b: [a]", "[wrong-type]"),
        ("mounts", "/b: {emptyDir: {sizeLimit: 5m}}", "[amount-too-small]"),
    ],
)
def test_a_fault_is_reported_at_its_own_line(key, second, words):
    first = "serviceAccountName: a" if key == "pod" else "/a: claim"
    found = attempt(JOB.format(key=key, first=first, second=second)).findings[0]
    assert words in str(found)
    assert (found.line, found.path.startswith(f"metadata.annotations[trainrender/{key}]")) == (8, True)


@pytest.mark.parametrize("key", [MOUNTS, POD])
@pytest.mark.parametrize("value", ["imagenet", "[a]", {"/data": "a"}])
def test_another_shape_is_refused(key, value):
    assert refusal(runtime(), annotated({key: value})).code == "wrong-type"


@pytest.mark.parametrize("value", ["/data:imagenet", "/data: a, /logs: b"])
def test_a_fault_of_the_whole_comes_with_an_example(value):
    assert "`/data: CLAIM`" in refusal(runtime(), annotated({MOUNTS: value})).fix


@pytest.mark.parametrize("key", [MOUNTS, POD])
def test_a_legacy_kind_is_sent_to_its_pod_template(key):
    job = legacy("PyTorchJob", Master=1)
    job["metadata"]["annotations"] = {key: "a: b"}
    assert "spec.pytorchReplicaSpecs.<role>.template" in refusal(job).fix


def test_their_meaning_enters_the_hash_and_their_spelling_does_not():
    def name(own=None, default=None):
        base = runtime(metadata={"annotations": {MOUNTS: default}})
        return only(render(base, annotated(HASHED["annotations"] | {MOUNTS: own})), "JobSet")["metadata"]["name"]

    assert len({name(), name("/a: b"), name("/a: c"), name("/a: b", "/c: d"), name(None, "/c: d")}) == 5
    assert name("/a: b\n/c: d") == name('{"/c": d, /a: b} # the same')


def test_respelling_them_leaves_a_locked_job_alone(cli, folder):
    folder(
        {
            "trainrender.yaml": locked_config(),
            "runtime.yaml": runtime_with("a:1"),
            "jobs/a.yaml": dump(annotated({MOUNTS: "/a: b\n/c: d"})),
        }
    )
    cli("build")
    before = tree()
    folder({"runtime.yaml": runtime_with("a:2"), "jobs/a.yaml": dump(annotated({MOUNTS: "{/c: d, /a: b}"}))})
    assert cli("build").code == 0
    assert tree() == before
