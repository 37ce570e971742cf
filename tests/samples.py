"""The examples and bundled runtimes, for the tests that run them all."""

from tests.manifests import ROOT, trainjob

RUNTIMES = sorted(path.stem for path in (ROOT / "runtimes").glob("*.yaml"))
EXAMPLES = sorted(path.name for path in (ROOT / "examples").iterdir() if path.is_dir())


def example_arguments(name):
    config = ROOT / "examples" / name / "trainrender.yaml"
    return [config.parent, *(["--config", config] if config.exists() else [])]


def job_on(runtime):
    if runtime.startswith("torchtune"):
        return trainjob(runtime, {"namespace": "ml"}, command=["tune", "run"])
    return trainjob(runtime, {"namespace": "ml"}, numNodes=2, command=["train"])
