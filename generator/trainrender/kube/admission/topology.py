"""Apply the rules of Kueue 0.19's webhook to the topology annotations of one pod template."""

import json
import re
from itertools import combinations, pairwise

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath
from trainrender.findings.wording import shown
from trainrender.kube import names
from trainrender.kube.admission.faults import Faults
from trainrender.kube.limits import MAX_INT32

REQUIRED = "kueue.x-k8s.io/podset-required-topology"
PREFERRED = "kueue.x-k8s.io/podset-preferred-topology"
UNCONSTRAINED = "kueue.x-k8s.io/podset-unconstrained-topology"
GROUP = "kueue.x-k8s.io/podset-group-name"
SLICE_LEVEL = "kueue.x-k8s.io/podset-slice-required-topology"
SLICE_SIZE = "kueue.x-k8s.io/podset-slice-size"
SLICE_LAYERS = "kueue.x-k8s.io/podset-slice-required-topology-constraints"

_EXCLUSIVE = (
    *combinations((REQUIRED, PREFERRED, UNCONSTRAINED), 2),
    *combinations((SLICE_LEVEL, SLICE_LAYERS, GROUP), 2),
)
_BOOLEANS = ("true", "True", "TRUE", "t", "T", "1", "false", "False", "FALSE", "f", "F", "0")


def check_topology(annotations: Object, path: FieldPath, faults: Faults) -> None:
    """Check each annotation's value, and that the annotations go together."""
    for key in (REQUIRED, PREFERRED, SLICE_LEVEL):
        if key in annotations:
            faults.check_name(names.qualified_name(annotations[key]), path, key)
    if annotations.get(UNCONSTRAINED, "true") not in _BOOLEANS:
        faults.add("invalid-value", (*path, UNCONSTRAINED), 'Kueue takes only "true" or "false"')
    if re.fullmatch("[0-9]{1,19}", annotations.get(GROUP, "")):
        faults.add("invalid-value", (*path, GROUP), "Kueue refuses a number as the name of a group")
    if SLICE_SIZE in annotations and not _size(annotations[SLICE_SIZE]):
        message = f"Kueue takes only a whole number of pods above 0, not {shown(annotations[SLICE_SIZE])}"
        faults.add("invalid-value", (*path, SLICE_SIZE), message)
    if SLICE_LAYERS in annotations and not _layer_sizes(annotations[SLICE_LAYERS]):
        message = "Kueue takes only a JSON list of 1 to 3 layers, each with a topology of its own and a size"
        faults.add("invalid-value", (*path, SLICE_LAYERS), message, "each size must divide the one before it")

    for first, second in _EXCLUSIVE:
        if first in annotations and second in annotations:
            faults.add("conflicting-fields", (*path, second), f"Kueue refuses this beside {first}", "keep one of them")
    for key, partners in ((GROUP, (REQUIRED, PREFERRED)), (SLICE_LEVEL, (SLICE_SIZE,)), (SLICE_SIZE, (SLICE_LEVEL,))):
        if key in annotations and annotations.keys().isdisjoint(partners):
            faults.add("missing-field", (*path, key), f"Kueue refuses this without {' or '.join(partners)}")


def slice_sizes(annotations: Object) -> dict[str, int]:
    """Return the number of pods in a slice by the annotation that gives it. It is 0 if that is absent or invalid."""
    layers = _layer_sizes(annotations[SLICE_LAYERS]) if SLICE_LAYERS in annotations else []
    return {SLICE_SIZE: _size(annotations.get(SLICE_SIZE, "")), SLICE_LAYERS: layers[0] if layers else 0}


def _size(text: str) -> int:
    digits = re.fullmatch(r"\+?0*([0-9]{1,10})", text)
    return int(digits[1]) if digits and int(digits[1]) <= MAX_INT32 else 0


def _layer_sizes(text: str) -> list[int]:
    """Return the size of each layer, or none if Kueue refuses the text."""
    try:
        # Go reads the names of fields in any case.
        layers = json.loads(text, object_pairs_hook=lambda pairs: {key.lower(): value for key, value in pairs})
    except (ValueError, RecursionError):
        return []
    if not isinstance(layers, list) or len(layers) > 3:
        return []
    levels, sizes = [dig(layer, "topology") for layer in layers], [dig(layer, "size") for layer in layers]
    valid = (
        all(isinstance(level, str) and not names.qualified_name(level) for level in levels)
        and len(set(levels)) == len(levels)
        and all(type(size) is int and 0 < size <= MAX_INT32 for size in sizes)
        and all(outer % inner == 0 for outer, inner in pairwise(sizes))
    )
    return sizes if valid else []
