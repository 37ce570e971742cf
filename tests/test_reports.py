"""explain, diff and schema."""

import json

import jsonschema
import pytest

from tests.manifests import ROOT, dump, load, mpi_runtime, patched, replicated, runtime, trainjob

SIZE = {"requests": {"cpu": "1500m", "memory": "64Gi"}, "limits": {"nvidia.com/gpu": 8}}


def test_explain(cli):
    job = dump(trainjob("mpi-distributed", {"namespace": "ml"}, numNodes=3, resourcesPerNode=SIZE))
    assert cli("explain", stdin=job) == (
        0,
        """\
TrainJob ml/demo
  source     <stdin>:1
  runtime    ClusterTrainingRuntime mpi-distributed (bundled)
  framework  mpi
  nodes      3 x 8 processes
  address    demo-node-0-0.demo

  job       starts               pods  processes  GPUs  CPU  memory
  node      at once                 2         16    16    3   128Gi
  launcher  after node is Ready     1          8     8  1.5    64Gi
  total                             3         24    24  4.5   192Gi
""",
        "",
    )
    markdown = cli("explain", "--format", "markdown", stdin=job).out.splitlines()
    assert (markdown[0], markdown[-1]) == ("### TrainJob ml/demo", "| total |  | 3 | 24 | 24 | 4.5 | 192Gi |")


@pytest.fixture
def diff(cli, folder):
    def run(old, new):
        folder({"old/a.yaml": dump(*old), "new/a.yaml": dump(*new)})
        return cli("diff", "old", "new")

    return run


def test_diff_shows_fields_and_counts(diff):
    def jobs(*names):
        hashed = trainjob(metadata={"name": "hashed", "annotations": {"trainrender/name-hash": "true"}})
        return [hashed, *(trainjob(metadata={"name": name}) for name in names)]

    run = diff(
        [runtime(), *jobs("kept", "gone")],
        [runtime(jobs=[replicated(container={"image": "new"})]), *jobs("kept", "added")],
    )
    image = (
        'spec.replicatedJobs[node].template.spec.template.spec.containers[node].image: "example.com/train:1" -> "new"'
    )
    assert run.code == 1
    assert (
        f"TrainJob kept: refused: the JobSet must be deleted and recreated\n  JobSet kept\n    {image} (immutable)\n"
        in run.out
    )
    assert run.out.count(" -> ") == 2
    assert run.out.endswith("\n0 in place, 1 refused, 2 started anew, 1 removed\n")


SELECTOR = patched({"nodeSelector": {"a": "b"}})
ENV = [{"name": "A"}, {"name": "B"}]


@pytest.mark.parametrize(
    ("old", "new", "in_place"),
    [
        ({}, {"metadata": {"labels": {"a": "b"}}}, True),
        ({}, {"spec": {"suspend": True}}, True),
        ({}, {"spec": SELECTOR}, False),
        ({"spec": {"suspend": True}}, {"spec": SELECTOR}, True),
        ({}, {"spec": {"suspend": True, **SELECTOR}}, True),
        ({"spec": {"suspend": True}}, {"spec": {"suspend": True}, "numNodes": 2}, False),
        ({"env": ENV}, {"env": ENV[::-1]}, False),
    ],
)
def test_diff_knows_what_a_job_may_change(old, new, in_place, diff):
    run = diff([runtime(), trainjob(**old)], [runtime(), trainjob(**new)])
    assert f"\n{int(in_place)} in place, {int(not in_place)} refused" in run.out


@pytest.mark.parametrize(
    ("old", "new", "in_place"),
    [
        ({}, {"failurePolicy": {"maxRestarts": 1}}, True),
        ({"failurePolicy": {"maxRestarts": 1}}, {"failurePolicy": {"maxRestarts": 2}}, False),
        ({}, {"ttlSecondsAfterFinished": 1}, True),
        ({}, {"network": {"publishNotReadyAddresses": True}}, True),
        ({}, {"network": {"publishNotReadyAddresses": False}}, False),
        ({}, {"successPolicy": {"operator": "Any"}}, False),
    ],
)
def test_diff_knows_what_a_runtime_may_change(old, new, in_place, diff):
    run = diff([runtime(**old), trainjob()], [runtime(**new), trainjob()])
    assert f"\n{int(in_place)} in place, {int(not in_place)} refused" in run.out


def test_diff_neither_shows_nor_compares_keys(diff):
    def sources(key):
        return [
            mpi_runtime(),
            trainjob(),
            {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"a": key}},
        ]

    assert diff(sources("old"), sources("new")) == (0, "0 in place, 0 refused, 0 started anew, 0 removed\n", "")


def test_diff_knows_that_trainer_holds_the_name_of_a_skipped_job(diff):
    skipped = [runtime(), trainjob(metadata={"annotations": {"trainrender/skip": "true"}})]
    assert "0 in place, 1 refused, 0 started anew" in diff(skipped, [runtime(), trainjob()]).out
    assert "0 refused, 1 started anew" in diff(skipped, [runtime(), trainjob(metadata={"name": "new"})]).out


def test_diff_prints_nothing_if_a_side_has_errors(diff):
    assert diff([trainjob()], [runtime(), trainjob()])[:2] == (1, "")


@pytest.mark.parametrize(
    ("kind", "sample"),
    [("TrainJob", "examples/patches/job.yaml"), ("clustertrainingruntime", "runtimes/mpi-distributed.yaml")],
)
def test_a_schema_serves_an_editor(kind, sample, cli):
    schema, document = json.loads(cli("schema", kind).out), load((ROOT / sample).read_text())[-1]
    jsonschema.validate(document, schema)
    document["spec"]["typo"] = 1
    with pytest.raises(jsonschema.ValidationError, match="typo"):
        jsonschema.validate(document, schema)


def test_diff_tells_kinds_of_two_groups_apart(diff):
    def groups(value):
        return [
            {"apiVersion": f"{group}/v1", "kind": "PodGroup", "metadata": {"name": "a"}, "spec": {"a": each}}
            for group, each in (("a.io", value), ("b.io", 1))
        ]

    assert "spec.a: 1 -> true" in diff(groups(1), groups(True)).out
