"""A change that fails --fail-on is told what made it fail."""

import pytest

from tests.manifests import trainjob
from tests.repositories import HASHED

GATE = ("diff", "--base=HEAD", "--fail-on=refused,restarted,removed", "--allow-reruns")
CLAIM = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data", "namespace": "ml"}}


def job(name, metadata=None, **trainer):
    return trainjob(metadata={"name": name, **(metadata or {})}, **trainer)


def rerun(run):
    return job("again", {"annotations": HASHED["annotations"] | {"trainrender/run": run}})


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_only_what_fails_is_named_with_its_verdict(form, deploy, cli, folder):
    deploy(job("fixed"), job("hashed", HASHED), rerun("1"), CLAIM)
    deploy(job("fixed", numNodes=2), job("hashed", HASHED, numNodes=2), rerun("2"), job("fresh"), merge=False)
    done = cli(*GATE, f"--format={form}")
    refused, restarted, removed, *advice = done.err.splitlines()
    assert ("rename it" in advice[0], "trainrender/run" in advice[1]) == (True, True)
    assert refused == "this change fails --fail-on refused: TrainJob ml/fixed"
    assert restarted[:-5] == "this change fails --fail-on restarted: TrainJob ml/hashed-"
    assert removed == "this change fails --fail-on removed: PersistentVolumeClaim ml/data"
    assert (done.code, done.out) == (1, cli("diff", "--base=HEAD", "--allow-reruns", f"--format={form}").out)


def test_nothing_is_said_of_a_change_that_passes_or_without_the_flag(deploy, cli):
    deploy(job("fixed"))
    deploy(job("fixed"), job("fresh"), merge=False)
    assert [(done.code, done.err) for done in (cli(*GATE), cli("diff", "--base=HEAD"))] == [(0, ""), (1, "")]


def test_many_jobs_share_one_line(deploy, cli):
    deploy(*(job(f"job{number}") for number in range(12)))
    deploy(job("job0"), merge=False)
    (line,) = cli(*GATE).err.splitlines()
    assert (line.count("TrainJob"), line.endswith(" and 1 more")) == (10, True)
