"""Tell a job's author when a patch template overrules them."""

from contextlib import suppress
from typing import Any

from trainrender.documents import YES, Document, YesOrNo, dig
from trainrender.findings import FieldPath
from trainrender.findings.wording import shown
from trainrender.kube import quantity
from trainrender.kube.merge import MERGE_KEYS, index_of
from trainrender.plan.plan import Plan

_MOST_NOTES = 20  # for one value of a patch
_AMOUNTS = (("limits",), ("requests",))


def note_replaced_values(plan: Plan, patch: Document) -> None:
    """Add a note for each value that the job set and this patch is about to replace or remove."""
    for path, patch_path, old, new in _replacements(plan.jobset, patch.data, (), ()):
        topic = ("value-replaced", patch.file, patch_path)
        if plan.log.times(*topic) >= _MOST_NOTES:
            continue
        document, source = plan.trace(path)
        if document.kind == plan.source.kind and _is_same(dig(document.data, *source), old, exactly=False):
            line = patch.origin and patch.origin.line(patch_path)
            outcome = f"replaced with {_spelt(new)}" if new is not None else "removed"
            rest = "further jobs get no note of this line" if plan.log.count(*topic) == _MOST_NOTES else ""
            plan.add_finding(
                document, "value-replaced", source, f"{_spelt(old)} is {outcome} by {patch.file}:{line}", rest
            )


def _replacements(old: Any, new: Any, path: FieldPath, patch_path: FieldPath) -> list[tuple[Any, ...]]:
    """List each value that a merge would lose: its paths in the JobSet and in the patch, and both values."""
    field, lost = path[-1] if path else "", []
    if isinstance(old, dict) and (isinstance(new, dict) or new is None):
        new = {"$patch": "delete"} if new is None else new
        directive = new.get("$patch")
        is_entry = len(old) > 1 and isinstance(field, int)  # whose other fields speak for its name
        for key in old if directive in ("delete", "replace") else new:
            if key in old and not (is_entry and key == "name"):
                kept = None if directive == "delete" else new.get(key)
                lost += _replacements(old[key], kept, (*path, key), (*patch_path, key))
    elif isinstance(old, list) and new is None and field in MERGE_KEYS:
        for index, entry in enumerate(old):
            lost += _replacements(entry, None, (*path, index), patch_path)
    elif isinstance(old, list) and isinstance(new, list) and field in MERGE_KEYS:
        key = MERGE_KEYS[str(field)]
        for position, entry in enumerate(new):
            if (found := index_of(old, key, dig(entry, key))) is not None:
                lost += _replacements(old[found], entry, (*path, found), (*patch_path, position))
    elif not (field == "tolerations" and new) and not _is_same(old, new, exactly=path[-2:-1] not in _AMOUNTS):
        lost.append((path, patch_path, old, new))
    return lost


def _is_same(first: Any, second: Any, exactly: bool) -> bool:
    """Compare two values. Unless `exactly`, two spellings of one number or quantity are the same."""
    if isinstance(first, bool) and isinstance(second, YesOrNo):
        return first == (second in YES)
    if not exactly and isinstance(first, str | int | float) and isinstance(second, str | int | float):
        with suppress(ValueError):
            return quantity.parse(first).nanos == quantity.parse(second).nanos
    return bool(first == second)


def _spelt(value: Any) -> str:
    is_words = isinstance(value, list) and all(isinstance(word, str) for word in value)
    return shown(" ".join(value) if is_words else value)
