"""Glance at a job, so that a check is loaded and run only where it may find something. In doubt, it may."""

import re
from collections.abc import Sequence

from trainrender.kube.env import command_line
from trainrender.kube.resources import whole_gpus
from trainrender.plan.plan import Plan

_COUNTING_FLAG = re.compile("--(?:nnode|nproc|node|standalone)")
_MEETING_WORD = re.compile("rdzv|master|tune|PET_")
_MEETING_VARIABLES = ("PET_RDZV_BACKEND", "PET_RDZV_ENDPOINT", "PET_STANDALONE")


def mentioned(plan: Plan, wanted: Sequence[str]) -> tuple[str, ...]:
    """Find these words in the job's commands, and in the names of its labels, annotations, variables and fields."""
    metadata = plan.jobset["metadata"]
    words = [*metadata.get("labels", ()), *metadata.get("annotations", ()), *plan.spec, *plan.pod_annotation_keys]
    for job in plan.jobs:
        words += [*job.pod, *job.pod.get("nodeSelector", ())]
        for volume in job.pod.get("volumes", ()):
            words += volume
        for container in job.containers:
            words += [*container.get("command", ()), *container.get("args", ())]
            words += [entry["name"] for entry in container.get("env", ())]
    text = " ".join(words)
    return tuple([word for word in wanted if word in text])


def may_miscount(plan: Plan) -> bool:
    """Tell whether torchrun may have counts of its own, or other processes than a node has GPUs."""
    for job in plan.nodes:
        main = job.main
        if _COUNTING_FLAG.search(command_line(main)):
            return True
        gpus = whole_gpus(main.get("resources", {})) if plan.framework == "torch" else 0
        for entry in main.get("env", ()) if gpus else ():
            if entry["name"] == "PET_NPROC_PER_NODE" and entry.get("value") not in (str(gpus), "auto"):
                return True
    return False


def may_meet_elsewhere(plan: Plan) -> bool:
    """Tell whether several nodes may start torchrun with anything but the first node's address."""
    for job in plan.nodes:
        variables = job.variables
        is_as_we_set_it = variables.get("PET_MASTER_ADDR") == plan.head and not variables.keys() & _MEETING_VARIABLES
        if not is_as_we_set_it or _MEETING_WORD.search(command_line(job.main)):
            return plan.node_count > 1
    return False
