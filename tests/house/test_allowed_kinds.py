"""allowKinds says what a repository may hold beside its jobs."""

from pathlib import Path

import pytest

from tests.manifests import codes, dump, runtime, trainjob
from tests.objects import BINDING, CONFIG
from tests.repositories import commit, jobset_in, locked_config, runtime_with
from trainrender.documents import Document
from trainrender.lock.seal import read_seal, seal_of, with_seal

SKIPPED = trainjob("torch-distributed", {"name": "left", "annotations": {"trainrender/skip": "true"}})


@pytest.fixture
def build(cli, folder):
    def run(files, **settings):
        project = {"trainrender.yaml": locked_config(**settings), "runtime.yaml": runtime_with("image:1")}
        folder(project | {"jobs/a.yaml": dump(trainjob())} | {name: dump(item) for name, item in files.items()})
        return cli("build")

    return run


@pytest.mark.parametrize("place", ["jobs/b.yaml", "out/deep/b.yaml"])
@pytest.mark.parametrize("item", [CONFIG, runtime(metadata={"name": "own"}), SKIPPED], ids=lambda item: item["kind"])
@pytest.mark.parametrize("allowed", [[], ["Secret"]])
def test_a_kind_must_be_listed(place, item, allowed, build):
    refused = build({place: item}, allowKinds=allowed)
    assert refused.code == 1
    assert f"{place}:2: error: {item['kind']}" in refused.err
    assert not Path("out/demo.yaml").exists()
    assert build({place: item}, allowKinds=[item["kind"]]).code == build({place: item}).code == 0


def test_allow_skip_allows_a_skipped_job(build):
    assert build({"jobs/b.yaml": SKIPPED}, allowKinds=[], allowSkip=True).code == 0


def test_a_program_can_set_it():
    assert codes(CONFIG, allow_kinds=()) == ["kind-refused"]


def test_without_it_a_note_tells_of_a_runtime_that_is_replaced(build):
    assert "takes the place of ClusterTrainingRuntime base (runtime.yaml:1)" in build({"jobs/b.yaml": runtime()}).err
    Path("jobs/b.yaml").write_text(Path("runtime.yaml").read_text())
    assert "runtime-replaced" not in build({}).err


def test_a_forged_seal_smuggles_no_object_past_the_gate(build, cli, folder):
    build({}, allowKinds=[])
    commit()
    jobset = Document(jobset_in("out/demo.yaml"))
    extra = Document(BINDING | {"metadata": {"name": "a", "annotations": {"trainrender/source": "TrainJob/demo"}}})
    seal = read_seal(jobset)
    folder(
        {
            "out/demo.yaml": dump(
                extra.data, with_seal(jobset, seal_of([extra, jobset], seal.source, seal.entries, "")).data
            )
        }
    )
    assert "[kind-refused]" in cli("diff", "--base=HEAD").err
