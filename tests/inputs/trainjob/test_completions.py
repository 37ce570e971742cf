"""A job that works through shards keeps their number."""

import pytest

from tests.manifests import attempt, codes, job_spec, mpi_runtime, only, refusal, render, replicated, runtime, trainjob


def counts(objects, name):
    return job_spec(objects, name)["parallelism"], job_spec(objects, name)["completions"]


@pytest.mark.parametrize(
    ("written", "kept", "at_once"),
    [
        ({"parallelism": 2, "completions": 10}, (2, 10), 2),
        ({"completions": 10}, (1, 10), 1),
        ({"parallelism": 4, "completions": 3}, (4, 3), 3),
        ({"parallelism": 4}, (4, 4), 4),
    ],
)
def test_a_side_job_keeps_its_completions_and_the_gang_counts_what_runs_at_once(written, kept, at_once):
    base = runtime(jobs=[replicated("tokenize", None, job=written), replicated()], gang={"coscheduling": {}})
    objects = render(base, trainjob(numNodes=2), strict=True)
    assert (counts(objects, "tokenize"), counts(objects, "node")) == (kept, (2, 2))
    assert only(objects, "PodGroup")["spec"]["minMember"] == at_once + 2


def test_a_trainer_with_no_policy_keeps_them_too():
    base = runtime(jobs=[replicated(job={"parallelism": 2, "completions": 10})])
    del base["spec"]["mlPolicy"]
    assert counts(render(base, trainjob(), strict=True), "node") == (2, 10)


def test_each_node_runs_once_and_lost_shards_are_told():
    base = runtime(jobs=[replicated(job={"parallelism": 2, "completions": 10})])
    result = attempt(base, trainjob(numNodes=2))
    assert counts(result.objects, "node") == (2, 2)
    assert [(found.code, found.path[-11:]) for found in result.findings] == [("field-unused", "completions")]
    assert codes(base, trainjob(numNodes=10)) == []
    assert codes(runtime(jobs=[replicated(job={"parallelism": 4, "completions": 4})]), trainjob(numNodes=2)) == []


def test_mpi_workers_all_run_whatever_their_completions():
    workers = replicated("node", None, {"securityContext": {"runAsUser": 0}}, job={"parallelism": 3, "completions": 1})
    objects = render(mpi_runtime(workers=workers), trainjob(), strict=True)
    assert counts(objects, "node") == (3, 3)
    assert only(objects, "ConfigMap")["data"]["hostfile"].count("\n") == 3


def test_a_negative_number_is_refused():
    base = runtime(jobs=[replicated("tokenize", None, job={"completions": -1}), replicated()])
    assert refusal(base, trainjob()).path.endswith("completions")
