"""diff as a gate: its verdicts, its exit codes and its formats."""

import json
import re

import pytest

from tests.manifests import dump, load, replicated, runtime, trainjob
from tests.repositories import HASHED

GPUS = {"numNodes": 2, "resourcesPerNode": {"limits": {"nvidia.com/gpu": 4}}}


def job(name, metadata=None, **trainer):
    return trainjob(metadata={"name": name, "namespace": "ml", **(metadata or {})}, **GPUS | trainer)


@pytest.fixture
def diff(cli, folder):
    def run(old, new, *flags):
        folder({"old/a.yaml": dump(runtime(), *old), "new/a.yaml": dump(runtime(), *new)})
        return cli("diff", "old", "new", *flags)

    return run


OLD = [job("same"), job("gone"), job("label"), job("fixed"), job("hashed", HASHED)]
NEW = [
    job("same"),
    job("added", numNodes=8),
    job("label", {"labels": {"a": "b"}}),
    job("fixed", image="new"),
    job("hashed", HASHED, image="new"),
]
VERDICTS = {"added": "new", "label": "in-place", "fixed": "refused", "hashed": "restarted", "gone": "removed"}


def test_json_has_every_verdict_and_only_the_jobs_that_differ(diff):
    report = json.loads(diff(OLD, NEW, "--format=json").out)
    assert report["summary"] == dict.fromkeys(VERDICTS.values(), 1)
    assert {each["name"]: each["verdict"] for each in report["jobs"]} == VERDICTS
    change = {"object": "JobSet ml/label", "path": "metadata.labels.a", "old": None, "new": "b"}
    assert report["jobs"][1] == {"namespace": "ml", "name": "label", "verdict": "in-place", "changes": [change]}
    assert json.loads(diff(OLD, OLD, "--format=json").out) == {
        "summary": dict.fromkeys(VERDICTS.values(), 0),
        "jobs": [],
        "objects": [],
    }


def test_rendered_jobsets_get_verdicts_like_their_jobs(diff, cli):
    expected = diff(OLD, NEW, "--format=json")
    for side in ("old", "new"):
        cli("render", side, f"--output-dir={side}-out")
    for old, new in (("old-out", "new-out"), ("old-out", "new")):
        report = json.loads(cli("diff", old, new, "--format=json").out)
        assert sorted(report["jobs"], key=str) == sorted(json.loads(expected.out)["jobs"], key=str)


def test_a_jobset_of_the_wrong_shape_is_just_another_object(diff, cli):
    (jobset,) = load(cli(stdin=dump(runtime(), job("a"))).out)
    assert "Other objects" in diff([jobset | {"spec": 1}], [jobset | {"spec": {"replicatedJobs": [2]}}]).out


@pytest.mark.parametrize(
    ("verdicts", "code"), [("refused,restarted", 0), ("removed, in-place", 1), ("gone", 2), ("", 2)]
)
def test_fail_on_names_the_verdicts_that_fail(verdicts, code, diff):
    assert diff(OLD[:3], NEW[:3], f"--fail-on={verdicts}").code == code


def test_markdown_opens_with_the_counts_and_puts_danger_first(diff):
    text = diff(OLD, NEW, "--format=markdown").out
    assert text.startswith(
        "**trainrender: 1 refused, 1 restarted, 1 removed, 1 new, 1 in-place.** "
        "40 GPUs start and 16 GPUs stop. The refused jobs hold 8 GPUs.\n"
    )
    assert re.findall(r"(?m)^### (.*)", text) == ["Refused", "Restarted", "Removed", "New", "In-place"]


def test_suspending_stops_gpus(diff):
    suspended = job("a") | {"spec": job("a")["spec"] | {"suspend": True}}
    assert "0 GPUs start and 8 GPUs stop" in diff([job("a")], [suspended], "--format=markdown").out


def test_markdown_shows_a_shared_change_once(cli, folder):
    jobs = [job(f"job-{n}") for n in range(150)]
    folder(
        {f"{side}.yaml": dump(runtime(jobs=[replicated(container={"image": side})]), *jobs) for side in ("old", "new")}
    )
    text = cli("diff", "old.yaml", "new.yaml", "--format=markdown").out
    assert text.count('`"old"` → `"new"` (immutable)') == 1
    assert len(set(re.findall(r"`ml/job-\d+`", text))) == 150


def test_markdown_stays_short_and_says_what_it_left_out(diff):
    old, new = ([job(f"job-{n}", args=[f"{side}{n}" * 60]) for n in range(300)] for side in "ab")
    text = diff([*old, job("gone")], new, "--format=markdown").out
    assert len(text) < 60_000
    assert "`ml/gone`" in text
    assert text.count("(immutable)") + int(re.search(r"Left out for length: (\d+) changes", text)[1]) == 300


def test_names_and_values_stay_inside_code_spans(diff):
    words = "` @octocat [a](https://example.com) <img src=x> #1\n\n# heading ``"
    other = {"apiVersion": "v1", "kind": words, "metadata": {"name": words}, "data": {words: words}}
    text = diff(
        [job("a"), other | {"data": {}}], [job("a", {"annotations": {"a": words}}), other], "--format=markdown"
    ).out
    assert "@octocat" in text
    assert not re.search(r"[@<\[`]|heading|example", re.sub(r"`[^`\n]+`", "", text))
