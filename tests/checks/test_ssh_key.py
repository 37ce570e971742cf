"""The warning `ssh-key-mode` is for a key that is sure to be refused or unreadable."""

import pytest

from tests.manifests import attempt, codes, legacy, mpi_runtime, replicated, trainjob

HOME = "/home/mpiuser/.ssh"
COPY = {"command": ["sh", "-c", "cp /root/.ssh/id_rsa /tmp/key && chmod 600 /tmp/key && mpirun ./train"]}
INSTALL = {"command": ["sh", "-c", "apt-get install -y openssh-client && mpirun ./train"]}


def job(security, folder=None, container=None, pod=None, nodes=2):
    pod = {"securityContext": security, **(pod or {})}
    launcher, workers = replicated("launcher", "trainer", pod, container), replicated("node", None, pod)
    return mpi_runtime(launcher, workers, sshAuthMountPath=folder, runLauncherAsNode=True), trainjob(numNodes=nodes)


def init_container(user):
    mounts = [{"name": "mpi-ssh-auth", "mountPath": "/keys"}]
    container = {"name": "copy", "image": "a", "securityContext": {"runAsUser": user}, "volumeMounts": mounts}
    return {"initContainers": [container]}


@pytest.mark.parametrize(
    "documents",
    [
        job({}, HOME),
        job({}, "/tmp/keys"),
        job({}, "/root/keys"),
        job({"runAsUser": 0, "fsGroup": 1}, "/tmp/keys"),
        job({}, container=COPY),
        job({"runAsUser": 0, "fsGroup": 1}, container=COPY),
        job({"runAsUser": 1000}, HOME, pod=init_container(0)),
        job({"runAsUser": 1000, "runAsGroup": 0}, HOME),
        job({"runAsUser": 1000, "supplementalGroups": [0]}, HOME),
        job({"runAsNonRoot": True}, HOME),
        job({"runAsUser": 1000}, HOME, nodes=1),
        [legacy("MPIJob", pod={"securityContext": {"fsGroup": 1}}, Launcher=(1, COPY), Worker=1)],
    ],
)
def test_a_job_that_may_run_gets_no_warning(documents):
    assert codes(*documents) == []


@pytest.mark.parametrize(
    ("documents", "words"),
    [
        (job({}), "runAsUser: 0"),
        (job({}, "/root/.ssh/", INSTALL), "runAsUser: 0"),
        (job({"runAsUser": 0, "fsGroup": 1}), "remove fsGroup"),
        (job({"runAsUser": 1000}, HOME), "`securityContext: {fsGroup: 1000}`"),
        (job({"runAsUser": 1000}, container=COPY), "sshAuthMountPath"),
        (job({"runAsUser": 1000}, HOME, pod=init_container(1000)), "fsGroup: 1000"),
        (job({"runAsNonRoot": True, "runAsGroup": 7}, HOME), "fsGroup: 7"),
    ],
)
def test_each_job_is_told_what_mends_it(documents, words):
    assert [(found.code, words in found.fix) for found in attempt(*documents).findings] == [("ssh-key-mode", True)] * 2


def test_a_patch_template_may_mend_it(folder):
    pod = "{template: {spec: {template: {spec: {securityContext: {fsGroup: 1000} } } } }, name: %s}"
    templates = folder({"patches/a.yaml.j2": f"spec: {{replicatedJobs: [{pod % 'launcher'}, {pod % 'node'}]}}"})
    assert codes(*job({"runAsUser": 1000}, HOME), templates=str(templates)) == []
