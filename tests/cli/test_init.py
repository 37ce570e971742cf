"""init writes a repository that works at once."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

from tests.manifests import ROOT, load, only
from tests.repositories import commit, edit, git, jobset_in, tree
from tests.samples import RUNTIMES
from trainrender import __version__


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_it_builds_at_once(runtime, cli, folder):
    folder({})
    assert cli("init", "new/repo", f"--runtime={runtime}").code == 0
    assert cli("build", "new/repo", "--strict").code == 0
    metadata = jobset_in("new/repo/rendered/default/first.yaml")["metadata"]
    assert (metadata["labels"]["team"], "trainrender/lock" in metadata["annotations"]) == ("research", True)
    assert ("trainrender/max-restarts" in Path("new/repo/jobs/first.yaml").read_text()) == (runtime != "torch-elastic")


@pytest.mark.parametrize("runtime", [name for name in RUNTIMES if not name.startswith("torchtune")])
def test_the_job_starts_its_own_script_on_the_runtimes_image(runtime, cli, folder):
    folder({})
    cli("init", f"--runtime={runtime}")
    (job,) = load(Path("jobs/first.yaml").read_text())
    (script,) = only(load(cli("render", "jobs", "--ssh-keys=external").out)[:1], "ConfigMap")["data"]
    assert job["spec"]["trainer"]["command"][-1] == f"/code/{script}"
    assert "image" not in job["spec"]["trainer"]


def test_the_job_fits_the_schema_that_it_names_and_the_rule_bites(cli, folder):
    folder({})
    cli("init")
    text = Path("jobs/first.yaml").read_text()
    schema = Path("jobs", re.match(r"# yaml-language-server: \$schema=(.*)", text)[1])
    jsonschema.validate(load(text)[0], json.loads(schema.read_text()))
    edit("jobs/first.yaml", "numNodes: 2", "image: unpinned")
    assert "[rule:pinned-image]" in cli("build").err


@pytest.mark.parametrize("flags", [["--ci=github"], ["--runtime=tourch"]])
def test_it_overwrites_nothing_and_writes_all_or_none(flags, cli, folder):
    folder({".github/workflows/trainrender.yml": "mine"})
    assert cli("init", *flags)[:2] == (1, "")
    assert tree(".") == {".github/workflows/trainrender.yml": b"mine"}


def test_it_joins_a_repository_that_has_hooks_and_ci(cli, folder):
    folder({".gitlab-ci.yml": "mine", ".pre-commit-config.yaml": "mine", "jobs/.gitkeep": ""})
    run = cli("init", "--ci=gitlab")
    assert (run.code, cli("build").code) == (0, 0)
    assert Path(".gitlab-ci.yml").read_text() == Path(".pre-commit-config.yaml").read_text() == "mine"
    assert "id: trainrender-build" in run.out
    assert "codequality: trainrender-findings.json" in run.out


@pytest.mark.parametrize("format_name", ["github", "gitlab", "sarif", "json"])
def test_the_gates_report_names_an_output_that_was_not_built(format_name, cli, folder):
    folder({})
    cli("init")
    cli("build")
    assert "stale-files" not in cli("build", "--check", f"--format={format_name}").out
    edit("jobs/first.yaml", "numNodes: 2", "numNodes: 3")
    run = cli("build", "--check", f"--format={format_name}")
    assert run.code == 1
    assert all(text in run.out for text in ("stale-files", "rendered/default/first.yaml", "trainrender build"))


def test_every_file_that_pins_us_has_this_version():
    assert (ROOT / "scaffold/gitlab.yml").read_text() == (ROOT / "integrations/gitlab/trainrender.yml").read_text()
    files = [
        ROOT / "README.md",
        *(path for name in ("docs", "scaffold", "integrations", "examples") for path in (ROOT / name).rglob("*")),
    ]
    texts = "".join(path.read_text() for path in files if path.is_file())
    assert not re.findall(r"(?:trainrender\S*@|TRAINRENDER_VERSION: |rev: |ref: )v\d+\.\d+", texts)  # there is no tag
    versions = re.findall(r"/trainrender:(\d\S+)|(?m:^version: (\S+)\nruntime)", texts)
    assert {"".join(version) for version in versions} == {__version__}


def test_the_next_commands_make_the_key_of_an_mpi_job(cli, folder):
    folder({})
    commands = [line.split(" | ")[0].split() for line in cli("init", "--runtime=mpi-distributed").out.splitlines()[2:]]
    assert [command[1] for command in commands] == ["run", "build", "ssh-secret", "apply"]
    assert cli(*commands[1][1:]).code == 0
    assert load(cli(*commands[2][1:]).out)[0]["metadata"]["name"] == "first-mpi-ssh-auth"


def test_the_last_job_can_be_deleted(cli, folder):
    folder({})
    cli("init")
    cli("build")
    commit()
    git("rm", "jobs/first.yaml")
    assert "removed rendered/default/first.yaml" in cli("build").err
