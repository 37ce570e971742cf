"""Make, order and expand a container's environment variables."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath

COMPLETION_INDEX = "metadata.annotations['batch.kubernetes.io/job-completion-index']"
UNBUFFERED = {"name": "PYTHONUNBUFFERED", "value": "1"}


def variable(name: str, value: object) -> Object:
    """Return an env entry with a fixed value."""
    return {"name": name, "value": str(value)}


def from_field(name: str, field_path: str) -> Object:
    """Return an env entry that takes its value from a field of the pod."""
    return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": field_path}}}


def number(text: str) -> int | None:
    """Read a count that is written out."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


def expandable(container: Object) -> Iterator[tuple[Any, str | int, FieldPath]]:
    """Yield each string in which Kubernetes expands $(NAME), as what holds it, its key there, and its path."""
    for field in ("command", "args"):
        for index in range(len(container.get(field, ()))):
            yield container[field], index, (field, index)
    for index, entry in enumerate(container.get("env", ())):
        if "value" in entry:
            yield entry, "value", ("env", index, "value")


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Replace each $(NAME) as the kubelet does. One that is not set stays as it is, and $$ is an escaped $."""
    return re.sub(
        r"\$\$|\$\(([^)]*)\)", lambda match: "$" if match[1] is None else variables.get(match[1], match[0]), text
    )


def resolve(
    env: Iterable[Object], value_from: Callable[[str, Object], str | None], earlier: Mapping[str, str]
) -> dict[str, str]:
    """Return the variables that the kubelet makes of these entries, on top of the earlier ones of envFrom.

    `value_from` takes a name and its valueFrom, and returns the value, or None to leave the variable out.
    """
    variables = dict(earlier)
    for entry in env:
        name, source = entry["name"], entry.get("valueFrom")
        value = value_from(name, source) if source else expand(entry.get("value", ""), variables)
        if value is not None:
            variables[name] = value
    return variables


def field_value(pod: Object, field_path: str) -> str:
    """Return what a fieldRef reads from the pod. A label or annotation that it lacks is empty."""
    field, _, key = field_path.removesuffix("']").partition("['")
    return str(dig(pod, *field.split("."), *filter(None, [key])) or "")


def in_expansion_order(env: list[Object]) -> list[Object]:
    """Move each entry to just after the last one that it refers to, since $(NAME) sees only earlier ones."""
    if not any("$(" in entry.get("value", "") for entry in env):
        return env
    by_name = {entry["name"]: entry for entry in env}
    needs = {name: (_references(entry) & by_name.keys()) - {name} for name, entry in by_name.items()}
    order = _sorted(needs)
    if len(order) < len(needs):  # no order mends a cycle, so its entries stay where they are
        stuck = needs.keys() - order
        order = _sorted(
            {name: set() if name in stuck and _reaches_itself(name, needs) else needs[name] for name in needs}
        )
    return [by_name[name] for name in order]


def _references(entry: Object) -> set[str]:
    return set(re.findall(r"\$\$|\$\(([^$)]+)\)", entry.get("value", "")))  # $$ is an escaped $


def _sorted(needs: dict[str, set[str]]) -> list[str]:
    placed: dict[str, None] = {}
    waiting: dict[str, list[str]] = {}
    for first in needs:
        ready = [first]
        while ready:
            name = ready.pop()
            if missing := [need for need in needs[name] if need not in placed]:
                waiting.setdefault(min(missing), []).append(name)
            else:
                placed[name] = None
                ready += reversed(waiting.pop(name, []))
    return list(placed)


def _reaches_itself(name: str, needs: dict[str, set[str]]) -> bool:
    seen: set[str] = set()
    frontier = needs[name]
    while frontier and name not in frontier:
        seen |= frontier
        frontier = {further for need in frontier for further in needs[need]} - seen
    return name in frontier
