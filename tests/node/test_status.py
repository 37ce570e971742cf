"""`status` on the troubles that only a real kubelet reports. TRAINRENDER_RECORD=1 saves them for the quick tests."""

import json
import os
from pathlib import Path

from tests.cluster.recording import record
from tests.e2e.test_training import restarting
from tests.e2e.tools import program
from tests.manifests import dump, trainjob
from tests.node.images import MISSING_IMAGE, MPI_IMAGES, PYTHON_IMAGE

GREEDY = {"command": ["python3", "-c", "'x' * 2**28"], "resourcesPerNode": {"limits": {"memory": "32Mi"}}}
TOKEN = {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "absent", "key": "token"}}}
CLAIM = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "metadata": {"name": "unbound-claim-data"},
    "spec": {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}},
}


def job(name, metadata=None, uses="torch-distributed", spec=None, **trainer):
    trainer = {"numNodes": 1, "image": PYTHON_IMAGE, "command": ["sleep", "3600"], **trainer}
    return trainjob(uses, {"name": name, **(metadata or {})}, spec, **trainer)


MOUNT = {"annotations": {"trainrender/mounts": "/data: unbound-claim-data"}}
# Each job, what its objects say once it is in trouble, and its state and reason then.
TROUBLES = (
    (job("bad-image", image=MISSING_IMAGE), "ImagePullBackOff", "pending", f"can't pull the image {MISSING_IMAGE}"),
    (
        job("out-of-memory", restarting("0"), **GREEDY),
        '"terminalState": "Failed"',
        "failed",
        "node-0-0 ran out of memory (limit 32Mi); raise it in jobs/out-of-memory.yaml",
    ),
    (job("missing-secret", env=[TOKEN]), "CreateContainerConfigError", "pending", "needs the Secret absent"),
    (
        job(
            "missing-keys", uses="mpi-distributed", image=MPI_IMAGES["openmpi4"], numNodes=2, command=["mpirun", "true"]
        ),
        "FailedMount",
        "pending",
        "`trainrender ssh-secret",
    ),
    (job("crash-loop", command=["sh", "-c", "exit 3"]), '"restartCount": 2', "running", "exited with code 3"),
    (job("unbound-claim", MOUNT), "unbound immediate", "pending", "the claim unbound-claim-data is not bound"),
)


def test_each_trouble_gets_its_reason(node, folder, process):
    spec = {"paths": ["jobs"], "outputDir": "rendered", "namespace": node.namespace, "sshKeys": "external"}
    config = {"apiVersion": "trainrender/v1", "kind": "RenderConfig", "metadata": {"name": "test"}, "spec": spec}
    sources = {f"jobs/{source['metadata']['name']}.yaml": dump(source) for source, *_ in TROUBLES}
    folder({"trainrender.yaml": dump(config), **sources})
    built = process("build")
    assert built.code == 0, built.err
    node.apply([CLAIM])
    node.kubectl("apply", "--server-side", "--recursive", "--filename=rendered")
    path = os.pathsep.join((str(Path(program("kubectl")).parent), os.environ["PATH"]))

    def objects_once_they_say(name, text):
        items = json.loads(node.kubectl("get", "jobsets,jobs,pods,events", "--output=json"))["items"]
        own = [item for item in items if item["metadata"]["name"].startswith(name)]
        return own if text in json.dumps(own) else None

    for source, text, *_ in TROUBLES:
        name = source["metadata"]["name"]
        record(name, node.until(lambda name=name, text=text: objects_once_they_say(name, text)), node.namespace)

    shown = process("status", "--format=json", PATH=path, KUBECONFIG=str(node.kubeconfig))
    assert (shown.code, shown.err) == (0, "")
    found = {each["name"]: each for each in json.loads(shown.out)["jobs"]}
    for source, _, state, reason in TROUBLES:
        status = found[source["metadata"]["name"]]
        assert (status["state"], reason in status["reason"], status["outdated"]) == (state, True, False), status
