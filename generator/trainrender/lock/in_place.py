"""Let the edits that apply in place reach a locked job's objects: its labels, its annotations and `suspend`.

The seal has a fingerprint of each such entry as the job last had it. An object follows an edit only if it still has
that value, so what a runtime or template has set in its place stays.
"""

from collections.abc import Mapping, Sequence

from trainrender.documents import Document, Object, clone, dig
from trainrender.findings import FieldPath
from trainrender.gangs import SCHEDULERS
from trainrender.lock.digests import digest
from trainrender.plan.plan import without_bookkeeping

_SUSPEND = "suspend"


def fingerprints(job: Document) -> dict[str, str]:
    """Return what the seal records of a canonical job's entries."""
    return {key: _fingerprint(value) for key, value in _entries(job).items()}


def moves_gang_queue(job: Document, before: Mapping[str, str], objects: Sequence[Document]) -> bool:
    """Tell whether the entry that names a gang's queue has changed. It also shapes the PodGroups' specs."""
    groups = {made.group for made in objects}
    keys = [":".join(each.queue) for each in SCHEDULERS.values() if each.queue and each.api_group in groups]
    return any(before.get(key, "") != _fingerprint(dig(job.data, *_path(key))) for key in keys)


def follow_edits(
    job: Document, before: Mapping[str, str], objects: Sequence[Document], fresh_jobset: Document | None
) -> list[Document]:
    """Return copies of the objects with the job's edits made. The JobSet is the last of them.

    A fresh render, if there is one, has the last word on an edited entry of the JobSet. So a job overrules a
    template's default, but not what a template enforces.
    """
    entries, copies = _entries(job), [clone(made.data) for made in objects]
    *others, jobset = copies
    for key in sorted(entries.keys() | before.keys()):
        value, path, former = entries.get(key), _path(key), before.get(key, "")
        if _fingerprint(value) == former:
            continue
        for data in others:
            if key != _SUSPEND and _fingerprint(dig(data, *path)) == former:
                _set(data, path, value)
        allowed = dig(fresh_jobset.data, *path) if fresh_jobset else value
        if _fingerprint(dig(jobset, *path)) == former or (fresh_jobset and allowed == value):
            _set(jobset, path, allowed)
    return [made.revised(data) for made, data in zip(objects, copies, strict=True)]


def follow_in_kai_groups(stored: Sequence[Document], edited: Sequence[Document], fresh: Sequence[Document]) -> None:
    """Let the edited objects' KAI PodGroups follow the JobSet's labels and annotations that their fields come from.

    A fresh render, if there is one, tells whether a policy or a template has set the field instead.
    """
    groups = [pair for pair in zip(stored, edited, strict=True) if _is_kai_group(pair[0])]
    if not groups:
        return

    from trainrender.gangs.kai import read_groups

    before, after = read_groups(stored[-1].data), read_groups(edited[-1].data)
    for old, new in groups:
        today = next((made for made in fresh if _is_kai_group(made) and made.name == old.name), None)
        for path, value in after.get(old.name, {}).items():
            former = before[old.name][path]
            if value != former and (dig(today.data, *path) == value if today else dig(old.data, *path) == former):
                _set(new.data, path, value)


def overruled(job: Document, before: Mapping[str, str], jobset: Document) -> list[FieldPath]:
    """Return the job's paths of the edits that its JobSet has not followed. What it removed may have a default."""
    entries = _entries(job)
    return [
        _suspend_path(job) if key == _SUSPEND else _path(key)
        for key in sorted(entries.keys() | ({_SUSPEND} & before.keys()))
        if _fingerprint(entries.get(key)) not in (before.get(key, ""), _fingerprint(dig(jobset.data, *_path(key))))
    ]


def _is_kai_group(made: Document) -> bool:
    return (made.group, made.kind) == (SCHEDULERS["kai"].api_group, "PodGroup")


def _entries(job: Document) -> Object:
    entries = {
        f"{field}:{key}": value
        for field, own in (("labels", job.labels), ("annotations", job.annotations))
        for key, value in without_bookkeeping(own).items()
    }
    return entries | ({_SUSPEND: True} if dig(job.data, *_suspend_path(job)) else {})


def _suspend_path(job: Document) -> FieldPath:
    return ("spec", "suspend") if job.kind == "TrainJob" else ("spec", "runPolicy", "suspend")


def _path(key: str) -> FieldPath:
    return ("spec", key) if key == _SUSPEND else ("metadata", *key.split(":", 1))


def _fingerprint(value: object) -> str:
    return "" if value is None or value is False else digest(value, 8)


def _set(data: Object, path: FieldPath, value: object) -> None:
    """Set a field, or remove it for None. A mapping that this leaves empty goes too."""
    parent, mapping, key = dig(data, *path[:-2]), path[-2], path[-1]
    entries = parent.get(mapping) if isinstance(parent.get(mapping), dict) else {}
    parent[mapping] = {name: each for name, each in {**entries, key: value}.items() if each is not None}
    if not parent[mapping]:
        del parent[mapping]
