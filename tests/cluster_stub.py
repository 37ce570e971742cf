"""A kubectl that answers from a script, for the tests of `logs` and `retire`."""

import json
import os
import sys

from tests.repositories import jobset_in

# Each list of JobSets moves on to the next scene, and the last one stays.
PROGRAM = """
import json, pathlib, sys, time
here, (verb, subject, *flags) = pathlib.Path(sys.argv[0]).parent, sys.argv[1:]
with open(here / "calls", "a") as calls:
    print(*sys.argv[1:], file=calls)
looks = sum(line.startswith("get jobsets") for line in open(here / "calls"))
scenes = json.loads((here / "scenes.json").read_text())
scene = scenes[min(looks, len(scenes)) - 1]
if "error" in scene:
    sys.exit(scene["error"])
if verb == "get":
    print(json.dumps({"items": [each for each in scene["items"] if subject.split(".")[0] == each["kind"].lower() + "s"]}))
    sys.exit()
container = next(flag.partition("=")[2] for flag in flags if flag.startswith("--container="))
lines = scene["logs"].get(f"{subject} {container}" + " previous" * ("--previous" in flags), "error: no such log")
if isinstance(lines, str):
    sys.exit(lines)
for second, line in lines:
    stamp = f"2026-01-01T00:00:{second:02}.000000000Z " * ("--timestamps" in flags)
    sys.stdout.buffer.write(f"{stamp}{line}\\n".encode(errors="surrogateescape"))
sys.stdout.flush()
time.sleep(60 * (scene.get("hangs", False) and "--follow" in flags))
"""
JOBSET = "jobset.sigs.k8s.io"
RUNNING = {"running": {}}


def install(folder, monkeypatch, *scenes):
    folder.mkdir(exist_ok=True)
    (folder / "kubectl").write_text(f"#!{sys.executable} -IS\n{PROGRAM}")
    (folder / "kubectl").chmod(0o755)
    (folder / "scenes.json").write_text(json.dumps(scenes))
    (folder / "calls").write_text("")
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("KUBECONFIG", str(folder / "kubeconfig"))


def applied(path, end=None, pods=()):
    """The JobSet of an output file as a cluster has it, with a Job that owns these pods."""
    jobset = jobset_in(path)
    name, when = jobset["metadata"]["name"], "2026-01-01T00:00:00Z"
    jobset["metadata"] |= {"uid": name, "creationTimestamp": when}
    ending = {"type": end, "status": "True", "reason": "", "message": "", "lastTransitionTime": when}
    jobset["status"] = {"conditions": [ending], "terminalState": end} if end else {}
    job = {"kind": "Job", "metadata": _owned(f"{name}-job", name), "spec": {}, "status": {}}
    own = [each | {"metadata": each["metadata"] | _owned(each["metadata"]["name"], f"{name}-job")} for each in pods]
    return [jobset, job, *own]


def pod(name, state=RUNNING, last=None, restarts=0, init=None, container="node"):
    """A pod named as in `node-0-1-abc`, with the states of its container and of an init container `setup`."""
    job, job_index, index, _ = name.rsplit("-", 3)
    labels = {f"{JOBSET}/jobset-name": "demo", f"{JOBSET}/replicatedjob-name": job, f"{JOBSET}/job-index": job_index}
    labels["batch.kubernetes.io/job-completion-index"] = index
    status = {"name": container, "state": state, "lastState": last or {}, "restartCount": restarts}
    inits = [{"name": "setup", "state": init, "restartCount": 0}] if init else []
    return {
        "kind": "Pod",
        "metadata": {"name": f"demo-{name}", "labels": labels},
        "spec": {"containers": [{"name": container}], "initContainers": [{"name": "setup"}] if init else []},
        "status": {"phase": "Running", "containerStatuses": [status], "initContainerStatuses": inits},
    }


def exited(code, second=0):
    return {"terminated": {"exitCode": code, "finishedAt": f"2026-01-01T00:00:{second:02}Z"}}


def _owned(name, owner):
    return {"name": name, "uid": name, "ownerReferences": [{"uid": owner, "controller": True}]}
