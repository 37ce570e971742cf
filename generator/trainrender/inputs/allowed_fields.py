"""Warn of a field that --allow-field lets through, but that reaches no output."""

from collections.abc import Iterator
from typing import Any

from trainrender.documents import Document, dig
from trainrender.findings import FieldPath
from trainrender.inputs.kinds import KINDS
from trainrender.inputs.trainjob.schemas import runtime_schema
from trainrender.kube.merge import index_of
from trainrender.kube.misplaced import find_home
from trainrender.kube.schema import Schema, resolved
from trainrender.plan.plan import Plan
from trainrender.templating.templates import Templates


def warn_of_dropped_fields(plan: Plan, templates: Templates) -> None:
    """Look at the job and at its runtime. A field of the job is in use if some template may read it."""
    schemas = {plan.source: KINDS[plan.source.kind].planner.schema}
    if plan.runtime:
        schemas[plan.runtime] = runtime_schema()
    for document, schema in schemas.items():
        for path in _unknown_fields(document.data, schema, ()):
            key = str(path[-1])
            is_read = document is plan.source and _may_be_read(key, plan, templates)
            if not (is_read or _lands(plan, document, path)):
                home = find_home(key, path[:-1], schema)
                fix = home.advice(key) if home else "remove it"
                plan.add_finding(document, "field-unused", path, "is let through, but reaches no output", fix)


def _unknown_fields(value: Any, schema: Schema, path: FieldPath) -> Iterator[FieldPath]:
    schema = resolved(schema)
    if isinstance(value, dict) and "properties" in schema:
        for key, item in value.items():
            if key in schema["properties"]:
                yield from _unknown_fields(item, schema["properties"][key], (*path, key))
            else:
                yield (*path, key)
    elif isinstance(value, list) and "items" in schema:
        for index, item in enumerate(value):
            yield from _unknown_fields(item, schema["items"], (*path, index))


def _may_be_read(key: str, plan: Plan, templates: Templates) -> bool:
    texts = [*templates.sources.values(), *([str(plan.spec)] if plan.has_templated_runtime else [])]
    return any(access in text for text in texts for access in (f".{key}", f"'{key}", f'"{key}'))


def _lands(plan: Plan, document: Document, path: FieldPath) -> bool:
    """Tell whether the field lies in a part of its document that is copied whole."""
    if "networkTopology" in path[:-1] or "secretRef" in path[:-1]:
        return True
    for overlay in plan.overlays:
        if overlay.document is document and path[: len(overlay.source)] == overlay.source:
            target, step = _at_target(plan, overlay.target), path[len(overlay.source)]
            if not isinstance(target, dict) or step in target:
                return True
    return False


def _at_target(plan: Plan, target: FieldPath) -> Any:
    value: Any = plan.jobset
    for step in target:
        is_name = isinstance(value, list) and isinstance(step, str)
        index = index_of(value, "name", step) if is_name else step
        value = None if index is None else dig(value, index)
    return value
