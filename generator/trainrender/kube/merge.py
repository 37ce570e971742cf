"""Merge a patch as Kubernetes' strategic merge does, for the lists that a JobSet has."""

from typing import Any

from trainrender.documents import Object, clone

_DIRECTIVE = "$patch"
_BY_NAME = ("replicatedJobs", "containers", "initContainers", "volumes", "env", "imagePullSecrets", "schedulingGates")
MERGE_KEYS = {
    **dict.fromkeys((*_BY_NAME, "claims", "resourceClaims"), "name"),
    "volumeMounts": "mountPath",
    "volumeDevices": "devicePath",
    "ports": "containerPort",
    "hostAliases": "ip",
    "topologySpreadConstraints": "topologyKey",
}


def merge(target: Object, patch: Object, appended: tuple[str, ...] = ()) -> None:
    """Merge the patch into the target.

    Maps and keyed lists merge, with new entries last. Other lists are replaced, unless they are named in `appended`. A
    null or an empty list removes its field, as Kubernetes stores neither. `$patch` may delete or replace a map.
    """
    if patch.get(_DIRECTIVE) == "replace":
        target.clear()
    for field, value in patch.items():
        if type(value) is str:
            if field != _DIRECTIVE or value != "replace":
                target[field] = value
            continue
        current = target.get(field)
        if isinstance(value, dict) and value.get(_DIRECTIVE) != "delete":
            if not isinstance(current, dict):
                current = target[field] = {}
            merge(current, value, appended)
        elif isinstance(value, list) and value and field in MERGE_KEYS:
            target[field] = _merged_entries(
                current if isinstance(current, list) else [], value, MERGE_KEYS[field], appended
            )
        elif value == [] and field in MERGE_KEYS:
            continue
        elif isinstance(value, list) and isinstance(current, list) and field in appended:
            current.extend([clone(item) for item in value if item not in current])
        elif value is None or value == [] or isinstance(value, dict):
            target.pop(field, None)
        else:
            target[field] = clone(value)


def upsert(holder: Object, field: str, entries: list[Object]) -> None:
    """Lay whole entries over a keyed list: each replaces the one with its key, or goes last."""
    if not entries:
        return
    key = MERGE_KEYS[field]
    by_key = {entry.get(key): entry for entry in holder.get(field, ())}
    for entry in entries:
        by_key[entry[key]] = clone(entry)
    holder[field] = list(by_key.values())


def index_of(entries: Any, key: str, wanted: object) -> int | None:
    """Return the position of the entry whose key has the wanted value, or None."""
    for index, entry in enumerate(entries if isinstance(entries, list) else ()):
        if isinstance(entry, dict) and entry.get(key) == wanted:
            return index
    return None


def _merged_entries(entries: list[Any], patches: list[Any], key: str, appended: tuple[str, ...]) -> list[Any]:
    for patch in patches:
        if not isinstance(patch, dict):
            entries.append(patch)  # for the schema to refuse
            continue
        if (index := index_of(entries, key, patch.get(key))) is None:
            index = len(entries)
            entries.append({})
        if patch.get(_DIRECTIVE) == "delete":
            del entries[index]
        else:
            merge(entries[index], patch, appended)
    return entries
