"""`run` executes what a job says, so nothing else may reach its code."""

import pkgutil
import re
import subprocess
import sys

import pytest

import trainrender
from tests.local.jobs import job
from tests.manifests import ROOT, dump

LOCAL = "trainrender.local"
COMMANDS = [module.name for module in pkgutil.iter_modules([f"{trainrender.__path__[0]}/cli/commands"])]


def test_no_other_module_imports_it():
    names = [module.name for module in pkgutil.walk_packages(trainrender.__path__, "trainrender.")]
    others = [name for name in names if not name.startswith(LOCAL) and not name.endswith((".commands.run", "__main__"))]
    script = f"import importlib, sys; [importlib.import_module(name) for name in sys.argv[1:]]; print({LOCAL!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, *others], text=True) == "False\n"


@pytest.mark.parametrize("command", [*(name.replace("_", "-") for name in COMMANDS), ""])
def test_only_run_loads_it_or_executes_the_job(command, folder, process):
    text = dump(job("open('executed', 'w')"))
    config = (
        "{apiVersion: trainrender/v1, kind: RenderConfig, metadata: {name: a}, spec: {paths: [run], outputDir: out}}"
    )
    root = folder({"run/job.yaml": text, "trainrender.yaml": config})
    arguments = {"diff": "run run", "hook": "run --output-dir out", "init": "new", "schema": "TrainJob"}
    arguments |= dict.fromkeys(("", "argocd", "helm", "build", "hook-build", "runtimes"), "")
    done = process(*f"{command} {arguments.get(command, 'run')}".split(), stdin=text, PYTHONVERBOSE="1")
    assert done.code in (0, 1)
    assert (f"import '{LOCAL}'" in done.err, (root / "executed").exists()) == (command == "run",) * 2


def test_no_hook_or_plugin_calls_it():
    files = [ROOT / ".pre-commit-hooks.yaml", ROOT / "Dockerfile", *(ROOT / "integrations").rglob("*")]
    calls = {
        word for file in files if file.is_file() for word in re.findall(r"trainrender\W{1,4}([\w-]+)", file.read_text())
    }
    assert {"argocd", "helm", "hook-build"} & calls
    assert "run" not in calls
