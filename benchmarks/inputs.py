"""Write one sweep twice: as TrainJobs, and as values for the Helm chart beside this file.

For torch, `helm template chart -f values.yaml` prints the same JobSets as the TrainJobs give.
For MPI the chart does less: a P-256 private key with no public half, and fewer pod fields.
"""

import json
import subprocess
from pathlib import Path
from typing import Any

import yaml

Object = dict[str, Any]

API = "trainer.kubeflow.org/v1alpha1"
TRAINER = {"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}}


def replicated_job(name: str, metadata: Object) -> Object:
    pod: Object = {
        "restartPolicy": "Never",
        "nodeSelector": {"example.com/pool": "gpu"},
        "containers": [{"name": "node", "image": "registry.example.com/ml/base:1"}],
    }
    if name == "launcher" or not metadata:
        pod["securityContext"] = {"runAsUser": 0}
    return {"name": name, "template": {"metadata": metadata, "spec": {"backoffLimit": 0, "template": {"spec": pod}}}}


def runtime(kind: str) -> Object:
    jobs = [replicated_job("node", TRAINER)]
    if kind == "mpi":
        jobs = [replicated_job("node", {}), replicated_job("launcher", TRAINER)]
    jobset = {
        "network": {"publishNotReadyAddresses": True},
        "failurePolicy": {"maxRestarts": 3},
        "replicatedJobs": jobs,
    }
    spec = {"mlPolicy": {kind: {}}, "template": {"spec": jobset}}
    return {"apiVersion": API, "kind": "ClusterTrainingRuntime", "metadata": {"name": "sweep"}, "spec": spec}


def trainjob(kind: str, i: int) -> Object:
    size = {"cpu": "16", "memory": "128Gi", "nvidia.com/gpu": 8}
    env = {"NCCL_DEBUG": "INFO", "RUN_ID": f"run-{i}", "USE_AMP": "true", "BATCH": str(32 + i % 5)}
    metadata = {
        "name": f"sweep-{i:04}",
        "namespace": f"team-{i % 7}",
        "labels": {"team": f"team-{i % 7}", "kueue.x-k8s.io/queue-name": "gpu", "trial": str(i)},
        "annotations": {"example.com/owner": "ml@example.com", "example.com/note": f"trial {i}: lr sweep"},
    }
    trainer = {
        "image": f"registry.example.com/ml/train:1.{i % 9}.0",
        "numNodes": 2 + i % 7,
        "numProcPerNode": 8,
        "command": ["mpirun" if kind == "mpi" else "torchrun", "train.py"],
        "args": [f"--lr={1e-5 * (i + 1):.5f}", "--epochs", "3", f"--seed={i}", f"--out=/ckpt/run-{i}"],
        "resourcesPerNode": {"requests": size, "limits": size},
        "env": [{"name": name, "value": value} for name, value in env.items()],
    }
    spec = {"runtimeRef": {"name": "sweep"}, "trainer": trainer}
    return {"apiVersion": API, "kind": "TrainJob", "metadata": metadata, "spec": spec}


def write(path: Path, documents: list[Object]) -> None:
    unshared = json.loads(json.dumps(documents))  # or the dumper writes aliases
    path.write_text(yaml.dump_all(unshared, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), sort_keys=False))


def write_config(path: Path, **settings: Any) -> None:
    write(path, [{"apiVersion": "trainrender/v1", "kind": "RenderConfig", "spec": settings}])


def write_sweep(kind: str, count: int, folder: Path) -> Path:
    """Write jobs.yaml, the same as one ResourceList, a config that locks them, and values.yaml."""
    folder.mkdir(parents=True)
    jobs = [trainjob(kind, i) for i in range(count)]
    write(folder / "jobs.yaml", [runtime(kind), *jobs])
    write(
        folder / "list.yaml",
        [{"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": [runtime(kind), *jobs]}],
    )
    write_config(folder / "trainrender.yaml", paths=["jobs.yaml"], outputDir="rendered", lock=True)
    values = [{**job["metadata"], **job["spec"]["trainer"], "mpi": kind == "mpi"} for job in jobs]
    write(folder / "values.yaml", [{"jobs": values}])
    return folder


def write_repository(count: int, folder: Path, build: list[str]) -> Path:
    """Commit that many locked torch jobs, one to a file. Then add one more and build, as for a pull request."""

    def add_jobs(*numbers: int) -> None:
        for i in numbers:
            write(folder / f"jobs/sweep-{i:04}.yaml", [trainjob("torch", i)])
        subprocess.run(build, cwd=folder, check=True, capture_output=True)

    def git(*arguments: str) -> None:
        author = ("-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")
        subprocess.run(["git", *author, *arguments], cwd=folder, check=True, capture_output=True)

    (folder / "jobs").mkdir(parents=True)
    write(folder / "runtime.yaml", [runtime("torch")])
    write_config(
        folder / "trainrender.yaml", paths=["jobs"], runtimes=["runtime.yaml"], outputDir="rendered", lock=True
    )
    git("init")
    for numbers in (range(count), [count]):
        add_jobs(*numbers)
        git("add", "--all")
        git("commit", "--message=Add jobs")
    return folder
