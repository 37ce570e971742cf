"""No output has a file name that a tool reads specially, and one that release 0.2.0 gave such a name moves unharmed."""

import json
from pathlib import Path

import pytest

from tests.manifests import dump, trainjob
from tests.repositories import HASHED, commit, edit, git, locked_config, runtime_with, tree

OLD, NEW = "out/ml/kustomization.yaml", "out/ml/%6Bustomization.yaml"


def job(name="kustomization", **metadata):
    return dump(trainjob(metadata={"name": name, "namespace": "ml", **metadata}))


@pytest.fixture
def build(cli, folder):
    def run(files, **options):
        folder({"trainrender.yaml": locked_config(**options), "runtime.yaml": runtime_with("image:1"), **files})
        assert cli("build", "--strict").code == 0

    return run


@pytest.fixture
def released(build):
    """Commits a folder as 0.2.0 wrote it, and returns the job's bytes."""

    def run(lock=True, **metadata):
        build({"jobs/a.yaml": job(**metadata), "jobs/b.yaml": job("other", namespace="far")}, lock=lock)
        Path(NEW).rename(OLD)
        commit()
        return Path(OLD).read_bytes()

    return run


@pytest.mark.parametrize(
    ("source", "file"),
    [
        (job(), "ml/%6Bustomization.yaml"),
        (job(namespace=None), "%6Bustomization.yaml"),
        (job(None, generateName="kustomization-"), "ml/%6Bustomization.yaml"),
        (job("cloudbuild"), "ml/%63loudbuild.yaml"),
        (job("trainrender"), "ml/%74rainrender.yaml"),
        ("{apiVersion: a.io/v1, kind: Role, metadata: {name: myChart}}", "role_my%43hart.yaml"),
        (job("my-kustomization", namespace="kustomization"), "kustomization/my-kustomization.yaml"),
    ],
)
def test_a_special_name_is_escaped(source, file, build, cli):
    build({"jobs/a.yaml": source})
    assert set(tree()) == {".trainrender", file}
    assert cli("build", "--check").code == 0


@pytest.mark.parametrize("metadata", [{}, HASHED])
@pytest.mark.parametrize("lock", [True, False])
def test_an_earlier_file_moves_with_its_bytes_and_the_gate_sees_no_change(lock, metadata, released, cli):
    before = released(lock, **metadata)
    if lock:
        edit("runtime.yaml", "image:1", "image:2")
    assert cli("diff", "--base=HEAD").code == 0
    assert cli("build", "--check").code == 1
    assert cli("build", "--strict").code == 0
    assert (Path(NEW).read_bytes(), Path(OLD).exists()) == (before, False)
    assert cli("diff", "--base=HEAD").code == 0
    assert cli("build", "--check").code == 0


@pytest.mark.parametrize("lock", [True, False])
def test_a_run_with_some_of_the_sources_leaves_no_second_copy(lock, released, cli):
    before = released(lock)
    assert cli("render", "jobs/a.yaml", "--config=trainrender.yaml", "--output-dir=out").code == 0
    assert set(tree()) == {".trainrender", "ml/%6Bustomization.yaml", "far/other.yaml"}
    assert Path(NEW).read_bytes() == before


def test_a_run_without_its_source_keeps_the_file(released, cli):
    before = released()
    assert "[stale-files]" in cli("render", "jobs/b.yaml", "--config=trainrender.yaml", "--output-dir=out").err
    assert Path(OLD).read_bytes() == before


@pytest.mark.parametrize("is_moved", [True, False])
def test_an_output_without_a_seal_is_still_found_by_its_name(is_moved, released, cli, folder):
    before = released(lock=False)
    if is_moved:
        assert cli("build").code == 0
    folder({"trainrender.yaml": locked_config(), "runtime.yaml": runtime_with("image:2")})
    assert "[not-locked]" in cli("build").err
    assert (Path(NEW).read_bytes(), Path(OLD).exists()) == (before, False)


def test_the_gate_knows_a_removed_job_by_its_name(build, cli):
    build({"jobs/a.yaml": job(None, generateName="kustomization"), "jobs/.gitkeep": ""})
    commit()
    Path("jobs/a.yaml").unlink()
    (report,) = json.loads(cli("diff", "--base=HEAD", "--format=json").out)["jobs"]
    assert (report["verdict"], report["name"]) == ("removed", "kustomization")


def test_a_sparse_checkout_moves_the_file_that_it_has(released, cli):
    before = released()
    git("sparse-checkout", "set", "--no-cone", "/*", "!/jobs/b.yaml", "!/out/far")
    assert cli("build").code == 0
    assert Path(NEW).read_bytes() == before


def test_a_sparse_checkout_that_lacks_the_file_does_not_render_the_job_anew(released, cli):
    released()
    git("sparse-checkout", "set", "--no-cone", "/*", f"!/{OLD}")
    assert f"{OLD}: error: is left out" in cli("build").err
    assert not Path(NEW).exists()
