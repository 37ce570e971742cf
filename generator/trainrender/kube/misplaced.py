"""Say where a field of a pod or container belongs, when it was written somewhere else."""

from collections.abc import Iterator
from typing import NamedTuple

from trainrender.findings import FieldPath
from trainrender.findings.wording import dotted
from trainrender.kube.schema import Schema, ref, resolved

# How the path to each part of a patch ends, with the JobSet's type for that part.
_PATCHED_TYPES = (
    (("trainingRuntimeSpec", "template", "spec"), "JobSetSpec"),
    (("replicatedJobs", "template", "spec"), "JobSpec"),
    (("template", "spec", "template", "spec"), "PodSpec"),
    (("podTemplateOverrides", "spec"), "PodSpec"),
    (("containers",), "Container"),
    (("initContainers",), "Container"),
)


class Home(NamedTuple):
    """A Home is the place in a document for the fields of a pod or of a container."""

    path: FieldPath
    takes_the_field: bool  # a TrainJob's patches take only some of them

    def advice(self, key: str) -> str:
        """Tell the user what to do with the field."""
        if self.takes_the_field:
            return f"move it to {dotted((*self.path, key))}"
        return f"set it in the runtime or a patch template, as {dotted(self.path)} doesn't take it"


def find_home(key: str, written_in: FieldPath, root: Schema) -> Home | None:
    """Return where this field belongs. Return None if no pod or container has one, or it is in one already."""
    pods = sorted(_pods(root, (), written_in), key=lambda pod: -_shared_steps(pod[0], written_in))
    if not pods:
        return None
    path, pod = pods[0]
    if written_in == path and key in _fields("PodSpec"):
        return None
    if written_in[:-2] == path and written_in[-2] in ("containers", "initContainers") and key in _fields("Container"):
        return None
    if key in _fields("PodSpec"):
        return Home(path, key in pod["properties"])
    if key in _fields("Container"):
        container = resolved(pod["properties"]["containers"]["items"])
        return Home((*path, "containers", 0), key in container["properties"])
    return None


def is_unpatchable(key: str, written_in: FieldPath) -> bool:
    """Tell whether this is a field of the JobSet, written where a patch would have it if Trainer allowed that."""
    steps = tuple(step for step in written_in if isinstance(step, str))
    return any(steps[-len(end) :] == end and key in _fields(name) for end, name in _PATCHED_TYPES)


def _fields(type_name: str) -> Schema:
    fields: Schema = resolved(ref(type_name))["properties"]
    return fields


def _pods(schema: Schema, path: FieldPath, near: FieldPath) -> Iterator[tuple[FieldPath, Schema]]:
    """Yield each place for a pod's spec. Lists get the index that `near` has there, or else 0."""
    schema, on_the_way = resolved(schema), near[: len(path)] == path and len(near) > len(path)
    if "containers" in schema.get("properties", ()):
        yield path, schema
    elif "items" in schema:
        yield from _pods(schema["items"], (*path, near[len(path)] if on_the_way else 0), near)
    else:
        for name, field in schema.get("properties", {}).items():
            if "deprecated" not in field or (on_the_way and near[len(path)] == name):
                yield from _pods(field, (*path, name), near)


def _shared_steps(path: FieldPath, other: FieldPath) -> int:
    return sum(path[:length] == other[:length] for length in range(len(path) + 1))
