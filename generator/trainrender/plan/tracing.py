"""Trace a field of the JobSet back to the document that set it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from trainrender.documents import Document, clone, dig
from trainrender.findings import FieldPath
from trainrender.kube.merge import MERGE_KEYS, index_of


class Overlay(NamedTuple):
    """An Overlay records that what `document` has at `source` was laid at `target`.

    In a target, an entry of a list may go by its name.
    """

    document: Document
    source: FieldPath
    target: FieldPath


class _Match(NamedTuple):
    missing: float  # how many steps of the path the overlay lacks
    rank: int
    document: Document
    path: FieldPath


def trace(
    merged: Any, overlays: Sequence[Overlay], path: FieldPath, rival: FieldPath, origins: Mapping[str, str]
) -> tuple[Document, FieldPath]:
    """Return the document and path of the last overlay that holds the path or its rival, or else of the nearest.

    An overlay may know a replicated job by its own name, or by that of the job that it was copied from.
    """
    views = [merged]
    if (name := dig(merged, *path[:3], "name")) in list(origins) and origins[name] != name:
        views.append(clone(merged))
        dig(views[1], *path[:3])["name"] = origins[name]
    matches = [
        match
        for candidate in filter(None, (path, rival))
        for rank, overlay in enumerate(overlays)
        for view in views
        if (match := _match(view, candidate, overlay, rank)) and (candidate is path or not match.missing)
    ]
    if not matches:
        return overlays[0].document, ()
    best = min(matches, key=lambda match: (match.missing, match.rank if match.missing else -match.rank))
    return best.document, best.path


def _lies_within(merged: Any, path: FieldPath, target: FieldPath) -> bool:
    if len(path) < len(target):
        return False
    for depth in reversed(range(len(target))):  # targets are alike at their start
        step, wanted = path[depth], target[depth]
        if step != wanted and not (isinstance(step, int) and wanted == dig(merged, *path[: depth + 1], "name")):
            return False
    return True


def _match(merged: Any, path: FieldPath, overlay: Overlay, rank: int) -> _Match | None:
    if not _lies_within(merged, path, overlay.target):
        return None
    merged = dig(merged, *path[: len(overlay.target)])
    source, value, doubt = overlay.source, dig(overlay.document.data, *overlay.source), 0.0
    if value is None:
        return None
    for depth in range(len(overlay.target), len(path)):
        step, merged = path[depth], dig(merged, path[depth])
        if isinstance(step, int):
            key = MERGE_KEYS.get(str(path[depth - 1]), "name")
            if dig(merged, key) is not None and (index := index_of(value, key, merged[key])) is not None:
                step = index
            elif isinstance(value, list) and merged in value:
                step = value.index(merged)
            elif path[depth - 1] in MERGE_KEYS:
                value = None
            else:
                doubt = 0.5  # the entry was changed on its way, so only its position is left to go by
        if (value := dig(value, step)) is None:
            rest = path[depth:] if depth == len(path) - 1 and isinstance(step, str) else ()
            return _Match(len(path) - depth + doubt, rank, overlay.document, (*source, *rest))
        source = (*source, step)
    return _Match(doubt, rank, overlay.document, source)
