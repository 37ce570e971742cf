import pytest

from tests.manifests import dump, legacy, load, runtime, trainjob

LABELS = {"labels": {"a": "b"}}


def old_runtime(name, **metadata):
    return runtime({"torch": {"numProcPerNode": "auto"}}, metadata={"name": name, **metadata})


@pytest.mark.parametrize("value", ["true", True, "True"])
def test_what_is_left_to_trainer_is_left_alone(value, cli, folder):
    skip = {"annotations": {"trainrender/skip": value}}
    job, runtimes = dump(trainjob("base", skip, LABELS)), dump(old_runtime("base"), old_runtime("own", **skip))
    root = folder({"job.yaml": job, "runtimes.yaml": runtimes, "other.yaml": dump(old_runtime("other"))})
    run = cli("migrate", ".", "--strict")
    assert (run.code, run.err.count("[no-migration]"), run.err.count("[migrated]")) == (0, 3, 1)
    assert ((root / "job.yaml").read_text(), (root / "runtimes.yaml").read_text()) == (job, runtimes)


def test_only_the_skipped_item_of_a_list_is_left(cli, folder):
    items = [trainjob("base", {"annotations": {"trainrender/skip": value}}, LABELS) for value in ("true", "false")]
    root = folder({"a.yaml": dump({"apiVersion": "v1", "kind": "List", "items": items})})
    assert cli("migrate", ".").code == 0
    assert ["labels" in item["spec"] for item in load((root / "a.yaml").read_text())[0]["items"]] == [True, False]


@pytest.mark.parametrize(
    ("job", "words"),
    [
        (legacy("PyTorchJob", Master=1), "needs no migration"),
        (legacy("MPIJob", Launcher=1), "needs no migration"),
        (legacy("MPIJob", Launcher=1) | {"apiVersion": "kubeflow.org/v1"}, "only TrainJobs and runtimes"),
    ],
)
def test_a_legacy_kind_gets_a_note(job, words, cli, folder):
    root = folder({"a.yaml": dump(job)})
    run = cli("migrate", ".", "--strict")
    assert (run.code, (root / "a.yaml").read_text()) == (0, dump(job))
    assert words in run.err
