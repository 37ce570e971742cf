"""Take in the values that don't come through the YAML loader: JSON, and a program's objects."""

import json
import re
from collections.abc import Iterator
from typing import Any

from trainrender.documents import Object
from trainrender.findings import Refusal, finding
from trainrender.yamlio.loader import MAX_DEPTH, TOO_DEEP, AliasBudget, Parsed


def plain_data(root: object, file: str = "", budget: AliasBudget | None = None) -> Any:
    """Copy a value as data that YAML can hold, within the limits that apply to YAML. Raises Refusal."""
    seen: set[int] = set()
    shared_nodes, aliases = 0, budget or AliasBudget()

    def copy(value: Any, depth: int, shared: bool) -> Any:
        nonlocal shared_nodes
        shared_nodes += shared
        if problem := TOO_DEEP if depth > MAX_DEPTH else shared and aliases.spend(1, shared_nodes):
            raise Refusal(finding("limit-exceeded", problem, file=file))
        if isinstance(value, str):
            if not value.isascii() and re.search("[\ud800-\udfff]", value):
                raise Refusal(finding("unreadable", "a string holds half of a surrogate pair", file=file))
            return str.__str__(value)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int | float):
            if isinstance(value, int) and value.bit_length() > 1000:
                raise Refusal(finding("limit-exceeded", "a number is too large to write", file=file))
            return float(value) if isinstance(value, float) else int(value)
        if hasattr(value, "isoformat"):  # other YAML loaders make dates
            return value.isoformat()
        shared = shared or id(value) in seen
        seen.add(id(value))
        if hasattr(value, "items"):
            return {copy(str(key), depth, False): copy(item, depth + 1, shared) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [copy(item, depth + 1, shared) for item in value]
        raise Refusal(finding("wrong-type", f"YAML can't hold a value of type {type(value).__name__}", file=file))

    return copy(root, 0, False)


def json_values(text: str, file: str) -> list[Parsed]:
    """Return the values of a JSON text, or none if it is not JSON.

    JSON has escapes that libyaml refuses, and may be several objects in a row.
    """

    def without_duplicates(pairs: list[tuple[str, Any]]) -> Object:
        if len(mapping := dict(pairs)) < len(pairs):
            raise ValueError  # the YAML loader names the line
        return mapping

    def values() -> Iterator[Parsed]:
        decoder = json.JSONDecoder(object_pairs_hook=without_duplicates, parse_constant=str)
        position = line = 0
        while start := re.compile(r"\S").search(text, position):
            value, end = decoder.raw_decode(text, start.start())
            last_line = line + text.count("\n", position, end)
            yield Parsed(
                plain_data(value, file), last_line - text.count("\n", start.start(), end), last_line + 1, True, False
            )
            position, line = end, last_line

    try:
        return list(values())
    except (ValueError, RecursionError):
        return []
