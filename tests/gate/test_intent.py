"""The gate lets through what its author means, and says how to undo what nobody does."""

import json
import re
import subprocess

import pytest

from tests.manifests import dump, runtime, trainjob
from tests.repositories import HASHED, commit, edit, locked_config, runtime_with

GATE = ("diff", "--base=HEAD", "--fail-on=refused,restarted")


def hashed(run=None, more=None, **trainer):
    return trainjob(
        metadata={"annotations": HASHED["annotations"] | {"trainrender/run": run} | (more or {})}, **trainer
    )


@pytest.mark.parametrize("more", [{}, {"trainrender/sweep": "A: [1, 2]"}])
@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        (hashed, lambda **more: hashed("2", **more), 0),
        (lambda **more: hashed("1", **more), lambda **more: hashed("2", numNodes=2, **more), 0),
        (lambda **more: hashed("1", **more), lambda **more: hashed("1", numNodes=2, **more), 1),
    ],
)
def test_a_rerun_is_allowed_only_by_the_flag(before, after, code, more, deploy, cli):
    deploy(before(more=more))
    deploy(after(more=more), merge=False)
    assert cli(*GATE).code == 1
    assert cli(*GATE, "--allow-reruns").code == code


def test_a_rerun_is_listed_with_what_todays_runtime_changes(deploy, cli, folder):
    deploy(hashed("1"))
    folder({"runtime.yaml": runtime_with("image:2")})
    commit()
    deploy(hashed("2"), merge=False)
    for form in ("text", "markdown"):
        assert re.search(r'(?s)rerun.*"image:1".*"image:2"', cli(*GATE, "--allow-reruns", f"--format={form}").out)
    report = json.loads(cli(*GATE, "--allow-reruns", "--format=json").out)
    assert (report["summary"]["restarted"], report["jobs"][0]["rerun"]) == (1, True)


def test_a_dropped_annotation_asks_for_no_rerun(deploy, cli):
    deploy(hashed("1"))
    deploy(hashed(), merge=False)
    run = cli(*GATE, "--allow-reruns")
    assert (run.code, run.err.splitlines()[-1]) == (1, "to restart a job on purpose, change its trainrender/run")


def test_one_jobs_rerun_does_not_excuse_another(deploy, cli):
    deploy(hashed("1"), trainjob(metadata={"name": "other", **HASHED}))
    deploy(hashed("2"), trainjob(metadata={"name": "other", **HASHED}, numNodes=2), merge=False)
    assert cli(*GATE, "--allow-reruns").code == 1


@pytest.mark.parametrize("metadata", [{}, HASHED])
def test_the_report_gives_the_command_that_undoes_an_undone_edit(metadata, deploy, cli, folder):
    deploy(trainjob(metadata=metadata))
    folder({"runtime.yaml": runtime_with("image:2")})
    commit()
    deploy(trainjob(metadata=metadata, numNodes=2), merge=False)
    assert "git restore" not in cli(*GATE).out
    deploy(trainjob(metadata=metadata), merge=False)
    command = re.search("git restore.*", cli(*GATE).out)[0]
    assert command in cli(*GATE, "--format=markdown").out
    subprocess.run(command, shell=True, check=True, cwd="jobs")
    assert cli("build", "--check").code == cli("diff", "--base=HEAD").code == 0


def test_the_markdown_report_opens_with_an_error_that_leaves_nothing_to_compare(deploy, cli, folder):
    deploy(trainjob())
    folder({"jobs/all.yaml": dump(trainjob(numNode="`@all"))})
    run = cli(*GATE, "--format=markdown")
    assert run.code == 1
    assert re.fullmatch(
        r"\*\*trainrender: this change has 1 error.\*\*\n\n- `jobs/all.yaml:[^`]*unknown-field\]`\n", run.out
    )


@pytest.mark.parametrize(
    ("file", "old", "new", "part"),
    [
        ("platform.yaml", "team: a", "team: b", "config"),
        ("r/a.j2", "one", "two", "rules"),
        ("t/patches/a.yaml.j2", "one", "two", "templates"),
        ("runtime.yaml", "image:1", "image:2", "runtimes"),
        ("jobs/runtime.yaml", "train:1", "train:2", "runtimes"),
        ("trainrender.yaml", "spec:", "spec: # a comment", None),
    ],
)
def test_the_markdown_report_names_the_policy_that_changed(file, old, new, part, deploy, cli, folder):
    folder(
        {
            "trainrender.yaml": locked_config(extends=["platform.yaml"], rules=["r"], templates="t"),
            "platform.yaml": locked_config(values={"team": "a"}),
            "r/a.j2": "one",
            "t/patches/a.yaml.j2": "metadata: {labels: {a: one}}",
            "jobs/runtime.yaml": dump(runtime(metadata={"name": "own"})),
        }
    )
    deploy(trainjob())
    edit(file, old, new)
    assert re.findall(r"edits the project's \*\*(.*)\*\*", cli(*GATE, "--format=markdown").out) == (
        [part] if part else []
    )


def test_jobs_that_share_a_generated_name_rerun_one_by_one(deploy, cli):
    def job(word, run):
        return trainjob(
            metadata={"name": None, "generateName": "a-", "annotations": {"trainrender/run": run}}, args=[word]
        )

    deploy(job("a", "1"), job("b", "2"))
    deploy(job("a", "2"), job("b", "2"), merge=False)
    assert cli(*GATE, "--allow-reruns").code == 0
