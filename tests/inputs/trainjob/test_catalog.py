"""A job's runtime is found in the input, the library or the bundled ones."""

import pytest

from tests.manifests import (
    attempt,
    codes,
    dump,
    main_of,
    refusal,
    render,
    replicated,
    runtime,
    trainjob,
)
from trainrender.inputs.trainjob.catalog import Catalog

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


def test_many_copies_of_a_runtime_are_compared_once(monkeypatch):
    calls, prepared = [], Catalog.prepared
    monkeypatch.setattr(Catalog, "prepared", lambda self, document: calls.append(1) or prepared(self, document))
    jobs = [trainjob(metadata={"name": f"job-{index}", "namespace": f"team-{index}"}) for index in range(100)]
    assert len(render(*(runtime() for _ in jobs), *jobs)) == len(calls) == 100


def test_only_the_first_misspelt_names_are_searched_for():
    runtimes = [runtime(metadata={"name": f"base-{index}"}) for index in range(30)]
    jobs = [trainjob(f"bse-{index}", {"name": f"job-{index}"}) for index in range(30)]
    fixes = [found.fix for found in attempt(*runtimes, *jobs).findings]
    assert fixes[:20] == [f"did you mean base-{index}?" for index in range(20)]
    assert set(fixes[20:]) == {"add it to the input, or pass its file with --runtimes"}
