"""Make, order and expand a container's environment variables."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath

COMPLETION_INDEX = "metadata.annotations['batch.kubernetes.io/job-completion-index']"
UNBUFFERED = {"name": "PYTHONUNBUFFERED", "value": "1"}
# An escaped $, a reference, or all that follows a $( that is never closed, which is so searched only once.
_REFERENCE = r"\$\$|\$\(([^)]*)\)|\$\([^)]*"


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


def command_line(container: Object) -> str:
    """Return the text of a container's command and args."""
    return " ".join((*container.get("command", ()), *container.get("args", ())))


def has_references(container: Object) -> bool:
    """Tell whether Kubernetes may have anything to expand in the container."""
    return "$(" in command_line(container) or _env_has_references(container.get("env", ()))


def _env_has_references(env: Iterable[Object]) -> bool:
    return "$(" in " ".join([entry.get("value", "") for entry in env])


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Replace each $(NAME) as the kubelet does. One that is not set stays as it is, and $$ is an escaped $."""
    return re.sub(_REFERENCE, lambda match: variables.get(match[1], _unexpanded(match)), text)


def _unexpanded(match: re.Match[str]) -> str:
    """Return what the kubelet leaves of a match that names no variable."""
    return match[0].replace("$$", "$") if match[1] is None else match[0]


def expanded_sizes(container: Object, limit: int) -> Iterator[tuple[str, int, FieldPath]]:
    """Yield the name, bytes and path of each NAME=value and argument, as the kubelet hands them to Linux.

    Nothing is expanded, as a chain of references can double the size at each step. One that reaches the limit adds
    nothing to those that refer to it.
    """
    sizes: dict[str, int] = {}
    env = container.get("env", [])
    indexes = {entry["name"]: index for index, entry in enumerate(env)}
    for entry in in_expansion_order(env):
        name, size = entry["name"], _expanded_size(entry.get("value", ""), sizes)
        total = len(name) + 1 + size
        sizes[name] = size if total < limit else 0
        yield name, total, ("env", indexes[name], "value")
    for field in ("command", "args"):
        for index, word in enumerate(container.get(field, ())):
            yield "", _expanded_size(word, sizes), (field, index)


def _expanded_size(text: str, sizes: Mapping[str, int]) -> int:
    size = len(text.encode())
    for match in re.finditer(_REFERENCE, text) if "$" in text else ():
        size += sizes.get(match[1], len(_unexpanded(match).encode())) - len(match[0].encode())
    return size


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
    if not _env_has_references(env):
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
