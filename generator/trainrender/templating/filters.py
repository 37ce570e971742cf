"""These are the filters and tests that templates and rules have beyond Jinja's own."""

import binascii
import re
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from typing import Any

import jinja2

from trainrender.findings.wording import shown
from trainrender.kube.quantity import ONE, parse
from trainrender.templating.draft import as_text


def data(value: Any) -> Any:
    """Return the value as plain data. Raises for an undefined name, and for anything that YAML can't hold."""
    if isinstance(value, str):
        return value.encode().decode()
    if isinstance(value, jinja2.Undefined):
        return str(value)  # raises, unless it comes from an inline `if` with no `else`
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, dict):
        return {text(key): data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | Iterator | KeysView | ValuesView | ItemsView):
        return [data(item) for item in value]
    raise TypeError(f"a {type(value).__name__} is not a value that YAML can hold")


def text(value: Any) -> str:
    """Spell the value as it would stand in a string."""
    return str(value) if type(value) is int or (type(value) is str and value.isascii()) else as_text(data(value))


def b64encode(value: Any) -> str:
    """Encode the value's text in base64."""
    return binascii.b2a_base64(text(value).encode(), newline=False).decode()


def shellquote(value: Any) -> str:
    """Quote a value as one word for a shell. Kubernetes expands $(NAME) first, so that is escaped as well."""
    return "'" + text(value).replace("'", "'\\''").replace("$", "$$") + "'"


def matches(value: Any, pattern: str) -> bool:
    """Tell whether the regular expression is found anywhere in the value's text."""
    return bool(re.search(pattern, text(value)))


def regex_replace(value: Any, pattern: str, replacement: Any = "") -> str:
    """Replace every match of the regular expression in the value's text."""
    return re.sub(pattern, text(replacement), text(value))


def quantity(value: Any) -> int | float:
    """Return one of Kubernetes' quantities, such as 64Gi or 500m, as a number."""
    try:
        nanos = parse(text(value)).nanos
    except ValueError:
        raise ValueError(f"{shown(value)} is not a quantity") from None
    return nanos / ONE if nanos % ONE else nanos // ONE
