"""A locked job's labels, annotations and suspend reach its objects."""

import pytest

from tests.manifests import dump, legacy, main_of, mpi_runtime, only, runtime, trainjob
from tests.repositories import HASHED, jobset_in, locked_config, objects_of, tree

STATES = [
    ({}, False),
    ({"labels": {"a": "1", "b.io/c": ""}, "annotations": {"note": "x=1&y: 2\n"}}, True),
    ({"labels": {"a": "2"}}, False),
    ({}, False),
]


@pytest.mark.parametrize("kind", ["TrainJob", "MPIJob"])
def test_the_result_is_that_of_a_fresh_render_with_the_old_runtime(kind, build, folder):
    def job(metadata, suspend):
        if kind == "TrainJob":
            annotations = HASHED["annotations"] | metadata.get("annotations", {})
            return trainjob(metadata=metadata | {"annotations": annotations}, spec={"suspend": suspend})
        written = legacy(kind, {"runPolicy": {"suspend": suspend}}, Launcher=1, Worker=1)
        return written | {"metadata": written["metadata"] | metadata}

    folder({"runtime.yaml": dump(mpi_runtime())})
    expected = []
    for state in STATES:
        build(job(*state), flags=["--update=*"])
        expected.append(tree())
    folder({"runtime.yaml": "", "trainrender.yaml": locked_config(gangScheduler="volcano")})
    for state, wanted in zip(STATES, expected, strict=True):
        assert "holds back 1 job" in build(job(*state))
        assert tree() == wanted


@pytest.mark.parametrize("first", [{}, {"queue": "gpu"}, {"queue": "own"}])
@pytest.mark.parametrize("second", [{}, {"queue": "vip"}])
def test_a_label_that_a_template_enforces_stays(first, second, build, bump, folder):
    folder(
        {"t/patches/a.yaml.j2": "metadata: {labels: {queue: gpu}}", "trainrender.yaml": locked_config(templates="t")}
    )
    build(trainjob(metadata={"labels": first}))
    bump()
    build(trainjob(metadata={"labels": second | {"new": "1"}}))
    assert jobset_in("out/demo.yaml")["metadata"]["labels"] == {"queue": "gpu", "new": "1"}
    assert main_of(objects_of("out/demo.yaml"))["image"] == "image:1"


def test_a_label_edit_spares_what_a_template_set_on_a_supporting_object(build, folder):
    notes = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ name }}, labels: {team: platform}}"
    folder({"t/objects/a.yaml.j2": notes, "trainrender.yaml": locked_config(templates="t")})
    build(trainjob(metadata={"labels": {"team": "a", "stage": "1"}}))
    build(trainjob(metadata={"labels": {"team": "b", "stage": "2"}}))
    assert jobset_in("out/demo.yaml")["metadata"]["labels"] == {"team": "b", "stage": "2"}
    assert only(objects_of("out/demo.yaml"), "ConfigMap")["metadata"]["labels"] == {"team": "platform", "stage": "2"}


def test_the_queue_of_a_volcano_gang_is_source(build, folder):
    folder({"runtime.yaml": dump(runtime(gang={"volcano": {}}))})
    for queue in "ab":
        build(trainjob(metadata={"annotations": {"scheduling.volcano.sh/queue-name": queue}}))
        assert only(objects_of("out/demo.yaml"), "PodGroup")["spec"]["queue"] == queue


def test_the_queue_of_a_kai_gang_is_source(build, folder):
    folder({"runtime.yaml": dump(runtime(gang={"kai": {}}))})
    for queue in "ab":
        build(trainjob(metadata={"namespace": "ml", "labels": {"kai.scheduler/queue": queue}}))
        assert only(objects_of("out/ml/demo.yaml"), "PodGroup")["spec"]["queue"] == queue


@pytest.mark.parametrize(
    ("first", "later", "expected"),
    [("{{ labels.get('queue', 'gpu') }}", "{{ labels.get('queue', 'cpu') }}", "vip"), ("null", "gpu", "gpu")],
    ids=["default", "enforced since"],
)
def test_a_new_label_overrules_only_a_default(first, later, expected, build, folder):
    folder({"trainrender.yaml": locked_config(templates="t")})
    for value, labels in ((first, {}), (later, {"queue": "vip"})):
        folder({"t/patches/a.yaml.j2": f"metadata:\n  labels:\n    queue: {value}"})
        build(trainjob(metadata={"labels": labels}))
    assert jobset_in("out/demo.yaml")["metadata"]["labels"] == {"queue": expected}


def test_an_edit_that_a_template_overrules_gets_a_note(build, folder):
    folder({"t/patches/a.yaml.j2": "", "trainrender.yaml": locked_config(templates="t")})
    build(trainjob(spec={"suspend": True}))
    folder({"t/patches/a.yaml.j2": "{metadata: {labels: {queue: gpu}}, spec: {suspend: true}}"})
    notes = build(trainjob(metadata={"labels": {"queue": "vip", "a": "b"}})).splitlines()
    assert [note.split(": ")[3] for note in notes if "is not applied" in note] == [
        "metadata.labels.queue",
        "spec.suspend",
    ]
