"""Jobs whose program is a few lines of Python, and ways to read what `run` prints."""

import re
import shlex
import sys

from tests.manifests import trainjob


def python(script, *arguments):
    return [sys.executable, "-c", script, *arguments]


def job(script="pass", *arguments, uses="torch-distributed", annotations=None, name="demo", **trainer):
    metadata = {
        "name": name,
        "annotations": {f"trainrender/{key}": value for key, value in (annotations or {}).items()},
    }
    return trainjob(uses, metadata, **{"command": python(script, *arguments), **trainer})


def by_pod(out):
    lines = {}
    for pod, line in re.findall(r"(?m)^\[([\w-]+)\] (.*)$", out):
        lines.setdefault(pod, []).append(line)
    return lines


def processes(run):
    """Each pod's variables under --dry-run, with its command under the key `argv` and its folder under `cwd`."""
    assert run.code == 0, run.err
    return {
        pod: dict(shlex.split(line)[0].split("=", 1) for line in variables)
        | {"cwd": shlex.split(folder)[1], "argv": shlex.split(command)}
        for pod, (folder, *variables, command) in by_pod(run.out).items()
    }
