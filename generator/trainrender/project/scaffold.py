"""Put together the files of a new repository."""

from string import Template

from trainrender import bundled
from trainrender.documents import Document
from trainrender.inputs.trainjob.schemas import TRAINJOB
from trainrender.plan.features import SHARED_MEMORY, TPU
from trainrender.project import config
from trainrender.project.editor_schema import editor_schema
from trainrender.yamlio.reader import read

# For each file, its name in the bundled folder `scaffold`.
_FILES = {
    config.FILE: "trainrender.yaml",
    "templates/patches/team-label.yaml.j2": "team-label.yaml.j2",
    "rules/pinned-image.j2": "pinned-image.j2",
    ".pre-commit-config.yaml": "pre-commit-config.yaml",
}
_GATES = {"github": ".github/workflows/trainrender.yml", "gitlab": ".gitlab-ci.yml"}
# Other tools have entries in these files too, so a repository may well have them already.
SHARED_FILES = (".pre-commit-config.yaml", _GATES["gitlab"])
_LAUNCHERS = {"torch": "torchrun", "mpi": "mpirun, python", "paddle": "python, -m, paddle.distributed.launch"}


def scaffold(runtime_name: str, ci: str | None) -> dict[str, str]:
    """Return the text of each file, by its path in the repository."""
    names = _FILES | ({_GATES[ci]: f"{ci}.yml"} if ci else {})
    files = {path: bundled.read("scaffold", name) for path, name in names.items()}
    return files | {
        "jobs/first.yaml": _job(_runtime(runtime_name)),
        "jobs/.gitkeep": "",  # or git would drop the folder with its last job
        "runtimes/.gitkeep": "",
        "schemas/trainjob.json": editor_schema("TrainJob", TRAINJOB),
    }


def needs_ssh_key(runtime_name: str) -> bool:
    """Tell whether the first job's pods mount a Secret that the output folder doesn't hold."""
    return "mpi" in _runtime(runtime_name).data["spec"]["mlPolicy"]


def _runtime(name: str) -> Document:
    (runtime,), _ = read(bundled.read("runtimes", f"{name}.yaml"))
    return runtime


def _job(runtime: Document) -> str:
    """Write a job with what this runtime needs."""
    framework = next(name for name in runtime.data["spec"]["mlPolicy"] if name != "numNodes")
    trainer = [
        "image: registry.example.com/ml/train:1.0 # yours, with train.py in it",
        f"command: [{_LAUNCHERS.get(framework, 'python')}, train.py]",
    ]
    if runtime.name.startswith("torchtune"):  # whose image holds the recipes
        trainer = ["command: [tune, run]"]
    elif TPU not in runtime.annotations:
        trainer += ["numNodes: 2", "resourcesPerNode:", "  limits:", "    nvidia.com/gpu: 1"]
    annotation = f"{TPU}: tpu-v6e-slice/4x4" if TPU in runtime.annotations else f"{SHARED_MEMORY}: 8Gi"
    fields = {"runtime": runtime.name, "annotation": annotation, "trainer": "\n    ".join(trainer)}
    return Template(bundled.read("scaffold", "job.yaml")).substitute(fields)
