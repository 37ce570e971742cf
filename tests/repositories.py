"""A project in the working folder, and git around it."""

import subprocess
from pathlib import Path

from tests.manifests import dump, load, only, replicated, runtime

LOCK = "trainrender/lock"
HASHED = {"annotations": {"trainrender/name-hash": "true"}}


def config(**spec):
    return dump({"apiVersion": "trainrender/v1", "kind": "RenderConfig", "spec": spec})


def locked_config(**spec):
    return config(**{"paths": ["jobs"], "runtimes": ["runtime.yaml"], "outputDir": "out", "lock": True} | spec)


def runtime_with(image):
    return dump(runtime(jobs=[replicated(container={"image": image})]))


def tree(folder="out"):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def objects_of(path):
    return load(Path(path).read_text())


def jobset_in(path):
    return only(objects_of(path), "JobSet")


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def git(*arguments):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit():
    if not Path(".git").exists():
        git("init", "--initial-branch=main")
    git("add", "--all")
    git("commit", "--allow-empty", "--message=step")
