"""Say in our own words what jsonschema finds wrong. It is slow to import, so only a doubtful document gets here."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from trainrender.findings import Fault, FieldPath
from trainrender.findings.wording import did_you_mean, dotted, nearest, shown
from trainrender.kube import quantity
from trainrender.kube.misplaced import Home, find_home, is_unpatchable
from trainrender.kube.normalize import identity
from trainrender.kube.schema import INTEGER_BITS, LIST_KEYS, Schema, resolved, standalone

_MOST_PER_DOCUMENT = 200
_NOT_IN_A_PATCH = "Trainer's API has no such field in a patch, so set it in the runtime or a patch template"
_TYPE_NAMES = {
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "object": "a mapping",
    "array": "a list",
}
_BOUNDS = {
    "minimum": "{value} is too small: it must be at least {bound}",
    "maximum": "{value} is too large: the limit is {bound:,}",
    "minLength": "must not be empty",
    "maxLength": "{value} has {size:,} characters: the limit is {bound:,}",
    "minItems": "must not be empty",
    "maxItems": "has {size:,} entries: the limit is {bound:,}",
}


def schema_faults(value: Any, schema: Schema, allowed: Collection[str] | None = None) -> list[Fault]:
    """Return one fault for each field that doesn't fit.

    `allowed` names unknown fields to let through. It is None for a document to which --allow-field doesn't apply.
    """
    keywords = {LIST_KEYS: _unique_by_keys, "uniqueItems": _unique_by_keys, "format": _format}
    validator = validators.extend(Draft202012Validator, keywords)(standalone(schema))  # type: ignore[no-untyped-call]
    faults = (fault for error in validator.iter_errors(value) for fault in _explain(error, schema, allowed))
    found = {fault.path: fault for fault in reversed(list(islice(faults, _MOST_PER_DOCUMENT)))}
    return list(reversed(found.values()))  # a value of the wrong type needs no second complaint


def _unique_by_keys(validator: Any, keys: Any, items: Any, schema: Schema) -> Iterator[ValidationError]:
    keys, seen = keys if isinstance(keys, list) else [], set()
    for index, item in enumerate(items if isinstance(items, list) else ()):
        if identity(item, keys) in seen:
            name = f"{keys[0]} {shown(item.get(keys[0]))}" if keys and isinstance(item, dict) else shown(item)
            yield ValidationError(f"{name} is listed twice", path=[index])
        seen.add(identity(item, keys))


def _format(validator: Any, name: str, value: Any, schema: Schema) -> Iterator[ValidationError]:
    if name == "quantity" and type(value) in (str, int, float):
        try:
            quantity.parse(value)
        except ValueError as error:
            yield ValidationError("not a quantity", cause=error)
    elif (
        name in INTEGER_BITS
        and type(value) is int
        and not -(2 ** INTEGER_BITS[name]) <= value < 2 ** INTEGER_BITS[name]
    ):
        yield ValidationError(f"{shown(value)} does not fit in {INTEGER_BITS[name] + 1} bits")


def _explain(error: Any, root: Schema, allowed: Collection[str] | None) -> Iterator[Fault]:
    path, value, keyword, bound = tuple(error.absolute_path), error.instance, error.validator, error.validator_value
    if keyword == "additionalProperties":
        for key in _unknown_fields(error, allowed):
            home = find_home(key, path, root)
            fix = _NOT_IN_A_PATCH if not home and is_unpatchable(key, path) else _meant(key, error.schema, home)
            way_out = "" if allowed is None else f"if it is newer than trainrender, pass --allow-field {key[:80]}"
            yield Fault("unknown-field", (*path, key), "unknown field", fix or way_out)
    elif keyword == "required":
        misspelt = {nearest(key, bound) for key in _unknown_fields(error, allowed)}
        missing = (key for key in bound if key not in value and key not in misspelt)
        yield from (Fault("missing-field", (*path, key), "this field is required") for key in missing)
    elif keyword == "type":
        yield _wrong_type(path, value, [bound] if isinstance(bound, str) else bound)
    elif keyword == "enum":
        yield Fault("invalid-value", path, f"{shown(value)} is not allowed", did_you_mean(str(value), bound))
    elif keyword in _BOUNDS:
        size = len(value) if isinstance(value, str | list) else 0
        yield Fault("invalid-value", path, _BOUNDS[keyword].format(value=shown(value), bound=bound, size=size))
    elif isinstance(error.cause, quantity.TooLarge):
        yield Fault("limit-exceeded", path, f"{shown(value)} is above the limit of 2^63 - 1 for a quantity")
    elif error.cause:
        yield Fault("invalid-value", path, f"{shown(value)} is not a quantity", _quantity_meant(str(value)))
    else:
        yield Fault("invalid-value" if keyword == "format" else "duplicate-entry", path, error.message)


def _unknown_fields(error: Any, allowed: Collection[str] | None) -> list[str]:
    return [key for key in error.instance if key not in error.schema["properties"] and key not in (allowed or ())]


def _wrong_type(path: FieldPath, value: Any, expected: list[str]) -> Fault:
    fix = ""
    if "string" in expected and isinstance(value, int | float):
        fix = "quote it"
    elif "string" in expected and isinstance(value, dict) and len(value) == 1:
        fix = "quote text that holds ': '"
    elif isinstance(value, str) and re.fullmatch(
        {"integer": r"-?\d+", "boolean": "(?i)true|false"}.get(expected[0], "(?!)"), value
    ):
        fix = "remove the quotes"
    elif expected == ["array"] and value is not None:
        fix = "start each entry with '- '"
    return Fault(
        "wrong-type", path, f"must be {' or '.join(_TYPE_NAMES[name] for name in expected)}, not {shown(value)}", fix
    )


def _meant(key: str, schema: Schema, home: Home | None) -> str:
    """Suggest a known field of nearly that name, or else the place where this very field belongs."""
    fields = [name for name, field in schema["properties"].items() if "deprecated" not in field]
    level: list[tuple[FieldPath, Schema]] = [((), schema)]
    match = nearest(key, fields, 0.85)
    for _ in range(3):
        level = [
            ((*at, name), resolved(field)) for at, outer in level for name, field in outer.get("properties", {}).items()
        ]
        inner = next((at for at, field in level if key in field.get("properties", ())), None)
        if inner and not match:
            return f"did you mean {dotted((*inner, key))}?"
    if not match and home and home.takes_the_field:
        return home.advice(key)
    if not match and key == "resources" and "trainer" in fields:
        return "did you mean trainer.resourcesPerNode?"
    match = match or nearest(key, fields, 0.65)
    return f"did you mean {match}?" if match else home.advice(key) if home else ""


def _quantity_meant(text: str) -> str:
    match = re.fullmatch(r"([0-9.]+) *([kmgtpe])i?b?", text.strip(), re.IGNORECASE)
    return (
        f"did you mean {match[1]}{match[2].upper()}i?" if match else "write a number with a suffix, as in 500m or 16Gi"
    )
