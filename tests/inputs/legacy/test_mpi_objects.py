"""An MPIJob may use the volumes, Secret and ConfigMap that mpi-operator made for it."""

import json
import re

import pytest

from tests.manifests import attempt, codes, legacy, only, pod_of, refusal, render

KEY = {"name": "ssh-auth", "mountPath": "/root/.ssh"}
HOSTS = {"name": "mpi-job-config", "mountPath": "/etc/mpi"}


def mpijob(pod=None, container=None):
    return legacy("MPIJob", None, container, pod, Launcher=1, Worker=2)


def with_helper(role, field, *mounts):
    job = mpijob()
    pod = job["spec"]["mpiReplicaSpecs"][role]["template"]["spec"]
    pod.setdefault(field, []).append({"name": "helper", "image": "a", "volumeMounts": list(mounts)})
    return job


@pytest.mark.parametrize("field", ["initContainers", "containers"])
@pytest.mark.parametrize(("role", "mounts"), [("Launcher", [KEY, HOSTS]), ("Worker", [KEY])])
def test_another_container_mounts_what_the_main_one_does(role, mounts, field):
    pod = pod_of(render(with_helper(role, field, *mounts), strict=True), role.lower())
    assert pod[field][-1]["volumeMounts"] == pod["containers"][0]["volumeMounts"]


def test_a_worker_has_no_hostfile_volume_as_under_the_operator():
    assert refusal(with_helper("Worker", "initContainers", HOSTS)).code == "unknown-reference"


def test_the_main_container_may_repeat_the_operators_mount():
    assert render(mpijob(container={"volumeMounts": [KEY]}), strict=True) == render(mpijob())


def test_a_volume_of_the_users_own_stays():
    mount = {"name": "ssh-auth", "mountPath": "/own"}
    objects = render(mpijob({"volumes": [{"name": "ssh-auth", "emptyDir": {}}]}, {"volumeMounts": [mount]}))
    assert pod_of(objects, "worker")["containers"][0]["volumeMounts"][0] == mount


@pytest.mark.parametrize("hashed", ["true", "false"])
def test_every_reference_names_an_object_that_we_make(hashed):
    secret, config_map = {"name": "demo-ssh"}, {"name": "demo-config"}
    volumes = [
        {"name": "a", "secret": {"secretName": "demo-ssh"}},
        {"name": "b", "configMap": {**config_map, "items": [{"key": "discover_hosts.sh", "path": "hosts.sh"}]}},
        {"name": "c", "projected": {"sources": [{"secret": secret}, {"configMap": config_map}]}},
    ]
    reader = {
        "env": [
            {"name": "A", "valueFrom": {"secretKeyRef": {**secret, "key": "ssh-publickey"}}},
            {"name": "B", "valueFrom": {"configMapKeyRef": {**config_map, "key": "hostfile"}}},
        ],
        "envFrom": [{"secretRef": secret}, {"configMapRef": config_map}],
    }
    job = mpijob({"volumes": volumes, "initContainers": [{"name": "first", "image": "a", **reader}]}, reader)
    job["metadata"]["annotations"] = {"trainrender/name-hash": hashed}
    objects = render(job, strict=True)
    named = re.findall(r'"(?:name|secretName)": "(demo-[^"]*)"', json.dumps(only(objects, "JobSet")["spec"]))
    assert set(named) == {only(objects, kind)["metadata"]["name"] for kind in ("Secret", "ConfigMap")}
    assert set(codes(job)) == {"value-replaced"}


@pytest.mark.parametrize(
    ("selector", "others", "found"),
    [
        ({}, [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "demo-config"}}], set()),
        ({"items": [{"key": "train.yaml", "path": "train.yaml"}]}, [], set()),
        ({"optional": True}, [], {"legacy-field"}),
    ],
)
def test_a_job_that_runs_with_its_own_config_map_keeps_it(selector, others, found):
    volume = {"name": "own", "configMap": {"name": "demo-config", **selector}}
    result = attempt(mpijob({"volumes": [volume]}), *others)
    assert pod_of(result.objects, "launcher")["volumes"][0] == volume
    assert {each.code for each in result.findings} == found


@pytest.mark.parametrize("kind", ["Secret", "SealedSecret"])
def test_a_secret_of_the_users_own_stays(kind):
    own = {"apiVersion": "v1", "kind": kind, "metadata": {"name": "demo-ssh"}}
    volume = {"name": "own", "secret": {"secretName": "demo-ssh"}}
    assert pod_of(render(mpijob({"volumes": [volume]}), own), "launcher")["volumes"][0] == volume
