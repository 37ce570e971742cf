"""The examples and bundled runtimes, for the tests that run them all."""

from tests.manifests import ROOT, trainjob

RUNTIMES = sorted(path.stem for path in (ROOT / "runtimes").glob("*.yaml"))
EXAMPLES = sorted(path.name for path in (ROOT / "examples").iterdir() if path.is_dir())
SOURCES = {"kustomize": "base", "argocd": "app", "pre-commit": "jobs"}  # tests/e2e runs these with their hosts


def example_arguments(name):
    folder = ROOT / "examples" / name / SOURCES.get(name, "")
    config = folder / "trainrender.yaml"
    sources = folder / {"monorepo": "teams", "rules": "passing", "flux": "jobs"}.get(name, "")
    return [sources, *(["--config", config] if config.exists() else [])]


def ships_files(name):
    """Such an example can't be piped, as a stream has no folder to find the files in."""
    return any("trainrender/files:" in path.read_text() for path in (ROOT / "examples" / name).rglob("*.yaml"))


def annotations_for(runtime):
    """What a job on this runtime must say. Two nodes are one slice of this topology."""
    return {"annotations": {"trainrender/tpu": "tpu-v6e-slice/2x4"}} if runtime == "jax-tpu" else {}


def job_on(runtime):
    if runtime.startswith("torchtune"):
        return trainjob(runtime, {"namespace": "ml"}, command=["tune", "run"])
    return trainjob(runtime, {"namespace": "ml", **annotations_for(runtime)}, numNodes=2, command=["train"])
