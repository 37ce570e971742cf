"""The four hosts, each run on a folder."""

import os
import re
import shutil
import sys

import pytest

from tests.e2e.tools import program, run
from tests.manifests import ROOT, load


def environment(**more):
    """With this checkout's trainrender, and kustomize, on the PATH."""
    path = (os.path.dirname(sys.executable), os.path.dirname(program("kustomize")), os.environ["PATH"])
    return os.environ | {"PATH": os.pathsep.join(path)} | more


def copy_example(name, tmp_path):
    return shutil.copytree(ROOT / "examples" / name, tmp_path / name)


def kustomize(folder, code=0):
    return run(
        program("kustomize"), "build", "--enable-alpha-plugins", "--enable-exec", folder, env=environment(), code=code
    )


def kpt(*arguments, cwd, code=0):
    if not shutil.which("kpt"):
        pytest.skip("needs kpt on the PATH; no package registry has it")
    return run("kpt", "fn", *arguments, cwd=cwd, env=environment(), code=code)


def argocd(folder, code=0, **variables):
    (plugin,) = load((ROOT / "integrations/argocd/plugin.yaml").read_text())
    variables = {
        "ARGOCD_APP_NAMESPACE": "ml",
        "ARGOCD_APP_SOURCE_PATH": folder.name,
        "ARGOCD_APP_PARAMETERS": "null",
    } | variables
    return run(*plugin["spec"]["generate"]["command"], cwd=folder, env=environment(**variables), code=code)


def git(*arguments, cwd, code=0):
    return run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments, cwd=cwd, code=code)


def pre_commit_repository(tmp_path, example="pre-commit"):
    """The example as a repository whose hooks come from this checkout's last commit."""
    folder = copy_example(example, tmp_path)
    config = folder / ".pre-commit-config.yaml"
    text = config.read_text().replace("https://git.example.com/tools/trainrender", str(ROOT))
    config.write_text(re.sub(r"rev: \S+", f"rev: {git('rev-parse', 'HEAD', cwd=ROOT).stdout.strip()}", text))
    git("init", cwd=folder)
    git("add", ".", cwd=folder)
    return folder


def pre_commit(folder, home, code=0):
    return run(
        sys.executable,
        "-m",
        "pre_commit",
        "run",
        cwd=folder,
        env=os.environ | {"PRE_COMMIT_HOME": str(home)},
        code=code,
    )


def objects_in(folder):
    return [item for path in sorted(folder.rglob("*.yaml")) for item in load(path.read_text())]
