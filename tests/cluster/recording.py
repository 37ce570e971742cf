"""Records a job's objects for states/, without what is long or belongs to this machine."""

import json
import os
import re
from pathlib import Path

STATES = Path(__file__).parent / "states"
_DROPPED = {"managedFields", "resourceVersion", "annotations", "source", "reportingInstance", "containerID", "imageID"}
_DROPPED |= {"hostIP", "hostIPs", "podIP", "podIPs", "env", "command", "args", "volumeMounts", "nodeName", "user"}


def record(name, objects, namespace):
    """Writes the JobSet of this name and what belongs to it, if TRAINRENDER_RECORD is set."""
    if os.environ.get("TRAINRENDER_RECORD"):
        items = [_trimmed(item) for item in objects if item["metadata"]["name"].startswith(name)]
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=1).replace(namespace, "ml")
        text = re.sub(r"(127\.0\.0\.1|\[::1\])", "node", text)
        (STATES / f"{name}.json").write_text(text + "\n")


def _trimmed(item):
    trimmed = _without(item)
    if item["kind"] == "JobSet":
        trimmed["metadata"]["annotations"] = {"trainrender/source": f"TrainJob/{item['metadata']['name']}"}
        for job in trimmed["spec"]["replicatedJobs"]:
            del job["template"]["spec"]["template"]
    elif item["kind"] == "Job":
        del trimmed["spec"]["template"]
    elif item["kind"] == "Pod" and "nodeName" in item["spec"]:
        trimmed["spec"]["nodeName"] = "node"
    return trimmed


def _without(value):
    if isinstance(value, dict):
        return {key: _without(each) for key, each in value.items() if key not in _DROPPED}
    return [_without(each) for each in value] if isinstance(value, list) else value
