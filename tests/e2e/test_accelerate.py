"""The real Accelerate, which joins a job's nodes just when we give no warning."""

import re

import pytest

from tests.e2e.images import trl_image
from tests.e2e.runner import run_jobset
from tests.manifests import attempt, trainjob

# Only the head has this variable, and a shell makes it empty on the other nodes.
ELASTIC = 'accelerate launch --multi_gpu --rdzv_backend=c10d --rdzv_conf="$PET_RDZV_CONF" --no_python env'


@pytest.mark.parametrize(
    ("runtime", "command", "found", "ranks"),
    [
        ("torch-distributed", ["accelerate", "launch", "--no_python", "env"], ["no-rendezvous"], []),
        ("torch-distributed", ["accelerate", "launch", "--multi_gpu", "--no_python", "env"], [], ["0", "1"]),
        ("torch-elastic", ["sh", "-c", ELASTIC], [], ["0", "1"]),
    ],
)
def test_only_through_torchrun_does_it_read_the_jobs_variables(runtime, command, found, ranks, tmp_path):
    result = attempt(trainjob(runtime, numNodes=2, command=command))
    assert [each.code for each in result.findings] == found

    outcome = run_jobset(result.objects, trl_image(tmp_path), seconds=180)
    assert outcome.state == "Completed", repr(outcome)
    assert sorted(re.findall(r"(?m)^RANK=(\d)$", "\n".join(outcome.logs.values()))) == ranks, repr(outcome)
