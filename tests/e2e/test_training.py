"""The real launchers, on what we render. Rank r adds r + 1, so n ranks that are one world sum to n(n + 1) / 2."""

import re
from pathlib import Path

import pytest

from tests.e2e.images import mpi_image, python_image
from tests.e2e.runner import CACHE_SECONDS, NAME_DELAY_SECONDS, run_jobset
from tests.manifests import (
    ROOT,
    attempt,
    legacy,
    load,
    mpi_runtime,
    only,
    patched,
    render,
    replicated,
    runtime,
    trainjob,
)
from tests.pods import pods_of

TORCHRUN = ["torchrun", "/app/torch_sum.py"]
PADDLE = ["python", "-m", "paddle.distributed.launch"]
ROOT_USER = {"securityContext": {"runAsUser": 0}}
SSHD = {"command": ["/usr/sbin/sshd", "-De"], "readinessProbe": {"tcpSocket": {"port": 2222}}}


def assert_one_world(outcome, ranks, hosts, failures=0):
    """Returns each rank's results."""
    lines = [line for log in outcome.logs.values() for line in re.findall(r"RESULT ((?:\w+=\S+ ?)+)", log)]
    results = sorted(
        (dict(pair.split("=") for pair in line.split()) for line in lines), key=lambda result: int(result["rank"])
    )
    assert outcome.state == "Completed", repr(outcome)
    assert outcome.failures <= failures, repr(outcome)
    assert [(int(result["rank"]), int(result["sum"])) for result in results] == [
        (rank, ranks * (ranks + 1) // 2) for rank in range(ranks)
    ], repr(outcome)
    assert len({result["host"] for result in results}) == hosts, repr(outcome)
    return results


def restarting(limit):
    return {"annotations": {"trainrender/max-restarts": limit}}


def with_no_retry(job):
    """The first crash fails this job, so it must not lose the race with DNS."""
    return job | {"metadata": job["metadata"] | restarting("0")}


def bundled(name):
    return load((ROOT / "runtimes" / f"{name}.yaml").read_text())[0]


def root_mpi_runtime(**settings):
    launcher = replicated("launcher", pod=ROOT_USER, dependsOn=[{"name": "node", "status": "Ready"}])
    success = {"successPolicy": {"operator": "All", "targetReplicatedJobs": ["launcher"]}}
    return mpi_runtime(launcher, replicated("node", None, ROOT_USER, SSHD), success, **settings)


def test_torchrun_with_an_init_container_that_reads_its_variables():
    base = bundled("torch-distributed")
    base["spec"]["mlPolicy"]["torch"] = {
        "envInjection": {"targets": [{"jobName": "node", "containerNames": ["check"]}]}
    }
    check = {
        "name": "check",
        "image": "a",
        "command": ["sh", "-c", "echo INIT $PET_NODE_RANK of $(PET_NNODES) at $PET_MASTER_ADDR"],
    }
    base["spec"]["template"]["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]["initContainers"] = [
        check
    ]
    job = trainjob("torch-distributed", numNodes=2, numProcPerNode=2, command=TORCHRUN)
    outcome = run_jobset(render(base, with_no_retry(job)), python_image())
    assert_one_world(outcome, ranks=4, hosts=2)
    assert [log.partition("\n")[0] for log in outcome.logs.values()] == [
        f"INIT {rank} of 2 at demo-node-0-0.demo" for rank in (0, 1)
    ]


def test_a_pytorchjob_with_a_master():
    job = legacy("PyTorchJob", {"nprocPerNode": "1"}, {"command": TORCHRUN}, Master=1, Worker=2)
    results = assert_one_world(run_jobset(render(with_no_retry(job)), python_image()), ranks=3, hosts=3)
    assert [result["host"] for result in results] == ["demo-master-0-0", "demo-worker-0-0", "demo-worker-1-0"]


QUICK = [{"name": "PET_RDZV_CONF", "value": "last_call_timeout=20,keep_alive_interval=1,keep_alive_max_attempt=5"}]
SHRINKING = {"command": [*TORCHRUN, "--until-shrunk"], "env": QUICK}
ELASTIC_POLICY = {"minReplicas": 2, "maxReplicas": 3, "maxRestarts": 3, "nProcPerNode": 1}


@pytest.mark.parametrize(
    "job",
    [
        trainjob("torch-elastic", numNodes=3, **SHRINKING),
        legacy("PyTorchJob", {"elasticPolicy": ELASTIC_POLICY}, SHRINKING, restart="Never", Worker=3),
    ],
    ids=["TrainJob", "PyTorchJob"],
)
def test_an_elastic_job_finishes_without_a_preempted_worker(job):
    objects = render(job)
    victim = pods_of(objects)[-1]
    assert victim.metadata["labels"]["volcano.sh/preemptable"] == "true"
    outcome = run_jobset(objects, python_image(), 240, evict=(victim.hostname, "training with sum=6"))
    assert assert_one_world(outcome, ranks=2, hosts=2, failures=1)[0]["host"] == "demo-head-0-0"


def with_checkpoints(job):
    """A TrainJob's spec that mounts one claim in all of this job's pods."""
    volume = {"name": "checkpoints", "persistentVolumeClaim": {"claimName": "checkpoints"}}
    mount = {"name": "checkpoints", "mountPath": "/checkpoints"}
    return patched({"volumes": [volume], "containers": [{"name": "node", "volumeMounts": [mount]}]}, job=job)


def test_torch_resumes_from_its_step_when_a_node_is_killed():
    command = ["torchrun", "/app/torch_resume.py"]
    job = trainjob("torch-distributed", restarting("0"), with_checkpoints("node"), numNodes=2, command=command)
    outcome = run_jobset(render(job), python_image(), 400, evict=("demo-node-0-1", "saved step 3"))
    assert (outcome.state, outcome.restarts) == ("Completed", 1), repr(outcome)
    for log in outcome.logs.values():
        assert re.findall(r"starting after step (\d+)", log) == ["0", "3"], repr(outcome)
        assert re.findall(r"saved step (\d+)", log) == list("123456"), repr(outcome)
        assert "total=63" in log, repr(outcome)  # each step adds its number times the ranks' sum of 3


# Its first run lasts until a worker is lost.
INTERRUPTED = ["sh", "-c", "if mkdir /checkpoints/began; then mpirun sleep 600; else mpirun /app/all_reduce; fi"]
LOGIN = "Accepted publickey"


@pytest.mark.parametrize(
    "workers",
    [{}, {"command": ["bash", "-c", "cd && exec /usr/sbin/sshd -De -f .sshd_config"], "args": []}],
    ids=["bundled", "script"],
)
def test_mpi_restarts_when_a_workers_sshd_is_evicted(workers, tmp_path):
    base = bundled("mpi-distributed")
    base["spec"]["template"]["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]["containers"][0] |= (
        workers
    )
    job = trainjob("mpi-distributed", restarting("0"), with_checkpoints("launcher"), numNodes=3, command=INTERRUPTED)
    outcome = run_jobset(render(base, job), mpi_image("openmpi4", tmp_path), evict=("demo-node-0-1", LOGIN), grace=30)
    assert (outcome.evicted_with, outcome.restarts) == (143, 1), repr(outcome)
    assert "Received signal 15" in outcome.logs["demo-node-0-1"]
    assert_one_world(outcome, ranks=3, hosts=3)


def test_without_the_annotation_an_evicted_sshd_looks_finished(tmp_path):
    job = trainjob("mpi-distributed", numNodes=2, command=["sh", "-c", "mpirun sleep 5; true"])
    outcome = run_jobset(render(job), mpi_image("openmpi4", tmp_path), evict=("demo-node-0-0", LOGIN), grace=30)
    assert (outcome.evicted_with, outcome.restarts) == (0, 0), repr(outcome)


def test_an_mpijob_restarts_when_its_default_sshd_is_evicted(tmp_path):
    script = INTERRUPTED[-1].replace("mpirun", "mpirun --allow-run-as-root")
    launcher = {"command": ["sh", "-c", script], "volumeMounts": [{"name": "state", "mountPath": "/checkpoints"}]}
    pod = {"volumes": [{"name": "state", "persistentVolumeClaim": {"claimName": "state"}}]}
    job = legacy("MPIJob", pod=pod, Launcher=(1, launcher), Worker=2)
    job["metadata"] |= restarting("0")
    outcome = run_jobset(render(job), mpi_image("openmpi4", tmp_path), evict=("demo-worker-0-1", LOGIN), grace=30)
    assert (outcome.evicted_with, outcome.restarts) == (143, 1), repr(outcome)
    assert_one_world(outcome, ranks=2, hosts=2)


@pytest.mark.parametrize("implementation", ["openmpi4", "openmpi5"])
def test_open_mpi_as_root(implementation, tmp_path):
    job = trainjob(
        numNodes=2, numProcPerNode=2, command=["mpirun", "--allow-run-as-root", "--bind-to", "none", "/app/all_reduce"]
    )
    outcome = run_jobset(render(root_mpi_runtime(), with_no_retry(job)), mpi_image(implementation, tmp_path))
    results = assert_one_world(outcome, ranks=4, hosts=2)
    assert {(result["host"], result["uid"]) for result in results} == {("demo-node-0-0", "0"), ("demo-node-0-1", "0")}


@pytest.mark.parametrize(
    ("name", "implementation"),
    [
        ("mpi-distributed", "openmpi4"),
        ("mpi-distributed", "openmpi5"),
        ("deepspeed-distributed", "openmpi4"),
        ("mlx-distributed", "openmpi4"),
    ],
)
def test_the_bundled_mpi_runtimes_as_uid_1000(name, implementation, tmp_path):
    """The launcher is a node, and mpirun starts before the launcher's own name is in DNS."""
    job = trainjob(name, numNodes=3, command=["mpirun", "/app/all_reduce"])
    job = job if name == "mpi-distributed" else with_no_retry(job)  # whose wait would hide that race
    results = assert_one_world(run_jobset(render(job), mpi_image(implementation, tmp_path)), ranks=3, hosts=3)
    assert {result["uid"] for result in results} == {"1000"}


@pytest.mark.parametrize(
    ("implementation", "installed"),
    [("OpenMPI", "openmpi4"), ("OpenMPI", "openmpi5"), ("MPICH", "mpich"), ("Intel", "intel")],
)
@pytest.mark.parametrize("as_worker", [False, True], ids=["root", "uid-1000-as-worker"])
def test_an_mpijob(implementation, installed, as_worker, tmp_path):
    spec, pod, workers = {"mpiImplementation": implementation}, {}, {}
    if as_worker:
        spec |= {
            "runLauncherAsWorker": True,
            "launcherCreationPolicy": "WaitForWorkersReady",
            "sshAuthMountPath": "/home/mpiuser/.ssh",
        }
        pod, workers = {"securityContext": {"runAsUser": 1000}}, {**SSHD, "args": ["-f", "/home/mpiuser/.sshd_config"]}
    root = ["--allow-run-as-root"] if implementation == "OpenMPI" else []
    launcher = {"command": ["sh", "-c", f"/etc/mpi/discover_hosts.sh && exec mpirun {' '.join(root)} /app/all_reduce"]}
    job = legacy("MPIJob", spec, pod=pod, Launcher=(1, launcher), Worker=(2, workers))
    outcome = run_jobset(render(with_no_retry(job) if as_worker else job), mpi_image(installed, tmp_path))
    # Without the annotation, Open MPI's launcher is retried until its workers are in DNS.
    assert_one_world(outcome, ranks=2 + as_worker, hosts=2 + as_worker, failures=0 if as_worker else 6)
    assert "demo-worker-0-1.demo\n" in outcome.logs["demo-launcher-0-0"]


@pytest.mark.parametrize(("implementation", "as_fqdn"), [("openmpi4", False), ("openmpi5", False), ("openmpi5", True)])
def test_an_mpijobs_launcher_knows_itself_before_it_is_in_dns(implementation, as_fqdn, tmp_path):
    spec = {"runLauncherAsWorker": True, "launcherCreationPolicy": "WaitForWorkersReady"}
    launcher = {"command": ["mpirun", "--allow-run-as-root", "/app/all_reduce"]}
    worker = {"readinessProbe": SSHD["readinessProbe"] | {"initialDelaySeconds": NAME_DELAY_SECONDS}}
    job = legacy("MPIJob", spec, pod={"setHostnameAsFQDN": as_fqdn}, Launcher=(1, launcher), Worker=(1, worker))
    assert_one_world(run_jobset(render(job), mpi_image(implementation, tmp_path)), ranks=2, hosts=2)


def test_an_mpijob_that_uses_the_operators_volumes_and_objects(tmp_path):
    mounts = [{"name": "ssh-auth", "mountPath": "/mnt"}, {"name": "mpi-job-config", "mountPath": "/srv"}]
    check = {"name": "check", "image": "a", "command": ["ls", "/mnt/id_rsa", "/srv/hostfile"], "volumeMounts": mounts}
    launcher = {
        "command": ["mpirun", "--allow-run-as-root", "--hostfile", "/media/hosts", "/app/all_reduce"],
        "volumeMounts": [{"name": "hosts", "mountPath": "/media"}],
    }
    hosts = {"name": "demo-config", "items": [{"key": "hostfile", "path": "hosts", "mode": 0o444}]}
    job = legacy("MPIJob", Launcher=(1, launcher), Worker=2)
    pod = job["spec"]["mpiReplicaSpecs"]["Launcher"]["template"]["spec"]
    pod |= {"initContainers": [check], "volumes": [{"name": "hosts", "configMap": hosts}]}
    assert_one_world(run_jobset(render(job), mpi_image("openmpi4", tmp_path)), ranks=2, hosts=2, failures=6)


def test_the_advice_on_an_unreadable_key_mends_a_runtime_of_trainer_2_2(tmp_path):
    base, image = bundled("mpi-distributed"), mpi_image("openmpi4", tmp_path)
    pods = [job["template"]["spec"]["template"]["spec"] for job in base["spec"]["template"]["spec"]["replicatedJobs"]]
    for pod in pods:
        del pod["securityContext"]
    base["spec"]["template"]["spec"]["replicatedJobs"][1]["template"]["spec"]["backoffLimit"] = 0  # to fail quickly
    job = trainjob("mpi-distributed", numNodes=2, command=["mpirun", "/app/all_reduce"])
    result = attempt(base, job)
    assert run_jobset(result.objects, image).state == "Failed"
    for pod, found in zip(pods, sorted(result.findings, key=lambda found: found.path), strict=True):
        pod |= load(found.fix.split("`")[1])[0]
    assert_one_world(run_jobset(render(base, job, strict=True), image), ranks=2, hosts=2)


@pytest.mark.parametrize("implementation", ["MPICH", "Intel"])
def test_a_trainjob_on_mpich_and_intel_mpi(implementation, tmp_path):
    base = root_mpi_runtime(mpiImplementation=implementation, runLauncherAsNode=True)
    job = trainjob(numNodes=2, numProcPerNode=2, command=["mpirun", "/app/all_reduce"])
    objects = render(base, with_no_retry(job), namespace="ml")
    assert_one_world(run_jobset(objects, mpi_image(implementation.lower(), tmp_path)), ranks=4, hosts=2)


def test_the_runner_sees_the_faults_of_trainers_own_output(tmp_path):
    """So that a pass above means something."""
    image = mpi_image("openmpi5", tmp_path)
    job = trainjob(numNodes=2, command=["mpirun", "--allow-run-as-root", "/app/all_reduce"])
    objects = render(root_mpi_runtime(), job)
    workers, launcher = (entry["template"]["spec"] for entry in only(objects, "JobSet")["spec"]["replicatedJobs"])
    main = launcher["template"]["spec"]["containers"][0]
    main["env"] = [entry for entry in main["env"] if not entry["name"].startswith("PRTE")]
    assert set(re.findall(r"host=(\S+)", run_jobset(objects, image).logs["demo-launcher-0-0"])) == {"demo-launcher-0-0"}

    workers["backoffLimit"] = 0
    workers["template"]["spec"]["volumes"][0]["secret"]["items"][0]["mode"] = 0o640
    outcome = run_jobset(objects, image)
    assert (outcome.state, "bad permissions" in repr(outcome) or "too open" in repr(outcome)) == ("Failed", True), (
        outcome
    )


@pytest.mark.parametrize(
    "job",
    [
        trainjob("paddle-distributed", numNodes=2, command=[*PADDLE, "/app/paddle_sum.py"]),
        legacy("PaddleJob", None, {"command": [*PADDLE, "/app/paddle_sum.py"]}, Worker=2),
    ],
    ids=["TrainJob", "PaddleJob"],
)
def test_collective_paddle(job):
    outcome = run_jobset(render(with_no_retry(job)), python_image())
    assert assert_one_world(outcome, ranks=2, hosts=2)[0]["host"] == "demo-head-0-0"


@pytest.mark.parametrize(
    "documents",
    [
        [runtime({"paddle": {"numServers": 1}}), trainjob(numNodes=2, command=[*PADDLE, "/app/paddle_peers.py"])],
        [legacy("PaddleJob", None, {"command": [*PADDLE, "/app/paddle_peers.py"]}, Master=1, Worker=1)],
    ],
    ids=["TrainJob", "PaddleJob"],
)
def test_paddles_parameter_server_rendezvous(documents):
    objects = render(*documents)
    outcome, ips = run_jobset(objects, python_image()), ",".join(pod.ip for pod in pods_of(objects))
    assert (outcome.state, outcome.failures) == ("Completed", 0), repr(outcome)
    assert f"PEERS servers={ips} trainers={ips}" in outcome.logs["demo-head-0-0"], repr(outcome)


JAX = {"command": ["python", "/app/jax_sum.py"]}
XGBOOST = {"command": ["python", "/app/xgboost_sum.py"]}


@pytest.mark.parametrize(
    "job",
    [
        trainjob("jax-distributed", numNodes=2, **JAX),
        legacy("JAXJob", None, JAX, Worker=2),
        trainjob("xgboost-distributed", numNodes=2, **XGBOOST),
        legacy("XGBoostJob", None, XGBOOST, Master=1, Worker=1),
    ],
    ids=["jax", "JAXJob", "xgboost", "XGBoostJob"],
)
def test_jax_and_xgboost(job):
    assert_one_world(run_jobset(render(with_no_retry(job)), python_image()), ranks=2, hosts=2)


@pytest.mark.parametrize(
    "job",
    [
        trainjob("xgboost-distributed", numNodes=2, **XGBOOST),
        legacy("XGBoostJob", None, XGBOOST, restart="OnFailure", Master=1, Worker=1),
    ],
    ids=["TrainJob", "XGBoostJob"],
)
def test_without_the_annotation_xgboost_is_retried_until_its_tracker_is_in_dns(job):
    assert_one_world(run_jobset(render(job), python_image()), ranks=2, hosts=2, failures=6)


LORA = {"command": ["tune", "run"], "args": ["model.lora_attn_modules=[q_proj]"], "numProcPerNode": 1}


@pytest.mark.parametrize("name", ["torchtune-llama3.2-1b", "torchtune-llama3.2-3b", "torchtune-qwen2.5-1.5b"])
@pytest.mark.parametrize(
    ("trainer", "suffix"), [({}, "full"), ({"command": ["tune", "run"]}, "full"), (LORA, "lora_single_device")]
)
def test_torchtune_gets_a_real_config_and_what_its_initializers_fetched(name, trainer, suffix):
    outcome = run_jobset(render(with_no_retry(trainjob(name, **trainer))), python_image())
    assert (outcome.state, outcome.failures) == ("Completed", 0), repr(outcome)
    assert re.fullmatch(
        rf"TUNE \S+/(\S+)_{suffix} hf://\S+-\1-Instruct hf://tatsu-lab/alpaca\n", outcome.logs["demo-node-0-0"]
    ), repr(outcome)


# It prints its IP, and for how many seconds after its first question DNS denied that it has one.
LOOK_UP = """
import socket, time
time.sleep(1)
first = time.monotonic()
while True:
    try:
        print(socket.gethostbyname("demo-node-0-0.demo"), time.monotonic() - first)
        break
    except socket.gaierror:
        time.sleep(0.1)
"""


def test_the_runners_dns_is_late_and_caches_a_miss_also_after_a_restart():
    # The first pod crashes once the cache has forgotten its IP.
    script = f'python -c "$0"; if mkdir /checkpoints/began 2>/dev/null; then sleep {CACHE_SECONDS}; exit 1; fi'
    job = trainjob("base", restarting("1"), with_checkpoints("node"), command=["sh", "-c", script, LOOK_UP])
    outcome = run_jobset(render(runtime({}), job), python_image())
    answers = dict(map(str.split, outcome.logs["demo-node-0-0"].splitlines()))
    assert list(answers) == ["10.77.0.2", "10.77.0.100"], repr(outcome)
    assert min(map(float, answers.values())) > CACHE_SECONDS - 1, repr(outcome)  # dnsmasq counts whole seconds


def test_the_runner_leaves_nothing_behind_and_reaches_nothing_outside():
    script = (
        "touch /etc/left-by-a-pod /root/left-by-a-pod; ls /sys/class/net; (sleep 987654 &); getent hosts demo-node-0-0"
    )
    outcome = run_jobset(render(runtime({}), trainjob(command=["sh", "-c", script])), python_image())
    assert outcome.logs["demo-node-0-0"].split() == [
        "eth0",
        "lo",
        "10.77.0.2",
        "demo-node-0-0.demo.default.svc.cluster.local",
        "demo-node-0-0",
    ]
    assert not Path("/etc/left-by-a-pod").exists()
    assert not Path("/root/left-by-a-pod").exists()
    assert not [path for path in Path("/proc").glob("[0-9]*/cmdline") if b"987654" in _read(path)]


def _read(path):
    try:
        return path.read_bytes()
    except OSError:  # it has just ended
        return b""


def test_the_cpu_example_trains():
    outcome = run_jobset(render((ROOT / "examples/cpu/job.yaml").read_text(), namespace="ml"), python_image())
    assert outcome.state == "Completed", outcome
    assert all("2 nodes found the slope 3.0" in log for log in outcome.logs.values())
