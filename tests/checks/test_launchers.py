"""Launchers that have nothing to run, or that contradict their job."""

import pytest

from tests.manifests import ROOT, SHARED, attempt, codes, legacy, load, mpi_runtime, replicated, runtime, trainjob
from tests.samples import EXAMPLES, RUNTIMES, annotations_for, example_arguments
from trainrender.documents import dig
from trainrender.findings.codes import WARNINGS

CANNOT_RUN = WARNINGS[WARNINGS.index("misspelt-resource") : WARNINGS.index("kueue-pod-sets") + 1]
GPUS = {"limits": {"nvidia.com/gpu": 2}}


def spellings(line):
    """The same call as a list, split over command and args, and in two shell scripts."""
    words = line.split()
    yield {"command": words}
    yield {"command": words[:1], "args": words[1:]}
    yield {"command": ["/bin/sh", "-c", line]}
    script = "# don't wait\ncd /app && pip install 'a>=1'\nA=1 exec " + " \\\n  ".join(words) + " 2>&1 | tee log\n"
    yield {"command": ["bash", "-euo", "pipefail", "-c"], "args": [script]}


def places(*documents, **options):
    return [(found.code, found.path) for found in attempt(*documents, **options).findings]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("torchrun --nnodes=1 train.py", "launcher-flag"),
        ("torchrun --nnodes 8 train.py", "launcher-flag"),
        ("/opt/bin/torchrun --nnodes=1:2 --max_restarts 3 -m train", "launcher-flag"),
        ("python3 -u -m torch.distributed.run --node_rank=$(RANK) --nnodes=2 train.py", "launcher-flag"),
        ("torchrun --standalone train.py", "launcher-flag"),
        ("torchrun --nnodes=4 --node-rank 0 train.py", "launcher-flag"),
        ("torchrun --nproc_per_node=4 train.py", "too-many-processes"),
        ("python -m torch.distributed.launch --use_env --nproc-per-node 4 train.py", "too-many-processes"),
        ("torchrun --nnodes=4 --nproc-per-node=2 train.py", None),
        ("torchrun --nnodes=2:8 --nproc-per-node=gpu train.py", None),
        ("torchrun --nnodes=1 --nnodes=4 train.py", None),
        ("torchrun --nnodes=$(N) --nproc-per-node ${P} train.py", None),
        ("torchrun --nnodes=1 $MORE train.py", None),
        ("torchrun train.py --nnodes=1 --nproc_per_node=4", None),
        ("torchrun --newer train.py --nnodes=1", None),
        ("torchrun --rdzv-backend=c10d --rdzv-endpoint=store --node-rank=0 train.py", None),
        ("python -W ignore -m torch.distributed.run --nnodes=1 train.py", "launcher-flag"),
        ("tune run --nnodes=1 --rdzv_endpoint=store recipe", "launcher-flag"),
        ("echo torchrun --nnodes=1 train.py", None),
    ],
)
def test_torchruns_flags_on_four_nodes_of_two_gpus(line, code):
    wanted = [code] if code else []
    for call in spellings(line):
        assert codes(runtime(), trainjob(numNodes=4, resourcesPerNode=GPUS, **call)) == wanted
        master = (1, {"command": ["torchrun", "train.py"]})
        assert codes(legacy("PyTorchJob", Master=master, Worker=(3, {**call, "resources": GPUS}))) == wanted


@pytest.mark.parametrize(
    "script",
    [
        'if [ "$N" = 1 ]; then\n  torchrun --nnodes=1 a.py\nfi',
        "test $RANK = 0 && torchrun --nnodes=1 a.py",
        "torchrun --nnodes=1 prepare.py; torchrun train.py",
        "torchrun --standalone --nnodes=1 test_nccl.py && ./train.sh",
        "torchrun --nnodes=1 prepare.py && accelerate launch train.py",
        "torchrun --nnodes=1 prepare.py && llamafactory-cli train a.yaml",
        "python train.py; torchrun --nnodes=1 evaluate.py",
        "# torchrun --nnodes=1 a.py\ntrain",
        "cat <<END\ntorchrun --nnodes=1 a.py\nEND",
        "echo 'a\ntorchrun --nnodes=1 a.py'",
        "PET_NNODES=1 torchrun --standalone a.py",
        "torchrun --nnodes=1 'a.py",
    ],
)
def test_a_script_that_leaves_doubt(script):
    assert codes(runtime(), trainjob(numNodes=4, command=["sh", "-c", script])) == []


@pytest.mark.parametrize(
    "script",
    [
        "python -m pip install a && torchrun --nnodes=1 a.py",
        "torchrun --nnodes=1 a.py | grep loss; touch /done",
        "torchrun --standalone prepare.py && ./train.sh",
    ],
)
def test_other_commands_that_leave_no_doubt(script):
    assert codes(runtime(), trainjob(numNodes=4, command=["sh", "-c", script])) == ["launcher-flag"]


def test_an_elastic_job_counts_its_head():
    def job(nodes):
        return trainjob("torch-elastic", numNodes=4, command=["torchrun", f"--nnodes={nodes}", "a.py"])

    assert codes(job("4")) == []
    assert places(job("1:3")) == [("launcher-flag", "spec.trainer.command[1]")]


def test_standalone_nodes_of_an_elastic_job_train_alone():
    (found,) = attempt(trainjob("torch-elastic", numNodes=4, command=["torchrun", "--standalone", "a.py"])).findings
    assert (found.code, found.message) == ("launcher-flag", "with --standalone, each of the 4 nodes trains alone")


def test_workers_may_train_apart_or_beside_a_master_that_does_not_train():
    alone, pair = ({"command": ["torchrun", f"--nnodes={nodes}", "a.py"]} for nodes in (1, 2))
    assert codes(legacy("PyTorchJob", None, alone, Worker=2)) == []
    assert codes(legacy("PyTorchJob", None, Master=(1, {"command": ["etcd"]}), Worker=(2, pair))) == []


def test_too_many_processes_are_reported_where_they_were_asked_for():
    def path(*documents):
        (found,) = [each for each in attempt(*documents).findings if each.code == "too-many-processes"]
        return found.path

    main = {"resources": GPUS}
    assert path(runtime(), trainjob(numProcPerNode=3, resourcesPerNode=GPUS)) == "spec.trainer.numProcPerNode"
    older = runtime({"torch": {"numProcPerNode": 3}})
    assert path(older, trainjob(resourcesPerNode=GPUS)) == "spec.mlPolicy.torch.numProcPerNode"
    assert path(legacy("PyTorchJob", {"nprocPerNode": "3"}, main, Master=1, Worker=1)) == "spec.nprocPerNode"
    elastic = legacy("PyTorchJob", {"elasticPolicy": {"nProcPerNode": 3}}, main, Worker=2)
    assert path(elastic) == "spec.elasticPolicy.nProcPerNode"


@pytest.mark.parametrize(
    ("trainer", "warned"),
    [
        ({"command": ["bash", "run.sh"]}, True),
        ({"command": ["torchrun", "a.py", "--lr=1"]}, True),
        ({"numProcPerNode": 2}, False),
        ({"numProcPerNode": "cpu", "resourcesPerNode": {"limits": {"cpu": 8, "nvidia.com/gpu": 2}}}, False),
        ({"command": ["torchrun", "--nproc-per-node=2", "a.py"]}, False),
        ({"command": ["python", "a.py"]}, False),
        ({"resourcesPerNode": {"limits": {"cpu": 1}}}, False),
        ({"resourcesPerNode": {"limits": {"nvidia.com/gpu.shared": 1}}}, False),
        ({"resourcesPerNode": {"limits": {"nvidia.com/mig-1g.5gb": 1}}}, False),
        ({"resourcesPerNode": {"limits": {"nvidia.com/gpu": 1, "nvidia.com/gpumem": 3000}}}, False),
    ],
)
def test_only_whole_gpus_and_a_count_that_is_read_matter(trainer, warned):
    job = trainjob(**{"numProcPerNode": 4, "resourcesPerNode": GPUS, **trainer})
    assert ("too-many-processes" in codes(runtime(), job)) == warned


@pytest.mark.parametrize(
    ("line", "warned"),
    [
        ("mpirun -np 5 ring", True),
        ("mpiexec -n 5 ring --host a", True),
        ("mpirun --allow-run-as-root -x A=1 --mca btl ^openib -bind-to none -map-by slot --np 5 ring", True),
        ("mpirun --hostfile /etc/mpi/hostfile -c 5 ring", True),
        ("mpirun -np 4 ring -n 100", False),
        ("mpirun ring -np 5", False),
        ("mpirun -np $(N) ring", False),
        ("mpirun -np 5 $FLAGS ring", False),
        ("mpirun -np 5 --oversubscribe ring", False),
        ("mpirun -np 5 --map-by :OVERSUBSCRIBE ring", False),
        ("mpirun -np 5 --mca orte_default_hostfile /mine ring", False),
        ("mpirun -np 5 -H a:5 ring", False),
        ("mpirun -np 5 --hostfile /mine ring", False),
    ],
)
def test_ranks_on_four_slots(line, warned):
    wanted = ["launcher-flag"] if warned else []
    for call in spellings(line):
        assert codes(mpi_runtime(), trainjob(numNodes=2, numProcPerNode=2, **call)) == wanted
        assert codes(legacy("MPIJob", {"slotsPerWorker": 2}, Launcher=(1, call), Worker=2)) == wanted


def test_an_mpi_that_may_oversubscribe(folder):
    def job(**more):
        return trainjob(metadata={"namespace": "ml"}, command=["mpirun", "-np", "5", "ring"], **more)

    folder({"t/hostfile.j2": "{% for host in hosts %}{{ host }} slots=8\n{% endfor %}"})
    assert codes(mpi_runtime(), job()) == ["launcher-flag"]
    assert codes(mpi_runtime(), job(), templates="t") == []
    assert codes(mpi_runtime(), job(env=[{"name": "OMPI_MCA_rmaps_base_oversubscribe", "value": "1"}])) == []
    assert codes(mpi_runtime(mpiImplementation="MPICH"), job()) == []
    assert codes(mpi_runtime(mpiImplementation="Intel"), job()) == []


@pytest.mark.parametrize("name", RUNTIMES)
def test_a_bundled_runtime_needs_something_to_run(name):
    def job(**trainer):
        return trainjob(metadata=annotations_for(name), spec={"runtimeRef": {"name": name}}, **trainer)

    assert places(job()) == ([] if name.startswith("torchtune") else [("no-command", "spec.trainer.command")])
    assert codes(job(image="example.com/train:1")) == codes(job(args=["train"])) == []
    assert codes(job(comand=["train"])) == ["unknown-field"]


@pytest.mark.parametrize(("count", "queued", "warned"), [(19, True, True), (18, True, False), (19, False, False)])
def test_kueue_takes_eighteen_replicated_jobs(count, queued, warned):
    base = runtime(jobs=[replicated(), *(replicated(f"side{index}", None) for index in range(count - 1))])
    labels = {"kueue.x-k8s.io/queue-name": "gpu"} if queued else {}
    assert codes(base, trainjob(metadata={"labels": labels})) == (["kueue-pod-sets"] if warned else [])


@pytest.mark.parametrize("name", EXAMPLES)
def test_no_example_gets_a_false_alarm(name, cli, seeded):
    report = cli("validate", *example_arguments(name)).err
    assert [code for code in CANNOT_RUN if f"[{code}]" in report] == []


@pytest.mark.parametrize("root", [ROOT / "tests/conformance", SHARED / "public"], ids=lambda root: root.name)
def test_no_sample_gets_a_false_alarm(root):
    if not (files := sorted(root.rglob("*.yaml"))):
        pytest.skip("needs the public manifests")
    for file in files:
        found = [each.code for each in attempt(file.read_text(), namespace="ml").findings if each.code in CANNOT_RUN]
        assert found == (["never-completes"] if trainer_waits_for_sshd(file) else []), file


def trainer_waits_for_sshd(file):
    """Whether this is the input of a case whose recorded JobSet runs sshd, and needs all of its jobs to finish."""
    answer = file.with_name("expected.yaml")
    recorded = load(answer.read_text()) if file.name == "input.yaml" and answer.exists() else []
    specs = [each["spec"] for each in recorded if each["kind"] == "JobSet"]
    return any("/sshd" in str(spec) and not dig(spec, "successPolicy", "targetReplicatedJobs") for spec in specs)
