"""Findings for code scanning."""

import json

import pytest
from sarif_pydantic import Sarif

from tests.manifests import dump, trainjob
from tests.repositories import commit, config

JOBS = dump(trainjob("torch-distributed", numNode=2), trainjob("torchtune-llama3.2-1b", {"name": "tune"}))


@pytest.fixture
def report(cli, folder, monkeypatch):
    """Validates a project in a subfolder of a repository."""
    root = folder({"a team/jobs/ä.yaml": JOBS, "a team/trainrender.yaml": config(paths=["jobs"], outputDir="out")})
    commit()
    monkeypatch.chdir(root / "a team")

    def run(*argv):
        done = cli(*argv)
        assert (done.code, done.err) == (1, "")
        return json.loads(done.out)

    return run


def test_sarif_is_valid_and_points_into_the_repository(report):
    log = report("validate", "jobs", "--format=sarif")
    assert report("build", "--check", "--format=sarif") == log
    (run,) = Sarif.model_validate(log).runs
    error, note = run.results
    assert [(each.rule_id, each.level.value) for each in run.results] == [
        ("unknown-field", "error"),
        ("shared-memory", "note"),
    ]
    assert [rule.id for rule in run.tool.driver.rules] == [error.rule_id, note.rule_id]
    assert list(log["runs"][0]["results"][0]["partialFingerprints"]) == ["trainrender/v1"]  # GitHub adds its own
    place = error.locations[0].physical_location
    line = JOBS.splitlines().index("    numNode: 2") + 1
    assert (place.artifact_location.uri, place.region.start_line) == ("a%20team/jobs/%C3%A4.yaml", line)


def test_gitlabs_fingerprints_differ_and_outlast_a_move(report, folder):
    before = report("validate", "jobs", "--format=gitlab")
    folder({"a team/jobs/ä.yaml": f"# moved down\n{JOBS}"})
    after = report("validate", "jobs", "--format=gitlab")
    assert [each["fingerprint"] for each in before] == list({each["fingerprint"]: None for each in after})
    assert after[0]["location"] == {
        "path": "a team/jobs/ä.yaml",
        "lines": {"begin": before[0]["location"]["lines"]["begin"] + 1},
    }
    assert [(each["check_name"], each["severity"]) for each in after] == [
        ("unknown-field", "blocker"),
        ("shared-memory", "info"),
    ]


def test_a_finding_with_no_file_stands_at_the_config(report):
    entries = report("validate", "--config=trainrender.yaml", "--lock", "--update=missing", "--format=gitlab")
    assert entries[-1]["location"] == {"path": "a team/trainrender.yaml", "lines": {"begin": 1}}
