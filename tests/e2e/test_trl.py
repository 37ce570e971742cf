"""The example of `trl-distributed`, with the real TRL and the real model."""

import json
import subprocess

import pytest

from tests.e2e.images import installed, trl_image
from tests.e2e.runner import run_jobset
from tests.e2e.tools import TOOLS, run
from tests.manifests import ROOT, load

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def models():
    """A Hugging Face cache that holds the model, and is kept for the next run."""
    cache = TOOLS / "models"
    command = [installed("trl") / "bin/hf", "download", MODEL, f"--cache-dir={cache}"]
    try:
        subprocess.run(
            [*command, "--include=*.json", "--include=*.safetensors"], capture_output=True, check=True, timeout=600
        )
    except subprocess.SubprocessError as error:
        pytest.skip(f"can't download {MODEL}: {error} {(error.stderr or b'').decode()[-500:]}")
    return cache


@pytest.fixture
def objects(cli):
    return load(cli("render", ROOT / "examples/trl").out)


def node_of(objects):
    (jobset,) = [item for item in objects if item["kind"] == "JobSet"]
    return jobset["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]["containers"][0]


def move_to_cpus(node):
    """One process stands in for the node's GPU. `auto` would start one for each core of the machine."""
    (processes,) = [variable for variable in node["env"] if variable["name"] == "PET_NPROC_PER_NODE"]
    processes["value"] = "1"
    node["env"].append({"name": "ACCELERATE_USE_CPU", "value": "true"})


def test_the_image_has_the_version_that_is_tested(objects):
    script = "from importlib.metadata import version; print(version('trl'))"
    version = run(installed("trl") / "bin/python", "-c", script).stdout.strip()
    assert node_of(objects)["image"] == f"huggingface/trl:{version}"


def test_two_nodes_fine_tune_one_adapter(objects, models, tmp_path):
    move_to_cpus(node_of(objects))
    outcome = run_jobset(objects, trl_image(models), seconds=300, claims={"checkpoints": str(tmp_path)})
    assert (outcome.state, outcome.failures) == ("Completed", 0), repr(outcome)

    # Nodes that train alone complete too. Only ranks of one world number their states, and split the 8 chats.
    (checkpoint,) = (tmp_path / "lora").glob("checkpoint-*")
    state = json.loads((checkpoint / "trainer_state.json").read_text())
    assert sorted(path.name for path in checkpoint.glob("rng_state*")) == ["rng_state_0.pth", "rng_state_1.pth"]
    assert (len(outcome.logs), state["global_step"] / state["epoch"]) == (2, 2)

    losses = [entry["loss"] for entry in state["log_history"]]
    assert sum(losses[-2:]) < 0.8 * sum(losses[:2])  # the last epoch and the first, which see the same chats

    assert json.loads((tmp_path / "lora/adapter_config.json").read_text())["base_model_name_or_path"] == MODEL
    assert b"lora_B.weight" in (tmp_path / "lora/adapter_model.safetensors").read_bytes()
