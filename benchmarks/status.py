"""Time `status` on 1,000 running jobs with 8,000 pods, against fetching those objects from a real API server.

`python -m benchmarks.status` runs this alone.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from benchmarks import inputs
from benchmarks.inputs import Object
from benchmarks.timing import Command, heading, ratio, row, take_turns, verdict
from tests.e2e.cluster import Cluster, control_plane, path_of
from tests.e2e.tools import program

JOBS, NODES = 1000, 8
NAMESPACE = "default"
TRAINRENDER = str(Path(sys.executable).with_name("trainrender"))


def build(folder: Path) -> list[Object]:
    """Write and build the project, and return its JobSets."""
    jobs = [inputs.trainjob("torch", i) for i in range(JOBS)]
    for job in jobs:
        job["metadata"]["namespace"], job["spec"]["trainer"]["numNodes"] = NAMESPACE, NODES
    inputs.write(folder / "jobs.yaml", [inputs.runtime("torch"), *jobs])
    inputs.write_config(folder / "trainrender.yaml", paths=["jobs.yaml"], outputDir="rendered", lock=True)
    subprocess.run([TRAINRENDER, "build", str(folder)], capture_output=True, check=True)
    return [yaml.load(path.read_text(), yaml.CSafeLoader) for path in (folder / "rendered" / NAMESPACE).iterdir()]


def create(cluster: Cluster, item: Object) -> Object:
    status, text = cluster.request("POST", path_of(item["apiVersion"], item["kind"], NAMESPACE), item)
    if status != 201:
        sys.exit(text)
    return dict(json.loads(text))


def child(owner: Object, suffix: str, labels: Object) -> Object:
    """Return the metadata of an object that the owner's controller would make."""
    name, uid = owner["metadata"]["name"], owner["metadata"]["uid"]
    reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid, "controller": True}
    return {"name": f"{name}-{suffix}", "labels": labels, "ownerReferences": [reference]}


def start(cluster: Cluster, wanted: Object) -> None:
    """Create a JobSet, with the Job and running pods that the controllers and kubelets would give it."""
    jobset = create(cluster, wanted)
    labels = {"jobset-name": jobset["metadata"]["name"], "replicatedjob-name": "node", "job-index": "0"}
    labels = {f"jobset.sigs.k8s.io/{key}": value for key, value in labels.items()}
    spec = wanted["spec"]["replicatedJobs"][0]["template"]["spec"]
    job = create(
        cluster, {"apiVersion": "batch/v1", "kind": "Job", "metadata": child(jobset, "node-0", labels), "spec": spec}
    )
    for index in map(str, range(NODES)):
        metadata = child(job, index, labels | {"batch.kubernetes.io/job-completion-index": index})
        create(cluster, {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec["template"]["spec"]})
        path = f"{path_of('v1', 'Pod', NAMESPACE)}/{metadata['name']}/status"
        cluster.request("PATCH", path, {"status": {"phase": "Running"}}, "merge-patch+json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-heading", action="store_true", help="add the rows to a table that has been begun")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, control_plane(Path(scratch)) as cluster:
        project, kubectl = Path(scratch, "project"), program("kubectl")
        project.mkdir()
        for jobset in build(project):
            start(cluster, jobset)
        path = f"{Path(kubectl).parent}{os.pathsep}{os.environ['PATH']}"
        env = ["env", f"PATH={path}", f"KUBECONFIG={cluster.kubeconfig}", f"KUBECACHEDIR={scratch}/cache"]
        status = Command([*env, TRAINRENDER, "status", "--config", str(project / "trainrender.yaml")])
        fetch = Command([*env, kubectl, "get", "jobsets,jobs,pods,events", "--output=json"])
        printed = status.run(subprocess.PIPE).decode()
        if printed.count(f"  {NODES}/{NODES} pods, 64 GPUs\n") != JOBS:
            sys.exit(f"status is wrong:\n{printed[:1000]}")
        to_fetching = ratio(*take_turns([status, fetch], arguments.rounds))
        figures = (
            ("`status` of 1,000 jobs with 8,000 pods, to fetching them", to_fetching, 2),
            ("the same, peak MB of `status` or its kubectl", status.peak_megabytes(), 1000),
        )
    if not arguments.no_heading:
        heading("At scale", "Figure", "At most", "Bound")
    for name, figure, most in figures:
        row(name, f"{figure:.3g}", most, verdict(figure, most))


if __name__ == "__main__":
    main()
