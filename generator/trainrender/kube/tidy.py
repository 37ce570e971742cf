"""The quick schema pass. It copies a value in one spelling, and says whether the copy surely fits its schema.

One spelling means: no nulls, defaults or empty collections, canonical quantities, and yes or no settled by type.
What is wrong with a value that doesn't fit is for jsonschema to say, in schema_faults.py.
"""

from collections.abc import Collection
from typing import Any

from trainrender.documents import YES, Object, Word, clone
from trainrender.kube import quantity
from trainrender.kube.schema import INTEGER_BITS, LIST_KEYS, STRING, Schema, resolved

_ANY_TEXT = (STRING, {**STRING, "default": ""})


def tidy(value: Any, schema: Schema, allowed: Collection[str] = (), overlay: bool = False) -> tuple[Any, bool]:
    """`allowed` names unknown fields to let through. In an `overlay`, an empty list stays, as it clears another."""
    walk = _Walk(allowed, overlay)
    return walk.value(value, schema), walk.fits


def identity(item: Any, keys: list[str]) -> str:
    """What must differ between the items of a keyed list."""
    return repr([item.get(key) for key in keys] if isinstance(item, dict) else item)


class _Walk:
    def __init__(self, allowed: Collection[str], overlay: bool) -> None:
        self.fits = True
        self._allowed = allowed
        self._overlay = overlay

    def value(self, value: Any, schema: Schema) -> Any:
        if "$ref" in schema:
            schema = resolved(schema)
        expected = schema.get("type")
        if isinstance(value, dict) and expected == "object":
            return self._record(value, schema) if "properties" in schema else self._map(value, schema)
        if isinstance(value, list) and expected == "array":
            return self._list(value, schema)
        return clone(value) if expected is None else self._scalar(value, schema, expected)

    def _record(self, value: Object, schema: Schema) -> Object:
        properties, result = schema["properties"], {}
        for key, item in value.items():
            field = properties.get(key)
            if field is None:
                if item is not None or key not in (
                    *self._allowed,
                    "creationTimestamp",
                ):  # Go writes that null everywhere
                    result[key] = clone(item)
                    self.fits &= key in self._allowed
            elif type(item) is str and item and field in _ANY_TEXT:
                result[key] = item
            elif item is not None:
                item = self.value(item, field)
                if not self._says_nothing(item, field) or key in schema.get("required", ()):
                    result[key] = item
        for key in schema.get("required", ()):
            self.fits &= key in result
        return result

    def _says_nothing(self, value: Any, field: Schema) -> bool:
        if "default" in field:
            return bool(value == field["default"]) and type(value) is type(field["default"])
        if value or not isinstance(value, dict | list):
            return False
        field = resolved(field)
        if isinstance(value, list):
            return "items" in field and "minItems" not in field and (LIST_KEYS in field or not self._overlay)
        # An empty record usually means something: `emptyDir: {}`, `torch: {}`.
        return field.get("type") == "object" and "properties" not in field

    def _map(self, value: Object, schema: Schema) -> Object:
        field = schema["additionalProperties"]
        plain = str if field == STRING else None
        return {
            k: item if type(item) is plain else self.value(item, field) for k, item in value.items() if item is not None
        }

    def _list(self, value: list[Any], schema: Schema) -> list[Any]:
        field = resolved(schema["items"])
        result = [self.value(item, field) for item in value]
        size = len(result)
        self.fits &= schema.get("minItems", 0) <= size <= schema.get("maxItems", size)
        if size > 1 and (LIST_KEYS in schema or "uniqueItems" in schema):
            keys = schema.get(LIST_KEYS, [])
            self.fits &= len({identity(item, keys) for item in result}) == size
        return result

    def _scalar(self, value: Any, schema: Schema, expected: str | list[str]) -> Any:
        if type(value) is str and expected == "string":
            self.fits &= schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", len(value))
            self.fits &= "enum" not in schema or value in schema["enum"]
            return value
        if schema.get("format") == "quantity" and type(value) in (str, int, float):
            try:
                return quantity.canonical(value)
            except ValueError:
                self.fits = False
                return value
        if isinstance(value, Word):
            return self._scalar(value in YES if expected == "boolean" else str.__str__(value), schema, expected)
        if isinstance(value, float) and value.is_integer() and "integer" in expected:
            value = int(value)
        if isinstance(value, bool):
            self.fits &= "boolean" in expected
        elif isinstance(value, str):
            self.fits &= "string" in expected  # a name for a number, or a runtime's template
        elif isinstance(value, int) and "integer" in expected:
            bound = 2 ** INTEGER_BITS[schema["format"]]
            self.fits &= schema.get("minimum", -bound) <= value <= schema.get("maximum", bound - 1)
        else:
            self.fits = False
        return clone(value)
