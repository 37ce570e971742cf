"""Put together the files of a new project."""

from pathlib import PurePath
from string import Template
from typing import NamedTuple

from trainrender import bundled
from trainrender.documents import Document, dig
from trainrender.inputs.trainjob.schemas import TRAINJOB
from trainrender.plan.features import FILES, MAX_RESTARTS, SHARED_MEMORY, TPU
from trainrender.project import config
from trainrender.project.editor_schema import editor_schema
from trainrender.yamlio.reader import read

# For each file, its name in the bundled folder `scaffold`.
_FILES = {
    config.FILE: "trainrender.yaml",
    "templates/patches/team-label.yaml.j2": "team-label.yaml.j2",
    "rules/pinned-image.j2": "pinned-image.j2",
}
FIRST_JOB = "jobs/first.yaml"


class _Starter(NamedTuple):
    """A Starter is a first job's script, which needs nothing but its runtime's image."""

    source: str  # in the bundled folder `scaffold`
    launcher: str  # the command's words before the script
    needs_gpu: bool = False  # whether the image's build of the framework is for GPUs only

    @property
    def name(self) -> str:
        return f"first{PurePath(self.source).suffix}"


# A runtime gets the one for its framework label, or else for its ML policy. torchtune's image holds its own recipes.
_STARTERS = {
    "deepspeed": _Starter("first_deepspeed.py", "mpirun, python3", needs_gpu=True),
    "jax": _Starter("first_jax.py", "python3"),
    "mlx": _Starter("first_mlx.py", "mpirun, python3", needs_gpu=True),
    "mpi": _Starter("first_mpi.sh", "mpirun, sh"),
    "paddle": _Starter("first_paddle.py", "python3, -m, paddle.distributed.launch", needs_gpu=True),
    "torch": _Starter("first_torch.py", "torchrun"),
    "torchtune": None,
    "xgboost": _Starter("first_xgboost.py", "python3"),
}


def scaffold(runtime_name: str) -> dict[str, str]:
    """Return the text of each file, by its path in the project."""
    files = {path: bundled.read("scaffold", name) for path, name in _FILES.items()}
    runtime = _runtime(runtime_name)
    if starter := _starter(runtime):
        files[f"jobs/{starter.name}"] = bundled.read("scaffold", starter.source)
    return files | {
        FIRST_JOB: _job(runtime, starter),
        "jobs/.gitkeep": "",  # or git would drop the folder with its last job
        "runtimes/.gitkeep": "",
        "schemas/trainjob.json": editor_schema("TrainJob", TRAINJOB),
    }


def needs_ssh_key(runtime_name: str) -> bool:
    """Tell whether the first job's pods mount a Secret that the output folder doesn't hold."""
    return "mpi" in _runtime(runtime_name).data["spec"]["mlPolicy"]


def has_script(runtime_name: str) -> bool:
    """Tell whether the first job is a script, which can run with no cluster."""
    return bool(_starter(_runtime(runtime_name)))


def _runtime(name: str) -> Document:
    (runtime,), _ = read(bundled.read("runtimes", f"{name}.yaml"))
    return runtime


def _starter(runtime: Document) -> _Starter | None:
    names = (runtime.labels.get("trainer.kubeflow.org/framework"), *runtime.data["spec"]["mlPolicy"])
    return next(_STARTERS[name] for name in names if name in _STARTERS)


def _job(runtime: Document, starter: _Starter | None) -> str:
    """Write a job with what this runtime needs."""
    is_on_tpu = TPU in runtime.annotations
    annotations = [f"{TPU}: tpu-v6e-slice/4x4" if is_on_tpu else f"{SHARED_MEMORY}: 8Gi"]
    is_elastic = dig(runtime.data, "spec", "mlPolicy", "torch", "elasticPolicy") is not None
    if not is_elastic:  # an elastic job restarts in its own way
        annotations.append(f'{MAX_RESTARTS}: "3" # after a crash; it also keeps the failed pod and its logs')
    trainer = ["command: [tune, run]"]
    if starter:
        annotations.insert(0, f"{FILES}: {starter.name} # appears in /code")
        trainer = [f"command: [{starter.launcher}, /code/{starter.name}]"]
    if starter and not is_on_tpu:  # a slice has its own size
        gpu = "resourcesPerNode: {limits: {nvidia.com/gpu: 1}}"
        trainer += ["numNodes: 2", gpu if starter.needs_gpu else f"# {gpu}"]
    return Template(bundled.read("scaffold", "job.yaml")).substitute(
        runtime=runtime.name, annotations="\n    ".join(annotations), trainer="\n    ".join(trainer)
    )
