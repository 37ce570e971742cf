"""init's first job runs on this machine, with the real framework and the command that init prints."""

import os
import re
import sys

import pytest

from tests.e2e.tools import TOOLS, program, run

RUNTIMES = [f"{name}-distributed" for name in ("torch", "jax", "xgboost", "paddle", "mpi")] + ["torch-elastic"]
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


@pytest.fixture
def first_run(cli, folder):
    def start(runtime, programs, code=0):
        folder({})
        (command,) = re.findall(r"(?m)^  trainrender (run .*)", cli("init", f"--runtime={runtime}").out)
        env = os.environ | AS_ROOT | {"PATH": os.pathsep.join((str(programs), os.environ["PATH"]))}
        return run(sys.executable, "-m", "trainrender", *command.split(), env=env, code=code)

    return start


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_two_nodes_do_the_work(runtime, first_run):
    program("mpirun" if runtime == "mpi-distributed" else "torchrun", "frameworks")
    printed = first_run(runtime, TOOLS / "frameworks/bin").stdout
    result = "runs on" if runtime == "mpi-distributed" else r"found the slope (?:2\.9|3\.[01])"
    assert sorted(re.findall(rf"rank (\d) of 2 {result}", printed)) == ["0", "1"], printed


@pytest.mark.parametrize("framework", ["jax", "xgboost", "mlx", "deepspeed"])
def test_a_missing_framework_is_named(framework, first_run):
    program("mpirun")
    printed = first_run(f"{framework}-distributed", os.path.dirname(sys.executable), code=1).stdout
    assert re.search(f"the job's image is not used, so run: pip install .*{framework}", printed)
