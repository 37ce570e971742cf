"""Spell objects, fields, values and suggestions as messages show them."""

from collections.abc import Iterable, Sequence
from itertools import islice

_MOST_CHOICES = 64  # to compare a misspelt word with, or a document of many mistakes would take quadratic time


def describe(kind: str, namespace: str, name: str) -> str:
    """Name an object, as in `TrainJob ml/sft`."""
    return f"{kind} {namespace}/{name}" if namespace and name else f"{kind} {name}".strip()


def dotted(path: Sequence[str | int]) -> str:
    """Spell a field path, as in `spec.env[0].name` or `metadata.labels[example.com/team]`."""
    steps = (f"[{step}]" if isinstance(step, int) or "." in step or "/" in step else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def printable(text: str) -> str:
    """Escape line ends and control characters, so that text from the input can't forge a line or steer a terminal."""
    return text if text.isprintable() else "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def shown(value: object) -> str:
    """Spell a value for a message: short, on one line, and in YAML's words."""
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return repr(f"{value[:77]}..." if isinstance(value, str) and len(value) > 80 else value)


def first_of(names: Sequence[str], most: int = 1) -> str:
    """Name the first of several things, or the first few, and count the others."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def nearest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """Return the known word that is most like this one, or None if none is close."""
    from difflib import get_close_matches
    from unicodedata import normalize

    by_lower_case = {name.lower(): name for name in known}
    matches = get_close_matches(normalize("NFKC", word[:100]).lower(), by_lower_case, 1, cutoff)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Suggest the nearest known word, or failing that list them all if they are few."""
    choices = list(islice(filter(None, known), _MOST_CHOICES))
    if match := nearest(word, choices):
        return f"did you mean {match}?"
    return f"the choices are {', '.join(choices)}" if 0 < len(choices) <= 12 else ""
