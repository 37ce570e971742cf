"""`retire` reads a real API server through the real kubectl, and prints the line to add behind kustomize."""

import json
import os
from pathlib import Path

import pytest

from tests.e2e.cluster import path_of
from tests.e2e.kubelet import JOBSET_API, LONG_AGO
from tests.e2e.tools import program
from tests.manifests import dump, trainjob
from tests.repositories import config, edit, jobset_in, tree


@pytest.fixture
def namespace(cluster, monkeypatch, tmp_path):
    monkeypatch.setenv("KUBECONFIG", str(cluster.kubeconfig))
    monkeypatch.setenv("KUBECACHEDIR", str(cluster.folder / "cache"))
    monkeypatch.setenv("PATH", os.path.dirname(program("kubectl")), prepend=os.pathsep)
    return cluster.new_namespace()


def end(cluster, namespace, name, state):
    """Writes the status that JobSet's controller would."""
    jobset = jobset_in(f"out/{namespace}/{name}.yaml")["metadata"]["name"]
    ended = {"type": state, "status": "True", "reason": "Test", "message": "", "lastTransitionTime": LONG_AGO}
    path = f"{path_of(JOBSET_API, 'JobSet', namespace)}/{jobset}/status"
    body = {"status": {"terminalState": state, "conditions": [ended]}}
    status, text = cluster.request("PATCH", path, body, "merge-patch+json")
    assert status == 200, text


def test_only_what_has_finished_as_it_is_in_git_is_retired(cluster, namespace, folder, cli):
    names = ["broken", "busy", "done", "edited"]
    jobs = {f"jobs/{name}.yaml": dump(trainjob("torch-distributed", {"name": name}, numNodes=2)) for name in names}
    folder(jobs | {"trainrender.yaml": config(paths=["jobs"], outputDir="out", namespace=namespace)})
    assert cli("build").code == 0
    cluster.kubectl("apply", "--server-side", "--recursive", "--filename=out")
    for name, state in (("broken", "Failed"), ("done", "Completed"), ("edited", "Completed")):
        end(cluster, namespace, name, state)
    edit("jobs/edited.yaml", "numNodes: 2", "numNodes: 3")
    assert cli("build").code == 0

    before = tree("jobs")
    for arguments in (["done", "busy"], ["edited"], ["--context=absent"]):
        assert (cli("retire", *arguments).code, tree("jobs")) == (1, before)
    assert cli("retire").out == f"retired {namespace}/done, which succeeded, in jobs/done.yaml\n"
    assert cli("retire", "broken", "--context=test").code == 0
    assert cli("build").code == 0
    assert sorted(path.stem for path in Path("out", namespace).iterdir()) == ["busy", "edited"]
    assert len(cluster.items(JOBSET_API, "JobSet", namespace)) == 4


def test_the_printed_line_retires_a_job_that_an_overlay_has_changed(cluster, namespace, folder, cli):
    patch = [{"op": "replace", "path": "/spec/trainer/numNodes", "value": 4}]
    overlay = {"resources": ["../base"], "namePrefix": "big-", "namespace": namespace}
    overlay["patches"] = [{"target": {"kind": "TrainJob"}, "patch": json.dumps(patch)}]
    folder(
        {
            "trainrender.yaml": config(kustomize="overlay", outputDir="out", lock=True),
            "base/kustomization.yaml": "resources: [job.yaml]\n",
            "base/job.yaml": dump(trainjob("torch-distributed", numNodes=2)),
            "overlay/kustomization.yaml": json.dumps(overlay),
        }
    )
    assert cli("build").code == 0
    cluster.kubectl("apply", "--server-side", "--recursive", "--filename=out")
    end(cluster, namespace, "big-demo", "Completed")
    before, run = tree("."), cli("retire")
    assert (run.code, tree(".")) == (0, before)
    edit("base/job.yaml", "metadata:\n", f"metadata:\n  annotations:\n{run.out.splitlines()[1]}\n")
    assert cli("build") == (0, "", f"removed out/{namespace}/big-demo.yaml\n")
