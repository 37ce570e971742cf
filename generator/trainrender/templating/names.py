"""The name of a template says what it is for, and its key adds which of the user's folders it is in."""

import posixpath
from collections.abc import Iterable

YAML_SUFFIX = ".yaml.j2"  # it gives YAML, with a slot for each value
PATCHES = "patches/"  # it patches every JobSet
OBJECTS = "objects/"  # it makes further objects for every job


def make_key(folder_number: int, name: str) -> str:
    """Return the key of the template that has this name within this folder."""
    return f"{folder_number}:{name}"


def resolve_key(keys: Iterable[str], name: str, parent: str = "") -> str:
    """Return the key of the named template: in the folder of the parent's key, or else in the last that has one."""
    own = f"{parent.partition(':')[0]}:{name}"
    alike = [key for key in keys if key.partition(":")[2] == name]
    return own if own in alike else alike[-1] if alike else name


def is_applied(name: str, subfolder: str) -> bool:
    """Tell whether this file of a templates folder is one of the subfolder's, which are rendered for every job."""
    return name.endswith(YAML_SUFFIX) and f"{posixpath.dirname(name)}/" == subfolder


def is_rule(name: str) -> bool:
    """Tell whether this file of a rules folder is a rule. What starts with `_` is for imports."""
    return not any(part.startswith("_") for part in name.split("/"))
