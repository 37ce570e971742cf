"""Find what differs between two versions of an object, and which differences a live JobSet refuses."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath
from trainrender.kube import kueue
from trainrender.kube.defaults import JOBSET_DEFAULTS
from trainrender.kube.merge import MERGE_KEYS

_JSON = json.JSONEncoder(sort_keys=True, default=str)
_MUTABLE = ("suspend", "ttlSecondsAfterFinished", "coordinator")
_POD_TEMPLATE = ("template", "spec", "template")
_MUTABLE_WHILE_SUSPENDED = (
    ("metadata", "labels"),
    ("metadata", "annotations"),
    ("spec", "nodeSelector"),
    ("spec", "tolerations"),
    ("spec", "schedulingGates"),
)
_CONFLICT = (
    "Once Kueue has admitted this job, a server-side apply of it is refused while it is marked as suspended. "
    "Remove suspend, and pause the job by deactivating its Workload."
)
_DEPENDS_ON_FLAVOR = (
    "This depends on Kueue. Once it has admitted the job with a flavor that adds to the pods' {}, "
    "the edit is refused until the job is paused."
)


class Caveat(NamedTuple):
    """A Caveat is what stands in the way of every edit to a queued JobSet, whichever fields that changes."""

    text: str = ""
    is_certain: bool = False  # whether it holds under every flavor


class Entry(str):
    """An Entry is a step of a path that names an item of a list by its key."""


class Change(NamedTuple):
    """A Change is one field that differs, with both of its values."""

    path: FieldPath
    old: Any  # None if absent
    new: Any


def changes(old: Any, new: Any, path: FieldPath = ()) -> Iterator[Change]:
    """Yield each field that differs. The items of a keyed list are matched by key."""
    if old == new and _JSON.encode(old) == _JSON.encode(new):  # to Python, 1 is True
        return
    if path[-1:] == ("metadata",) or (path[-2:-1] == ("metadata",) and path[-1] in ("labels", "annotations")):
        old, new = old or {}, new or {}  # so that each key is a change of its own
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            yield from changes(old.get(key), new.get(key), (*path, key))
    elif (before := _by_key(old, path)) and (after := _by_key(new, path)):
        for key in before | after:
            yield from changes(before.get(key), after.get(key), (*path, key))
        if [key for key in before if key in after] != [key for key in after if key in before]:
            yield Change(path, list(before), list(after))
    else:
        yield Change(path, old, new)


def is_refused(change: Change, old: Object, new: Object) -> bool:
    """Tell whether this change can't be made to a JobSet that was created as `old`, on the way to `new`.

    A queued JobSet is taken to be admitted. Kueue has then resumed it, and an apply can't suspend it.
    """
    if kueue.is_queued(old):
        old, new = _resumed(old), _resumed(new)
    if change.path[0] != "spec":
        return _is_refused_by_kueue(change, old, new)
    if (field := str(change.path[1])) in _MUTABLE:
        return False
    before, after = old["spec"].get(field), new["spec"].get(field)
    if field == "failurePolicy":
        return before is not None and after is not None
    if field == "volumeClaimPolicies":
        return before is not None
    if field in JOBSET_DEFAULTS and change.old is None:
        written = {change.path[2]: change.new} if change.path[2:] else change.new
        return bool(JOBSET_DEFAULTS[field] | written != JOBSET_DEFAULTS[field])
    if change.path[3:6] == _POD_TEMPLATE and change.path[6:8] in _MUTABLE_WHILE_SUSPENDED:
        # On resuming, JobSet merges these fields into the Jobs that it has made, so the pods never lose an entry.
        return not (_is_suspended(old) or _is_suspended(new)) or _removes_an_entry(change)
    return True


def kueue_caveat(old: Object, new: Object) -> Caveat:
    """Say where a server-side apply of `new` conflicts with the fields that Kueue takes over when it admits `old`."""
    if not kueue.is_queued(old):
        return Caveat()
    if _is_suspended(new):
        return Caveat(_CONFLICT, is_certain=True)
    pods = [dig(job, *_POD_TEMPLATE, "spec") for job in dig(new, "spec", "replicatedJobs") or ()]
    shared = [field for field in kueue.FLAVOR_FIELDS if any(dig(pod, field) for pod in pods)]
    return Caveat(_DEPENDS_ON_FLAVOR.format(" or ".join(shared)) if shared else "")


def _is_refused_by_kueue(change: Change, old: Object, new: Object) -> bool:
    """Apply the rules of Kueue 0.19's webhook to a change in the JobSet's own labels and annotations."""
    before, after, runs = change.old or "", change.new or "", not _is_suspended(new)
    match change.path[1:]:
        case ("labels", kueue.QUEUE):
            return runs
        case ("labels", kueue.PRIORITY_CLASS):  # one class may always take the place of another
            return not after if before else bool(after) and runs
        case ("labels", kueue.MAX_EXEC_TIME):
            return runs or not _is_suspended(old)
        case (_, kueue.PREBUILT_WORKLOAD as key):
            return runs and _annotation_or_label(old, key) != _annotation_or_label(new, key)
        case ("annotations", kueue.GATED_BY):
            return not _gates(after) <= _gates(before)
    return False


def _is_suspended(jobset: Object) -> bool:
    return bool(dig(jobset, "spec", "suspend"))


def _resumed(jobset: Object) -> Object:
    return jobset | {"spec": jobset["spec"] | {"suspend": False}}


def _removes_an_entry(change: Change) -> bool:
    if isinstance(change.old, list):
        return any(entry not in (change.new or ()) for entry in change.old)
    return change.new is None and change.old != {}


def _annotation_or_label(jobset: Object, key: str) -> str:
    return dig(jobset, "metadata", "annotations", key) or dig(jobset, "metadata", "labels", key) or ""


def _gates(annotation: str) -> set[str]:
    return {gate.strip() for gate in annotation.split(",") if gate.strip()}


def _by_key(entries: Any, path: FieldPath) -> dict[str, Any]:
    key = MERGE_KEYS.get(str(path[-1])) if path else None
    if not key or not isinstance(entries, list):
        return {}
    by_key: dict[str, Any] = {Entry(dig(entry, key)): entry for entry in entries}
    return by_key if len(by_key) == len(entries) else {}
