"""`trainrender run` with the real frameworks. Rank r adds r + 1, so n ranks that are one world sum to n(n + 1) / 2."""

import os
import re
import signal
import subprocess
import sys

import pytest

from tests.e2e.images import ALL_REDUCE, PROGRAMS
from tests.e2e.tools import program, run
from tests.manifests import dump, legacy, trainjob
from trainrender.local.family import process_table

RUN = [sys.executable, "-m", "trainrender", "run", "job.yaml"]
GPUS = {"limits": {"nvidia.com/gpu": 8}}
TORCH = {"command": ["torchrun", "/code/torch_sum.py"]}
JAX = {"command": ["python", "/code/jax_sum.py"]}
XGBOOST = {"command": ["python", "/code/xgboost_sum.py"]}
PADDLE = {"command": ["python", "-m", "paddle.distributed.launch", "/code/paddle_sum.py"]}
STUBBORN = """
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
os.write(1, b"worker %d\\n" % os.getpid())
time.sleep(100)
"""
JOBS = {
    "torch": trainjob("torch-distributed", numNodes=4, resourcesPerNode=GPUS, **TORCH),
    "elastic": trainjob("torch-elastic", numNodes=4, **TORCH),
    "PyTorchJob": legacy("PyTorchJob", None, TORCH, Master=1, Worker=3),
    "elastic-PyTorchJob": legacy(
        "PyTorchJob", {"elasticPolicy": {"minReplicas": 3, "maxReplicas": 8}}, TORCH, Worker=4
    ),
    "jax": trainjob("jax-distributed", numNodes=4, **JAX),
    "JAXJob": legacy("JAXJob", None, JAX, Worker=4),
    "xgboost": trainjob("xgboost-distributed", numNodes=4, resourcesPerNode=GPUS, **XGBOOST),
    "XGBoostJob": legacy("XGBoostJob", None, XGBOOST, Master=1, Worker=3),
    "paddle": trainjob("paddle-distributed", numNodes=4, **PADDLE),
    "PaddleJob": legacy("PaddleJob", None, PADDLE, Worker=4),
}


@pytest.fixture
def write(folder, monkeypatch, tmp_path_factory):
    """Writes a job that ships the programs."""
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("t")))

    def write(job):
        job = job | {"metadata": job["metadata"] | {"annotations": {"trainrender/files": str(programs)}}}
        return folder({"job.yaml": dump(job)})

    programs = [path.name for path in PROGRAMS.glob("*_sum.py")]
    folder({name: (PROGRAMS / name).read_text() for name in programs})
    return write


@pytest.fixture
def frameworks(monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(program("torchrun", "frameworks")), prepend=os.pathsep)
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


def results(out):
    """Each rank's pod and sum, in the order of the ranks."""
    found = re.findall(r"(?m)^\[([\w-]+)\] .*RESULT rank=(\d+) sum=(\d+)", out)
    return [(pod, int(total)) for pod, _, total in sorted(found, key=lambda result: int(result[1]))]


@pytest.mark.parametrize("name", JOBS)
def test_two_nodes_form_one_world(name, write, frameworks):
    write(JOBS[name])
    out = run(*RUN).stdout
    pods, sums = zip(*results(out), strict=True)
    assert (len(set(pods)), sums) == (2, (3, 3)), out


@pytest.mark.parametrize(
    ("implementation", "suffix", "is_legacy"),
    [("OpenMPI", "openmpi", False), ("OpenMPI", "openmpi", True), ("MPICH", "mpich", True)],
)
def test_mpirun_fills_the_slots_of_a_local_hostfile(implementation, suffix, is_legacy, write):
    launcher = {"command": [program(f"mpirun.{suffix}"), "./all_reduce"]}
    old = legacy("MPIJob", {"mpiImplementation": implementation, "slotsPerWorker": 8}, Launcher=(1, launcher), Worker=4)
    root = write(old if is_legacy else trainjob("mpi-distributed", numNodes=4, **launcher))
    (root / "all_reduce.c").write_text(ALL_REDUCE)
    run(program(f"mpicc.{suffix}"), *["-DSKIP_FINALIZE"] * (suffix == "mpich"), "all_reduce.c", "-o", "all_reduce")
    assert results(run(*RUN, "--processes", 2).stdout) == [("demo-launcher-0-0", 10)] * 4


def test_ctrl_c_ends_torchruns_workers(write, frameworks):
    worker = ["--no-python", "python", "-c", STUBBORN]
    write(trainjob("torch-distributed", command=["torchrun", *worker]))
    heeds_it = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}  # even in the background
    with subprocess.Popen([*RUN, "--processes", "2"], stdout=subprocess.PIPE, text=True, **heeds_it) as process:
        ids = (int(line.split()[-1]) for line in process.stdout if "] worker " in line)
        workers = {next(ids), next(ids)}
        assert workers <= {entry.pid for entry in process_table()}
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert workers.isdisjoint(entry.pid for entry in process_table())
