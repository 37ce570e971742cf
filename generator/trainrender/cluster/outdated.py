"""Tell whether the cluster has another version of a JobSet than the output folder."""

from collections.abc import Iterator
from typing import Any

from trainrender.documents import LOCK, Document, Object, dig
from trainrender.kube.kueue import is_queued
from trainrender.kube.quantity import parse

# Kueue adds to these when it admits a job.
_OPEN_ENDED = frozenset(("labels", "annotations", "nodeSelector", "tolerations", "schedulingGates"))
# The CRD's defaults, and what the webhooks of JobSet and Kueue fill in.
_FILLED_IN = frozenset(
    (
        *("suspend", "managedBy", "groupName", "restartStrategy", "protocol", "divisor", "podReplacementPolicy"),
        *("cachingMode", "fsType", "kind", "iscsiInterface", "keyring", "pool", "user", "storageMode"),  # of volumes
    )
)
_QUANTITIES = frozenset(("limits", "requests", "overhead", "sizeLimit", "divisor"))


def is_outdated(wanted: Document, live: Object) -> bool:
    """Compare the folder's JobSet with the cluster's of the same name."""
    seal, live_seal = wanted.annotations.get(LOCK), dig(live, "metadata", "annotations", LOCK)
    if seal and live_seal and seal != live_seal:
        return True
    spec = dict(wanted.data.get("spec") or {})
    if is_queued(live):
        spec.pop("suspend", None)  # which is Kueue's to set
    annotations = {key: value for key, value in wanted.annotations.items() if key != LOCK}
    metadata = {"labels": wanted.labels, "annotations": annotations}
    # The same seal shows that nothing was removed, so whatever else the cluster has was added there.
    return not (
        _agrees(metadata, live["metadata"], may_add=True)
        and _agrees(spec, live.get("spec"), may_add=bool(seal and live_seal))
    )


def _agrees(wanted: Any, live: Any, *, may_add: bool, is_quantity: bool = False) -> bool:
    """Tell whether the cluster's value is the wanted one. Go drops empty values, and adds some."""
    if wanted == live:
        return True
    if isinstance(wanted, dict) and isinstance(live, dict | None):
        return _fields_agree(wanted, live or {}, may_add, is_quantity)
    if isinstance(wanted, list) and isinstance(live, list | None):
        rest: Iterator[Any] = iter(live or ())  # shared, so that the items must come in the same order
        has_all = all(any(_agrees(item, each, may_add=may_add) for each in rest) for item in wanted)
        return has_all and (may_add or len(wanted) == len(live or ()))
    if live is None:
        return not wanted
    if wanted is None:
        return may_add or (_fields_agree({}, live, may_add, is_quantity) if isinstance(live, dict) else not live)
    try:
        return is_quantity and parse(str(wanted)).nanos == parse(str(live)).nanos
    except ValueError:
        return False


def _fields_agree(wanted: Object, live: Object, may_add: bool, is_quantity: bool) -> bool:
    return all(
        _agrees(
            wanted.get(key),
            live.get(key),
            may_add=may_add or key in _OPEN_ENDED,
            is_quantity=is_quantity or key in _QUANTITIES,
        )
        for key in wanted.keys() | (live.keys() - _FILLED_IN)
    )
