"""A job's runtime is found in the input, the library or the bundled ones."""

import pytest

from tests.manifests import (
    codes,
    dump,
    main_of,
    refusal,
    render,
    replicated,
    runtime,
    trainjob,
)

NAMESPACED = {"runtimeRef": {"name": "base", "kind": "TrainingRuntime"}}


def with_image(image, **fields):
    return runtime(jobs=[replicated(container={"image": image})], **fields)


def in_namespace(namespace):
    return with_image(namespace or "none", kind="TrainingRuntime", metadata={"namespace": namespace})


def test_the_input_beats_the_library_which_beats_the_bundled_runtimes(folder):
    name = {"name": "torch-distributed"}
    folder({"library/runtime.yaml": dump(with_image("library", metadata=name))})
    job = trainjob("torch-distributed")
    assert main_of(render(job, with_image("input", metadata=name), runtimes=["library"]))["image"] == "input"
    assert main_of(render(job, runtimes=["library"]))["image"] == "library"
    assert main_of(render(job))["image"].startswith("pytorch/")
    assert refusal(job, bundled_runtimes=False).code == "runtime-not-found"


def test_two_definitions_must_agree():
    assert main_of(render(trainjob(), with_image("a"), with_image("a")))["image"] == "a"
    assert refusal(trainjob(), with_image("a"), with_image("b")).code == "runtime-ambiguous"


@pytest.mark.parametrize(
    ("job_namespace", "offered", "outcome"),
    [
        ("a", ["b", "a", None], "a"),
        ("a", ["b", None], "none"),
        (None, ["b"], "b"),
        (None, ["a", "b"], "runtime-ambiguous"),
        ("a", ["b"], "runtime-not-found"),
    ],
)
def test_a_training_runtime_is_found_by_namespace(job_namespace, offered, outcome):
    documents = [trainjob(metadata={"namespace": job_namespace}, spec=NAMESPACED), *map(in_namespace, offered)]
    assert (codes(*documents) or [main_of(render(*documents))["image"]]) == [outcome]
