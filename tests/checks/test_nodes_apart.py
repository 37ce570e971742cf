"""Nodes that never meet, under torchrun, torchtune, Accelerate, DeepSpeed and plain Python."""

import pytest

from tests.checks.test_launchers import places, spellings
from tests.manifests import attempt, codes, legacy, mpi_runtime, patched, replicated, runtime, trainjob
from tests.samples import RUNTIMES

APART = "no-rendezvous"
FLAG = "launcher-flag"
DEFAULT = "launcher-default"
MACHINES = "--num_machines=$(PET_NNODES) --machine_rank=$(PET_NODE_RANK) --main_process_ip=$(PET_MASTER_ADDR)"


def gpus(count):
    return {"limits": {"nvidia.com/gpu": count}}


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def on_four_nodes(line, code, gpus_per_node=1):
    """A TrainJob and a PyTorchJob get this finding alone, however the line is written."""
    wanted, resources = [code] if code else [], gpus(gpus_per_node)
    for call in spellings(line):
        assert codes(runtime(), trainjob(numNodes=4, resourcesPerNode=resources, **call)) == wanted
        job = legacy("PyTorchJob", None, {**call, "resources": resources}, Master=1, Worker=3)
        assert set(codes(job)) == set(wanted)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("torchrun --rdzv_endpoint=localhost:29500 a.py", APART),
        ("torchrun --rdzv-backend c10d --rdzv-endpoint [::1]:29400 a.py", APART),
        ("torchrun --rdzv_backend c10d a.py", APART),
        ("torchrun --rdzv_backend c10d --master_addr=$(PET_MASTER_ADDR) a.py", APART),
        ("torchrun --master_addr localhost a.py", APART),
        ("uv run --no-sync torchrun --master_addr localhost a.py", APART),
        ("torchrun --master_addr=127.0.1.1 a.py", APART),
        ("torchrun --master-addr=::1 a.py", APART),
        ("python -m torch.distributed.launch --master_addr=0.0.0.0 a.py", APART),
        ("tune run --rdzv_endpoint=localhost:29500 recipe --config a", APART),
        ("tune run --nnodes=4 recipe --config a", APART),
        ("tune run full_finetune_distributed --config a", APART),
        ("tune run lora_finetune_single_device --config a", None),
        ("tune run --rdzv_endpoint=$(PET_MASTER_ADDR):$(PET_MASTER_PORT) recipe --config a", None),
        ("torchrun --rdzv_backend=c10d --rdzv_endpoint=$(PET_MASTER_ADDR):29400 a.py", None),
        ("torchrun --master_addr=localhost --rdzv_endpoint=store:1 a.py", None),
        ("torchrun --master_addr=localhost.example.com a.py", None),
        ("torchrun --master_addr=$HEAD a.py", None),
        ("torchrun --rdzv_backend=etcd --rdzv_endpoint=localhost:2379 a.py", None),
        ("torchrun a.py --master_addr=localhost", None),
    ],
)
def test_where_torchrun_meets(line, code):
    on_four_nodes(line, code)
    assert APART not in codes(runtime(), trainjob(numNodes=1, command=line.split()))


@pytest.mark.parametrize(
    ("script", "variables", "place"),
    [
        ("torchrun a.py", {"PET_RDZV_ENDPOINT": "localhost:1"}, "env[0].value"),
        ("torchrun a.py", {"PET_RDZV_BACKEND": "c10d"}, "env[0].value"),
        ("torchrun a.py", {"PET_STANDALONE": "1"}, "env[0].value"),
        ("python a.py", {"MASTER_ADDR": "localhost"}, "env[0].value"),
        ("torchrun --master_addr=$(MASTER_ADDR) a.py", {"MASTER_ADDR": "127.0.0.1"}, "command[2]"),
        ("export HEAD=localhost; torchrun --rdzv_endpoint=${HEAD}:1 a.py", {}, "command[2]"),
        ("PET_MASTER_ADDR=localhost torchrun a.py", {}, "command[2]"),
        ("torchrun --master_addr=${MASTER_ADDR:-localhost} a.py", {}, "command[2]"),
        (". venv/bin/activate; torchrun --rdzv_backend=c10d a.py", {}, "command[2]"),
        ("torchrun a.py", {"MASTER_ADDR": "localhost"}, None),  # torchrun sets that anew
        ("torchrun a.py", {"PET_STANDALONE": "0"}, None),
        ("python a.py", {"MASTER_ADDR": "localhost", "WORLD_SIZE": "1"}, None),
        ("torchrun --rdzv_endpoint=store a.py", {"PET_RDZV_ENDPOINT": "localhost"}, None),
        ("torchrun --rdzv_backend=c10d a.py", {"PET_RDZV_ENDPOINT": "store"}, None),
        ("torchrun --master_addr=${PET_MASTER_ADDR:-localhost} a.py", {}, None),
        ("export PET_RDZV_ENDPOINT=$(cat /head); torchrun --rdzv_backend=c10d a.py", {}, None),
        ("PET_MASTER_ADDR=localhost ls; torchrun a.py; export PET_MASTER_ADDR=localhost", {}, None),
        ("source find.sh; torchrun --master_addr=$HEAD a.py", {"HEAD": "localhost"}, None),
        ("source find.sh; torchrun --rdzv_backend=c10d a.py", {}, None),
        ("hostname | grep -q 0-0 && export PET_MASTER_ADDR=localhost\ntorchrun a.py", {}, None),
        ("cd /work && export PET_MASTER_ADDR=localhost && torchrun a.py", {}, "command[2]"),
        ("ping -c1 $HEAD || HEAD=localhost; torchrun --master_addr=$HEAD a.py", {}, None),
    ],
)
def test_variables_say_where_to_meet(script, variables, place):
    job = trainjob(numNodes=2, command=["sh", "-c", script], env=env(**variables))
    assert places(runtime(), job) == ([(APART, f"spec.trainer.{place}")] if place else [])


def test_variables_that_double_each_other_stay_small():
    doubling = env(V0="ab", **{f"V{at + 1}": f"${{V{at}}}${{V{at}}}" for at in range(64)})
    assert (
        codes(runtime(), trainjob(numNodes=2, command=["torchrun", "--master_addr=$V64", "a.py"], env=doubling)) == []
    )


def test_a_config_map_may_hold_the_endpoint():
    base = runtime(jobs=[replicated(container={"envFrom": [{"configMapRef": {"name": "unseen"}}]})])
    assert codes(base, trainjob(numNodes=2, command=["torchrun", "--rdzv_backend=c10d", "a.py"])) == []


def test_a_secret_may_hold_the_variable_that_has_a_default():
    base = runtime(jobs=[replicated(container={"envFrom": [{"secretRef": {"name": "unseen"}}]})])
    assert codes(base, trainjob(numNodes=2, command=["sh", "-c", "torchrun --master_addr=${HEAD:-localhost} a"])) == []


@pytest.mark.parametrize(
    ("nodes", "more", "found"), [(2, {}, [APART]), (1, {}, []), (2, {"JAX_NUM_PROCESSES": "1"}, [])]
)
def test_jaxs_coordinator_on_loopback(nodes, more, found):
    variables = env(JAX_COORDINATOR_ADDRESS="localhost:1234", **more)
    assert codes(trainjob("jax-distributed", numNodes=nodes, command=["python", "a.py"], env=variables)) == found


def test_only_a_jax_runtime_has_a_coordinator_to_fall_back_on():
    variables = env(JAX_COORDINATOR_ADDRESS="localhost:1234", JAX_NUM_PROCESSES="2")
    jobs = (trainjob(name, numNodes=2, command=["train"], env=variables) for name in ("jax-distributed", "base"))
    assert [attempt(runtime(), job).findings[0].fix.split()[0] for job in jobs] == ["remove", "give"]


@pytest.mark.parametrize("name", [name for name in RUNTIMES if name.startswith("torchtune")])
def test_the_command_of_a_torchtune_runtime_is_for_one_node(name):
    assert places(trainjob(name, numNodes=2)) == [(APART, "spec.trainer.numNodes")]
    assert places(trainjob(name, numNodes=1)) == []


def test_only_the_first_node_may_look_for_itself():
    own, plain = {"command": ["torchrun", "--master_addr=localhost", "a.py"]}, {"command": ["torchrun", "a.py"]}
    assert codes(legacy("PyTorchJob", Master=(1, own), Worker=(1, plain))) == []
    assert codes(legacy("PyTorchJob", Master=(1, plain), Worker=(1, own))) == [APART]


@pytest.mark.parametrize("policy", [{"rdzvHost": "localhost"}, {"standalone": True}])
def test_an_elastic_policy_on_loopback(policy):
    def job(workers):
        return legacy("PyTorchJob", {"elasticPolicy": policy}, {"command": ["torchrun", "a.py"]}, Worker=workers)

    assert places(job(3)) == [(APART, f"spec.elasticPolicy.{next(iter(policy))}")]
    assert places(job(1)) == []


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("torchrun --nnodes=2 --rdzv_backend=c10d a.py", [APART]),
        ("torchrun --nnodes=2 a.py", [APART]),
        ("torchrun --nnodes=1 --master_addr=localhost a.py", []),
    ],
)
def test_nodes_that_are_given_no_address(line, found):
    assert codes(runtime({}), trainjob(numNodes=2, command=line.split())) == found
    assert codes(legacy("PyTorchJob", None, {"command": line.split()}, Worker=2)) == found


@pytest.mark.parametrize(
    ("flags", "gpus_per_node", "code"),
    [
        ("", 1, APART),
        ("--mixed_precision bf16 --fsdp_version 2", 1, APART),
        ("--num_processes=1", 8, APART),
        ("--num_machines=1", 1, FLAG),
        (f"{MACHINES} --num_machines=2", 1, FLAG),
        ("--config_file=a.yaml --num_machines 8", 1, FLAG),
        (f"{MACHINES} --multi_gpu --num_processes=4 --machine_rank 0", 1, FLAG),
        (f"{MACHINES} --multi_gpu --num_processes=4 --main_process_ip=127.0.0.1", 1, APART),
        ("--num_machines=4 --main_process_ip=head", 1, APART),
        ("--num_machines=4 --machine_rank=$(PET_NODE_RANK)", 1, APART),
        (f"{MACHINES} --use_deepspeed", 8, APART),
        (f"{MACHINES} --num_processes=2", 2, FLAG),
        (f"{MACHINES} --num_processes=64", 8, "too-many-processes"),
        ("--num_processes=32", 8, "too-many-processes"),
        ("", 8, None),  # it hands over to torchrun, which reads PET_*
        ("--multi_gpu", 1, None),
        ("--rdzv_backend=c10d", 8, APART),  # with no endpoint among those
        ("--config_file a.yaml", 1, None),
        ("--config_file a.yaml --num_processes=32", 8, None),
        ("--multi_gpu --num_processes=1", 1, FLAG),
        (MACHINES, 1, DEFAULT),
        (f"{MACHINES} --multi_gpu", 1, DEFAULT),
        (MACHINES, 8, DEFAULT),
        (f"{MACHINES} --config_file=a.yaml", 8, None),
        (f"{MACHINES} --multi_gpu --num_processes=4", 1, None),
        (f"{MACHINES} --multi_gpu --num_processes=32", 8, None),
        (f"{MACHINES} --use_deepspeed --deepspeed_multinode_launcher=standard --num_processes=32", 8, None),
        (f"{MACHINES} --machine_rank=0 --rdzv_backend=c10d --num_processes=32", 8, None),
        ("$FLAGS", 1, None),
        ("--tpu", 1, None),
    ],
)
def test_accelerates_flags(flags, gpus_per_node, code):
    on_four_nodes(f"accelerate launch {flags} a.py --num_machines=9", code, gpus_per_node)


@pytest.mark.parametrize("start", ["accelerate launch", "accelerate-launch", "python -m accelerate.commands.launch"])
def test_accelerate_alone(start):
    command = [*start.split(), "a.py"]
    assert places(runtime(), trainjob(numNodes=2, command=command)) == [(APART, "spec.trainer.command")]
    assert codes(runtime({}), trainjob(numNodes=2, command=command, resourcesPerNode=gpus(8))) == [APART]
    assert codes(mpi_runtime(), trainjob(numNodes=2, command=command)) == [APART]
    assert codes(runtime(), trainjob(numNodes=1, command=command)) == []
    assert codes(legacy("PyTorchJob", None, {"command": command}, Worker=2)) == []


@pytest.mark.parametrize(
    "script",
    [
        "torchrun a.py && accelerate launch evaluate.py",
        "cp a.yaml ~/.cache/huggingface/accelerate/default_config.yaml; accelerate launch a.py",
        "accelerate env",
    ],
)
def test_accelerate_in_doubt(script):
    assert codes(runtime(), trainjob(numNodes=2, command=["sh", "-c", script])) == []


@pytest.mark.parametrize(("backend", "found"), [("c10d", ["no-store-host"]), ("static", [APART])])
def test_accelerate_joins_an_elastic_jobs_rendezvous_if_it_names_the_backend(backend, found):
    command = ["accelerate", "launch", "--multi_gpu", f"--rdzv_backend={backend}", "a.py"]
    assert codes(legacy("PyTorchJob", {"elasticPolicy": {}}, {"command": command}, Worker=2)) == found
    assert codes(trainjob("torch-elastic", numNodes=2, command=command)) == found


@pytest.mark.parametrize(
    ("script", "found"),
    [
        ("torchrun --rdzv_conf=join_timeout=900 a.py", ["no-store-host"]),
        ("accelerate launch --multi_gpu --rdzv_backend c10d --rdzv_conf join_timeout=900 a.py", ["no-store-host"]),
        ("torchrun --rdzv-conf $PET_RDZV_CONF,join_timeout=900 a.py", []),
        ("torchrun --rdzv_backend=c10d a.py", []),
        ('accelerate launch --multi_gpu --rdzv_backend=c10d --rdzv_conf="$PET_RDZV_CONF" a.py', []),
    ],
)
def test_a_launcher_that_drops_is_host_gets_a_note(script, found):
    command = ["sh", "-c", script]
    job = legacy("PyTorchJob", {"elasticPolicy": {}}, {"command": command}, Worker=2)
    for result in (
        attempt(job, strict=True),
        attempt(trainjob("torch-elastic", numNodes=2, command=command), strict=True),
    ):
        assert result.ok
        assert [each.code for each in result.findings] == found


def test_accelerates_defaults_get_only_a_note():
    job = trainjob(numNodes=4, command=f"accelerate launch {MACHINES} a.py".split(), resourcesPerNode=gpus(1))
    result = attempt(runtime(), job, strict=True)
    assert (result.ok, [found.fix for found in result.findings]) == (True, ["pass --multi_gpu --num_processes=4"])


def test_accelerate_is_not_told_to_start_one_process_on_several_gpus():
    command = ["accelerate", "launch", "--multi_gpu", "--num_processes=2", "a.py"]
    (found,) = attempt(runtime(), trainjob(numNodes=2, command=command, resourcesPerNode=gpus(1))).findings
    assert found.fix == "remove the flag"


def test_a_volume_may_hold_accelerates_default_config():
    items = [{"key": "a", "path": "accelerate/default_config.yaml"}]
    pod = {"volumes": [{"name": "home", "configMap": {"name": "a", "items": items}}]}
    base = runtime(jobs=[replicated(pod=pod, container={"volumeMounts": [{"name": "home", "mountPath": "/hf"}]})])
    assert codes(base, trainjob(numNodes=2, command=["accelerate", "launch", "a.py"])) == []


@pytest.mark.parametrize("launcher", ["accelerate launch", "deepspeed"])
def test_a_chore_before_the_launch_hides_nothing(launcher):
    script = f"wandb login $KEY; printenv; /usr/sbin/sshd; {launcher} a.py"
    assert codes(runtime(), trainjob(numNodes=2, command=["sh", "-c", script])) == [APART]


@pytest.mark.parametrize("words", ["--cpu a.py", "a.py --use_cpu"])
def test_accelerate_on_cpus_inherits_a_pytorchjobs_ranks(words):
    main = {"command": ["accelerate", "launch", *words.split()]}
    assert codes(legacy("PyTorchJob", None, main, Master=1, Worker=2)) == []


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ("", APART),
        ("--num_gpus 1", APART),
        ("--hostfile /job/hostfile", APART),
        ("--hostfile /etc/mpi/hostfile --master_addr=localhost", APART),
        ("--hostfile /etc/mpi/hostfile --num_nodes=2", FLAG),
        ("--hostfile=/etc/mpi/hostfile", None),
        ("-H /etc/mpi/hostfile --num_nodes=3", None),
        ("--hostfile=/mine --num_nodes=2", None),
        ("$FLAGS", None),
    ],
)
def test_deepspeeds_flags_on_three_nodes(flags, code):
    wanted = [code] if code else []
    for call in spellings(f"deepspeed {flags} a.py --hostfile=x"):
        assert codes(trainjob("deepspeed-distributed", numNodes=3, **call)) == wanted
        assert codes(legacy("MPIJob", Launcher=(1, call), Worker=3)) == wanted
        assert codes(trainjob("deepspeed-distributed", numNodes=1, **call)) == []


def test_deepspeed_is_told_of_a_launcher_that_its_job_has():
    def fix(base):
        (found,) = attempt(base, trainjob(numNodes=2, command=["deepspeed", "a.py"]), namespace="ml").findings
        return found.fix

    assert fix(mpi_runtime()) == "start the script with mpirun, or pass --hostfile=/etc/mpi/hostfile"
    assert fix(mpi_runtime(mpiImplementation="MPICH")) == "start the script with mpirun"
    assert fix(runtime()) == "start the script with torchrun"


def test_deepspeed_needs_the_hostfile_of_open_mpi():
    job = trainjob(numNodes=2, command=["deepspeed", "--hostfile=/etc/mpi/hostfile", "a.py"])
    assert codes(runtime(), job) == codes(mpi_runtime(mpiImplementation="MPICH"), job, namespace="ml") == [APART]
    assert codes(mpi_runtime(), job) == []


def test_a_hostfile_may_be_put_where_deepspeed_looks():
    script = "cp /etc/mpi/hostfile /job/ && deepspeed a.py"
    assert codes(mpi_runtime(), trainjob(numNodes=2, command=["sh", "-c", script])) == []
    mount = {"containers": [{"name": "node", "volumeMounts": [{"name": "mpi-hostfile", "mountPath": "/job"}]}]}
    job = trainjob(spec=patched(mount, job="launcher"), numNodes=2, command=["deepspeed", "a.py"])
    assert codes(mpi_runtime(), job) == []


def test_deepspeed_without_ssh_needs_a_rank_for_each_node():
    on_four_nodes("deepspeed --hostfile=/mine --no_ssh --node_rank=0 a.py", FLAG)
    on_four_nodes("deepspeed --hostfile=/mine --no_ssh --node_rank=$(PET_NODE_RANK) a.py", None)


@pytest.mark.parametrize("name", ["torch-distributed", "torch-elastic"])
def test_plain_python_gets_a_note(name):
    for call in spellings("python3 -u train.py"):
        result = attempt(trainjob(name, numNodes=3, **call), strict=True)
        assert result.ok
        assert [found.code for found in result.findings] == ["no-launcher"]
        assert codes(trainjob(name, numNodes=1, **call)) == []


@pytest.mark.parametrize(
    "trainer",
    [
        {"command": ["python", "-m", "torch.distributed.run", "a.py"]},
        {"command": ["sh", "-c", "python prepare.py && torchrun a.py"]},
        {"command": ["python", "a.py", "--rank=$(PET_NODE_RANK)"]},
        {"command": ["python", "a.py"], "env": env(MASTER_ADDR="$(PET_MASTER_ADDR)")},
    ],
)
def test_python_that_is_told_of_the_others(trainer):
    assert codes(runtime(), trainjob(numNodes=2, **trainer)) == []


def test_other_jobs_need_no_launcher():
    command = ["python", "a.py"]
    assert codes(trainjob("jax-distributed", numNodes=2, command=command)) == []
    assert codes(legacy("PyTorchJob", None, {"command": command}, Master=1, Worker=2)) == []


def test_a_scripts_own_arguments_name_no_launcher():
    command = ["python", "a.py", "-m", "torch.distributed.run", "--nnodes=1"]
    assert codes(runtime(), trainjob(numNodes=2, command=command)) == ["no-launcher"]
