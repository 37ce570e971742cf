"""Copy a value in one spelling, and say whether the copy surely fits its schema. This is the quick schema pass.

One spelling means no nulls, defaults or empty collections, canonical quantities, and yes or no decided by type. What is
wrong with a value that doesn't fit is for jsonschema to say, in schema_faults.py.
"""

from collections.abc import Collection
from typing import Any

from trainrender.documents import YES, Object, YesOrNo, clone
from trainrender.kube import quantity
from trainrender.kube.schema import INTEGER_BITS, LIST_KEYS, QUANTITY, STRING, Schema, definition, resolved

_ANY_TEXT = (STRING, {**STRING, "default": ""})
_BOUNDED_TEXT = frozenset(("type", "maxLength"))
_AMOUNTS = (str, int, float)


def normalize(value: Any, schema: Schema, allowed: Collection[str] = (), overlay: bool = False) -> tuple[Any, bool]:
    """Return the normalized copy, and whether it fits.

    `allowed` names unknown fields to let through. In an `overlay` an empty list stays, as it clears another.
    """
    walk = _Walk(allowed, overlay)
    return walk.value(value, schema), walk.fits


def normalize_leniently(value: Any, schema: Schema, overlay: bool = False) -> Any:
    """Return the normalized copy with every unknown field let through, or None if it doesn't fit even so."""
    walk = _Walk(None, overlay)
    copy = walk.value(value, schema)
    return copy if walk.fits else None


def identity(item: Any, keys: list[str]) -> str:
    """Return what must differ between the items of a keyed list."""
    return repr([item.get(key) for key in keys] if isinstance(item, dict) else item)


def _are_distinct(items: list[Any], keys: list[str]) -> bool:
    """Tell whether the items of a keyed list differ. They fit their schema, so a lone key's value is a scalar."""
    return len({item.get(keys[0]) if len(keys) == 1 else identity(item, keys) for item in items}) == len(items)


class _Walk:
    """A _Walk copies one value. Most values are text, so each loop copies those itself and saves a call."""

    def __init__(self, allowed: Collection[str] | None, overlay: bool) -> None:
        self.fits = True
        self._allowed = allowed  # None for any name
        self._overlay = overlay

    def value(self, value: Any, schema: Schema) -> Any:
        if "$ref" in schema:
            schema = definition(schema["$ref"])
        expected = schema.get("type")
        if expected == "object" and isinstance(value, dict):
            return self._record(value, schema) if "properties" in schema else self._map(value, schema)
        if expected == "array" and isinstance(value, list):
            return self._list(value, schema)
        return clone(value) if expected is None else self._scalar(value, schema, expected)

    def _record(self, value: Object, schema: Schema) -> Object:
        properties, required, result = schema["properties"], schema.get("required", ()), {}
        for key, item in value.items():
            field = properties.get(key)
            if field is None:
                is_allowed = self._allowed is None or key in self._allowed
                if item is not None or not (is_allowed or key == "creationTimestamp"):  # Go writes that null everywhere
                    result[key] = clone(item)
                    self.fits &= is_allowed
            elif type(item) is str and item and field in _ANY_TEXT:
                result[key] = item
            elif item is not None:
                item = self.value(item, field)
                surely_says_something = item and "default" not in field
                if surely_says_something or key in required or not self._says_nothing(item, field):
                    result[key] = item
        for key in required:
            if key not in result:
                self.fits = False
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
        result: Object = {}
        of_text, of_quantities = field == STRING, field == QUANTITY
        for key, item in value.items():
            if of_text and type(item) is str:
                result[key] = item
            elif of_quantities and type(item) in _AMOUNTS:
                result[key] = self._quantity(item)
            elif item is not None:
                result[key] = self.value(item, field)
        return result

    def _list(self, value: list[Any], schema: Schema) -> list[Any]:
        field, size = resolved(schema["items"]), len(value)
        if "properties" in field:
            result = [self._record(item, field) if type(item) is dict else self.value(item, field) for item in value]
        elif field.keys() == _BOUNDED_TEXT:
            longest = field["maxLength"]
            result = [item if type(item) is str and len(item) <= longest else self.value(item, field) for item in value]
        else:
            result = [self.value(item, field) for item in value]
        self.fits &= schema.get("minItems", 0) <= size <= schema.get("maxItems", size)
        if size > 1 and self.fits and (LIST_KEYS in schema or "uniqueItems" in schema):
            self.fits = _are_distinct(result, schema.get(LIST_KEYS, []))
        return result

    def _quantity(self, value: str | float) -> str | float:
        try:
            return quantity.canonical(value)
        except ValueError:
            self.fits = False
            return value

    def _scalar(self, value: Any, schema: Schema, expected: str | list[str]) -> Any:
        if type(value) is str and expected == "string":
            self.fits &= schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", len(value))
            self.fits &= "enum" not in schema or value in schema["enum"]
            return value
        if schema.get("format") == "quantity" and type(value) in _AMOUNTS:
            return self._quantity(value)
        if isinstance(value, YesOrNo):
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
        return value
