"""Rewrite the fields of Trainer 2.0 to 2.2 in their 2.3 form. `render` and `migrate` share these edits."""

from collections.abc import Iterator
from typing import Any

from trainrender.documents import Move, Object, dig
from trainrender.findings import Fault, FieldPath
from trainrender.findings.wording import shown
from trainrender.frameworks.torch import PROCESS_WORDS, cpu_processes
from trainrender.kube import resources
from trainrender.kube.merge import merge
from trainrender.plan.replicated_job import MAIN_CONTAINER, POD, ROLE_LABEL, TRAINER

MOVED_FIELDS = ("labels", "annotations", "podSpecOverrides", "podTemplateOverrides")
JOB_PROCESSES: FieldPath = ("spec", "trainer", "numProcPerNode")
RUNTIME_PROCESSES: FieldPath = ("spec", "mlPolicy", "torch", "numProcPerNode")
MIGRATE = "`trainrender migrate` rewrites it"

_PATCHES: FieldPath = ("spec", "runtimePatches")
_TEMPLATE: FieldPath = ("trainingRuntimeSpec", "template")


def move_to_patches(spec: Object) -> list[Move]:
    """Turn a TrainJob's overrides, labels and annotations into runtimePatches, ahead of any that it has."""
    from copy import deepcopy  # unlike clone, it keeps the comments of ruamel's nodes

    templates: list[Object] = [{}]
    moves: list[Move] = []
    for field in MOVED_FIELDS[:2]:
        if entries := spec.pop(field, None):
            templates[0].setdefault("metadata", {})[field] = entries
            moves.append(((*_PATCHES, 0, *_TEMPLATE, "metadata", field), ("spec", field)))
    named: set[str] = set()  # the jobs of the last patch
    for field, depth in (("podSpecOverrides", 4), ("podTemplateOverrides", 3)):
        for number, written in enumerate(spec.pop(field, None) or ()):
            override = written.copy()
            for position, target in enumerate(override.pop("targetJobs")):
                if target["name"] in named:  # a job may appear once in a patch, so a repeat starts the next
                    templates.append({})
                    named.clear()
                named.add(target["name"])
                fields = _nested(POD[:depth], deepcopy(override) if position else override)
                at = _add_job(templates, target["name"], fields)
                moves.append(((*at, "name"), ("spec", field, number, "targetJobs", position, "name")))
                moves.append(((*at, *POD[:depth]), ("spec", field, number)))
    if templates == [{}]:
        return []
    own = spec.get("runtimePatches") or []
    taken = {patch["manager"] for patch in own}
    managers = (
        name for n in range(1, len(templates) + len(own) + 1) if (name := f"trainrender/migrated-{n}") not in taken
    )
    spec["runtimePatches"] = own
    for index, template in enumerate(templates):
        own.insert(index, {"manager": next(managers), **_nested(_TEMPLATE, template)})
    return moves + [
        ((*_PATCHES, index), (*_PATCHES, index - len(templates))) for index in range(len(templates), len(own))
    ]


def modern_processes(trainer: Object, runtime: Object | None) -> int | str | None:
    """Return the 2.3 form of a word in numProcPerNode.

    That is a number, None to leave the field out, or the same word if it has no such form.
    """
    word: str = trainer["numProcPerNode"]
    per_node = trainer.get("resourcesPerNode") or {}
    merged: Object = {}
    for part in (_trainer_resources(runtime), per_node):
        merge(merged, part)
    if word == "cpu":
        return cpu_processes(per_node, merged) if runtime or resources.cpus(per_node) else word
    if dig(runtime, *RUNTIME_PROCESSES) not in (None, "auto"):
        return word  # it overrules the runtime's own older setting
    # Any mention of a GPU counts here, even in a domain, because the result goes into the name hash.
    amounts = resources.requests(merged).items()
    has_gpu = any(amount.nanos > 0 and ("gpu" in name.lower() or resources.is_gpu(name)) for name, amount in amounts)
    return None if word == "auto" or has_gpu else word


def set_processes(holder: Object, value: int | str | None) -> None:
    """Set numProcPerNode, or remove it for None."""
    if value is None:
        del holder["numProcPerNode"]
    else:
        holder["numProcPerNode"] = value


def process_word_fault(value: str, path: FieldPath, runtime: Object | None = None) -> Fault | None:
    """Refuse a word in numProcPerNode that no Trainer took. They took auto, cpu and gpu, but not under MPI."""
    if value in PROCESS_WORDS and dig(runtime, "spec", "mlPolicy", "mpi") is None:
        return None
    return Fault(
        "wrong-type",
        path,
        f"must be a whole number, not {shown(value)}",
        "remove the quotes" if value.isdigit() else "",
    )


def workload_references(runtime: Object) -> Iterator[FieldPath]:
    """Yield the path of each workloadRef, a pod field of Kubernetes 1.35 that 1.36 replaced."""
    path = ("spec", "template", "spec", "replicatedJobs")
    jobs = dig(runtime, *path)
    for index, job in enumerate(jobs if isinstance(jobs, list) else ()):
        if dig(job, *POD, "workloadRef") is not None:
            yield (*path, index, *POD, "workloadRef")


def _add_job(templates: list[Object], name: str, fields: Object) -> FieldPath:
    """Add a job to the last patch, and return its path."""
    jobs = templates[-1].setdefault("spec", {}).setdefault("replicatedJobs", [])
    jobs.append({"name": name, **fields})
    return (*_PATCHES, len(templates) - 1, *_TEMPLATE, "spec", "replicatedJobs", len(jobs) - 1)


def _nested(path: FieldPath, value: Any) -> Any:
    return {path[0]: _nested(path[1:], value)} if path else value


def _trainer_resources(runtime: Object | None) -> Object:
    for job in dig(runtime, "spec", "template", "spec", "replicatedJobs") or ():
        if dig(job, "template", "metadata", "labels", ROLE_LABEL) == TRAINER:
            named = (each for each in dig(job, *POD, "containers") if each["name"] == MAIN_CONTAINER)
            return dig(next(named, None), "resources") or {}
    return {}
