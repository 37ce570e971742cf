"""Offer the words that our JSON Schemas are written in, and the generated types of Kubernetes and JobSet."""

import json
import os
from collections.abc import Sequence
from functools import cache
from typing import Any

Schema = dict[str, Any]

LIST_KEYS = "x-kubernetes-list-map-keys"
INTEGER_BITS = {"int32": 31, "int64": 63}

ANYTHING: Schema = {}
STRING: Schema = {"type": "string"}
BOOLEAN: Schema = {"type": "boolean"}
INTEGER: Schema = {"type": "integer", "format": "int32"}
LONG: Schema = {"type": "integer", "format": "int64"}
COUNT: Schema = {**INTEGER, "minimum": 1}
NATURAL: Schema = {**INTEGER, "minimum": 0}
COUNT_OR_WORD: Schema = {**COUNT, "type": ["integer", "string"]}
QUANTITY: Schema = {"type": ["string", "number"], "format": "quantity"}
STRING_MAP: Schema = {"type": "object", "additionalProperties": STRING}


def record(*required: str, **properties: Schema) -> Schema:
    """Describe a mapping with these fields and no others."""
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return {**schema, "required": list(required)} if required else schema


def array(items: Schema, *keys: str, **bounds: Any) -> Schema:
    """Describe a list. With keys, no two items may agree in all of them."""
    return {"type": "array", "items": items, **({LIST_KEYS: list(keys)} if keys else {}), **bounds}


def text(longest: int, shortest: int = 0) -> Schema:
    """Describe a string of bounded length."""
    return {**STRING, "maxLength": longest, **({"minLength": shortest} if shortest else {})}


def choice(values: Sequence[str], default: str | None = None) -> Schema:
    """Describe a string that is one of these values."""
    return {**STRING, "enum": list(values), **({} if default is None else {"default": default})}


def older(schema: Schema) -> Schema:
    """Mark a field that we still read, but never suggest."""
    return {**schema, "deprecated": True}


def ref(name: str) -> Schema:
    """Refer to one of the generated types."""
    return {"$ref": f"#/$defs/{name}"}


def resource(spec: Schema) -> Schema:
    """Describe a whole object with this spec. Exports carry a status, which we ignore."""
    fields = {"apiVersion": STRING, "kind": STRING, "metadata": ref("ObjectMeta"), "spec": spec, "status": ANYTHING}
    return record("metadata", "spec", **fields)


@cache
def definitions() -> dict[str, Schema]:
    """Load the types that scripts/generate_schema.py wrote."""
    with open(os.path.join(os.path.dirname(__file__), "types.json"), "rb") as file:
        types: dict[str, Schema] = json.load(file)
    return types


@cache
def definition(reference: str) -> Schema:
    """Return the type that a `$ref` names."""
    return definitions()[reference.removeprefix("#/$defs/")]


def resolved(schema: Schema) -> Schema:
    """Follow the schema's reference, if it is one."""
    return definition(schema["$ref"]) if "$ref" in schema else schema


def standalone(schema: Schema) -> Schema:
    """Add the definitions that a schema refers to, for jsonschema and editors."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "$defs": definitions()}
