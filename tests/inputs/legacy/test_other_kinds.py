"""MPIJob, TFJob, XGBoostJob and JAXJob, and MPICH and Intel MPI."""

import json
import subprocess

import pytest

from tests.manifests import (
    attempt,
    codes,
    dump,
    env_of,
    job_spec,
    jobs_of,
    legacy,
    load,
    main_of,
    mpi_runtime,
    only,
    pod_of,
    refusal,
    render,
    success_of,
    trainjob,
)
from tests.pods import pods_of


def mpijob(pod=None, **spec):
    return legacy("MPIJob", spec, pod=pod, Launcher=1, Worker=2)


@pytest.mark.parametrize(
    ("implementation", "lines", "variable"),
    [
        (
            "OpenMPI",
            "demo-launcher-0-0 slots=4\ndemo-worker-0-0.demo slots=4\ndemo-worker-0-1.demo slots=4\n",
            "PRTE_MCA_prte_default_hostfile",
        ),
        ("MPICH", "demo-launcher-0-0:4\ndemo-worker-0-0.demo:4\ndemo-worker-0-1.demo:4\n", "HYDRA_HOST_FILE"),
        ("Intel", "demo-launcher-0-0:4\ndemo-worker-0-0.demo:4\ndemo-worker-0-1.demo:4\n", "I_MPI_HYDRA_HOST_FILE"),
    ],
)
def test_each_mpi_gets_its_hostfile(implementation, lines, variable):
    objects = render(
        mpijob(mpiImplementation=implementation, slotsPerWorker=4, runLauncherAsWorker=True),
        cluster_domain="a.b",
        strict=True,
    )
    data, env = only(objects, "ConfigMap")["data"], env_of(main_of(objects, "launcher"))
    assert (data["hostfile"], env[variable], "NVIDIA_VISIBLE_DEVICES" in env) == (lines, "/etc/mpi/hostfile", False)
    hosts = [line.replace(":", " ").split()[0] for line in lines.splitlines()]
    assert subprocess.check_output(["sh", "-c", data["discover_hosts.sh"]], text=True).split() == hosts
    assert all(pod.spec["dnsConfig"] == {"searches": ["demo.ml.svc.a.b"]} for pod in pods_of(objects))


def test_an_mpijobs_defaults():
    objects = render(mpijob({"hostNetwork": True}))
    launcher, worker, _ = pods_of(objects)
    assert (
        launcher.env()["K_MPI_JOB_ROLE"],
        launcher.env()["NVIDIA_VISIBLE_DEVICES"],
        worker.env()["K_MPI_JOB_ROLE"],
    ) == ("launcher", "", "worker")
    assert (main_of(objects, "worker")["command"], worker.spec["dnsPolicy"]) == (
        ["/usr/sbin/sshd", "-De"],
        "ClusterFirstWithHostNet",
    )
    assert [job_spec(objects, name)["backoffLimit"] for name in jobs_of(objects)] == [6, 0]
    assert success_of(objects) == ["launcher"]
    assert [item["kind"] for item in render(mpijob(), ssh_keys="external")] == ["ConfigMap", "JobSet"]


def test_an_mpijobs_secret_is_made_as_a_trainjobs_is(cli, seeded):
    (secret,) = load(cli("ssh-secret", stdin=dump(mpijob())).out)
    assert secret["data"] == only(render(trainjob("mpi-distributed", {"namespace": "ml"})), "Secret")["data"]


@pytest.mark.parametrize(
    ("security", "folder", "mode", "warned"),
    [
        ({}, None, 0o600, False),
        ({"runAsUser": 1}, "/home/a/.ssh", 0o644, False),
        ({"fsGroup": 1}, "/home/a/.ssh", 0o640, False),
        ({"fsGroup": 1}, None, 0o600, True),
    ],
)
def test_an_mpijobs_key_mode(security, folder, mode, warned):
    job = mpijob({"securityContext": security}, sshAuthMountPath=folder)
    assert pod_of(render(job), "worker")["volumes"][0]["secret"]["items"][0]["mode"] == mode
    assert set(codes(job)) == ({"ssh-key-mode"} if warned else set())


def test_a_launcher_that_waits_stays_out_of_the_gang():
    job = mpijob(launcherCreationPolicy="WaitForWorkersReady", runPolicy={"schedulingPolicy": {"minAvailable": 3}})
    objects = render(job, gang_scheduler="coscheduling")
    assert list(jobs_of(objects)) == ["worker", "launcher"]
    assert jobs_of(objects)["launcher"]["dependsOn"] == [{"name": "worker", "status": "Ready"}]
    assert only(objects, "PodGroup")["spec"]["minMember"] == 2


@pytest.mark.parametrize("version", ["v1", "v1alpha2", "v1alpha1"])
def test_an_mpijob_without_ssh_is_refused_with_the_way_on(version):
    found = refusal({**mpijob(), "apiVersion": f"kubeflow.org/{version}"})
    assert (found.code, f"MPIJob {version} " in found.message) == ("not-supported", True)
    assert ("kubectl exec" in found.message, "v2beta1" in found.fix) == (True, True)


def test_mpich_needs_a_namespace_and_reserves_its_variables():
    base = mpi_runtime(mpiImplementation="MPICH")
    assert "--namespace" in refusal(base, trainjob()).fix
    assert refusal(base, trainjob(env=[{"name": "HYDRA_HOST_FILE"}]), namespace="ml").code == "reserved-env"


def test_validate_finds_a_move_that_breaks_the_search_domain(cli):
    jobset = only(render(mpijob(mpiImplementation="Intel")), "JobSet")
    assert cli("validate", stdin=dump(jobset)).code == 0
    jobset["metadata"]["namespace"] = "other"
    assert "rendered for the namespace ml" in cli("validate", stdin=dump(jobset)).err


@pytest.mark.parametrize("dynamic", [False, True])
def test_each_tf_config_names_its_own_pod(dynamic):
    workers = (3, {"ports": [{"name": "tfjob-port", "containerPort": 3333}]})
    pods = pods_of(
        render(legacy("TFJob", {"enableDynamicWorker": dynamic}, Chief=1, PS=2, Worker=workers, Evaluator=1))
    )
    assert len(pods) == 7
    for pod in pods:
        config = json.loads(pod.env()["TF_CONFIG"])
        role, index = config["task"]["type"], config["task"]["index"]
        assert (
            config["cluster"][role][str(index) if dynamic else index]
            == f"{pod.address}:{3333 if role == 'worker' else 2222}"
        )
        sizes = {name: len(hosts) for name, hosts in config["cluster"].items()}
        assert sizes == ({"ps": 2, role: 1} if dynamic else {"chief": 1, "worker": 3, "ps": 2, "evaluator": 1})


@pytest.mark.parametrize(
    ("roles", "spec", "deciding", "by_worker_0"),
    [
        ({"Master": 1, "Worker": 2}, {}, "master", False),
        ({"PS": 1, "Worker": 2}, {}, "worker", True),
        ({"PS": 1, "Worker": 2}, {"successPolicy": "AllWorkers"}, "worker", False),
    ],
)
def test_who_decides_a_tfjob(roles, spec, deciding, by_worker_0):
    objects = render(legacy("TFJob", spec, **roles))
    assert success_of(objects) == [deciding]
    assert job_spec(objects, "worker").get("successPolicy") == (
        {"rules": [{"succeededIndexes": "0"}]} if by_worker_0 else None
    )


def test_a_tfjob_of_one_pod_has_no_tf_config():
    assert env_of(main_of(render(legacy("TFJob", Worker=1)), "worker")) == {}


def test_xgboost_workers_rank_after_the_master():
    objects = render(legacy("XGBoostJob", Master=1, Worker=2))
    master, *workers = pods = pods_of(objects)
    shared = {
        "MASTER_ADDR": master.address,
        "MASTER_PORT": "9999",
        "WORLD_SIZE": "3",
        "WORKER_PORT": "9999",
        "WORKER_ADDRS": ",".join(pod.address for pod in workers),
    }
    assert all((shared | {"RANK": str(rank)}).items() < pod.env().items() for rank, pod in enumerate(pods))
    assert success_of(objects) == ["master"]


def test_jax_workers_find_worker_0():
    pods = pods_of(render(legacy("JAXJob", Worker=2)))
    shared = {"COORDINATOR_ADDRESS": pods[0].address, "COORDINATOR_PORT": "6666", "NUM_PROCESSES": "2"}
    assert all((shared | {"PROCESS_ID": str(index)}).items() < pod.env().items() for index, pod in enumerate(pods))


@pytest.mark.parametrize(
    ("job", "code"),
    [
        (legacy("MPIJob", Worker=1), "missing-field"),
        (legacy("MPIJob", Launcher=1), "empty-hostfile"),
        (
            legacy("MPIJob", Launcher=(1, {"args": ["--host-discovery-script=/etc/mpi/discover_hosts.sh"]}), Worker=1),
            "legacy-field",
        ),
        (legacy("MPIJob", Launcher=1, Worker=(1, {"args": ["ping demo-launcher"]})), "legacy-address"),
        (
            legacy(
                "MPIJob",
                pod={"volumes": [{"name": "own"}]},
                Launcher=(1, {"volumeMounts": [{"name": "own", "mountPath": "/root/.ssh"}]}),
                Worker=1,
            ),
            "field-unused",
        ),
        (legacy("TFJob", {"successPolicy": "AllWorkers"}, Chief=1), "legacy-field"),
        (legacy("TFJob", Chief=1, Master=1), "conflicting-fields"),
        (legacy("TFJob", {"enableDynamicWorker": True}, Worker=2), "legacy-field"),
        (legacy("TFJob", Worker=9000), "limit-exceeded"),
        (legacy("XGBoostJob", Worker=1), "missing-field"),
    ],
)
def test_mistakes_and_losses(job, code):
    assert [found.code for found in attempt(job).findings] == [code]
