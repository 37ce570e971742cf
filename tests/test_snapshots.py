"""The exact bytes. They are interface: most of a JobSet is immutable. `make snapshots` rewrites them."""

import shutil

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from tests.manifests import ROOT, SEED, dump, trainjob
from tests.samples import EXAMPLES, RUNTIMES, example_arguments, job_on, ships_files

QUIET = "--ignore=shared-memory"  # a note. Heeding it would change the bytes of the bundled runtimes


class YamlFile(SingleFileSnapshotExtension):
    file_extension = _file_extension = "yaml"
    _write_mode = WriteMode.TEXT

    @classmethod
    def dirname(cls, *, test_location):
        return str(ROOT / "tests/snapshots" / test_location.basename)


@pytest.fixture
def snapshot_yaml(snapshot):
    return snapshot.use_extension(YamlFile)


@pytest.mark.parametrize("example", EXAMPLES)
def test_example(example, cli, seeded, snapshot_yaml):
    run = cli("render", *example_arguments(example), QUIET)
    assert (run.code, run.err) == (0, "")
    assert run.out == snapshot_yaml


@pytest.mark.parametrize("name", RUNTIMES)
def test_runtime(name, cli, seeded, snapshot_yaml):
    run = cli(QUIET, stdin=dump(job_on(name)))
    assert (run.code, run.err) == (0, "")
    assert run.out == snapshot_yaml


def test_hash_seed_and_locale_change_nothing(process):
    text = "---\n".join(
        path.read_text() for name in ("gang", "mpi", "torchtune") for path in (ROOT / "examples" / name).iterdir()
    )
    text += "---\n" + dump(trainjob("torch-distributed", args=["naïve 学習"]))
    settings = [("1", "C"), ("2", "C.UTF-8"), ("3", "tr_TR.ISO-8859-9")]
    runs = {
        process(
            stdin=text,
            PYTHONHASHSEED=seed,
            LC_ALL=locale,
            PYTHONUTF8="0",
            PYTHONCOERCECLOCALE="0",
            TRAINRENDER_SSH_SEED=SEED,
        )
        for seed, locale in settings
    }
    (run,) = runs
    assert run.code == 0
    assert "naïve 学習" in run.out


def test_the_runtime_may_stand_anywhere(cli):
    job, runtime = (ROOT / "examples/gang" / name for name in ("job.yaml", "runtime.yaml"))
    first = cli("render", runtime, job)
    assert "kind: JobSet" in first.out
    assert first == cli("render", job, runtime) == cli("render", job, "--runtimes", runtime)


@pytest.mark.parametrize("example", EXAMPLES)
def test_kept_inputs_give_their_own_output_back(example, cli, seeded, tmp_path):
    sources, *config = [*example_arguments(example), QUIET]
    first = cli("render", sources, *config, "--inputs=keep")
    assert "kind: JobSet" in first.out
    if ships_files(example):
        kept = shutil.copytree(sources, tmp_path / example) / "kept.yaml"
        kept.write_text(first.out)
        assert cli("render", kept, *config, "--inputs=keep") == first
    else:
        assert cli("render", "-", *config, "--inputs=keep", stdin=first.out) == first
