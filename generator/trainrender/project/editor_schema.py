"""Write a kind's JSON Schema for editors, with the help that descriptions.yaml has for its fields."""

import json
import os

from trainrender.documents import Object
from trainrender.kube.schema import STRING, Schema, standalone
from trainrender.yamlio.reader import read_values


def editor_schema(kind: str, schema: Schema) -> str:
    """Return the schema as JSON text."""
    with open(os.path.join(os.path.dirname(__file__), "descriptions.yaml"), encoding="utf-8") as file:
        ((texts, _),), _ = read_values(file.read(), file.name)
    described = _described(schema, kind, texts["fields"])
    fields = described["properties"]
    fields["kind"] = {"const": kind, "description": fields["kind"]["description"]}
    if "$ref" in fields["metadata"]:  # a config has no annotations of ours
        ours = texts["annotations"] | texts["runtimeAnnotations" if kind.endswith("Runtime") else "jobAnnotations"]
        annotations = {key: {**STRING, "description": text} for key, text in ours.items()}
        fields["metadata"] |= {"properties": {"annotations": {"properties": annotations}}}
    return json.dumps(standalone({"title": kind, **described}), indent=2) + "\n"


def _described(schema: Schema, name: str, texts: Object) -> Schema:
    """Copy the schema of the field with this name, and describe each field within it."""
    described = dict(schema)
    if "items" in schema:
        described["items"] = _described(schema["items"], name, texts)
    if "properties" in schema:
        described["properties"] = {}
        for key, field in schema["properties"].items():
            text = texts.get(f"{name}.{key}") or texts.get(key)
            described["properties"][key] = _described(field, key, texts) | ({"description": text} if text else {})
    return described
