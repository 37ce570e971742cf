"""explain shows what each job will run."""

import json

from tests.manifests import dump, trainjob

SIZE = {"requests": {"cpu": "1500m", "memory": "64Gi"}, "limits": {"nvidia.com/gpu": 8}}


def test_explain(cli):
    job = dump(trainjob("mpi-distributed", {"namespace": "ml"}, numNodes=3, resourcesPerNode=SIZE))
    assert cli("explain", "--ignore=shared-memory", stdin=job) == (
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


def test_json_lists_each_job_and_trial(cli, folder):
    sweep = trainjob("torch-distributed", {"name": "grid", "annotations": {"trainrender/sweep": "A: [1, 2]"}})
    folder(
        {
            "a.yaml": dump(
                trainjob(
                    "torch-distributed",
                    {"namespace": "ml"},
                    numNodes=2,
                    image="a:1",
                    resourcesPerNode={"limits": {"nvidia.com/gpu": 4}},
                ),
                sweep,
            )
        }
    )
    job, *trials = json.loads(cli("explain", "a.yaml", "--format=json").out)["jobs"]
    assert job == {
        "namespace": "ml",
        "name": "demo",
        "jobset": "demo",
        "kind": "TrainJob",
        "file": "a.yaml",
        "runtime": "torch-distributed",
        "sweep": None,
        "held_back": False,
        "suspended": False,
        "framework": "torch",
        "nodes": 2,
        "procs_per_node": 4,
        "total_gpus": 8,
        "images": ["a:1"],
    }
    assert [each["sweep"] for each in trials] == ["grid", "grid"]
