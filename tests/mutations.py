"""Single changes to a valid document."""

import copy

from tests.manifests import ROOT, load

(BUSY_JOBSET,) = load((ROOT / "tests/busy-jobset.yaml").read_text())
REMOVE, REPEAT = "<remove>", "<repeat>"


def places(value, path=()):
    """The path and value of everything inside."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*path, key), item
        yield from places(item, (*path, key))


def mutated(document, path, change):
    """`change` is REMOVE, REPEAT, a new value, or a tuple of one new key."""
    result = parent = copy.deepcopy(document)
    for step in path[:-1]:
        parent = parent[step]
    key = path[-1]
    if change == REMOVE:
        del parent[key]
    elif change == REPEAT or isinstance(change, tuple):
        if isinstance(parent, list):
            parent.append(parent[key])
        elif change != REPEAT:
            parent[change[0]] = parent.pop(key)
    else:
        parent[key] = change
    return result
