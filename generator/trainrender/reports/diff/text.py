"""Write a comparison for a terminal."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from trainrender.documents import Document
from trainrender.findings.wording import describe, printable
from trainrender.reports.diff.comparison import (
    IN_PLACE,
    NEW,
    REFUSED,
    REMOVED,
    RESTARTED,
    Comparison,
    Difference,
    JobDiff,
    ObjectDiff,
)

UNCALLED_FOR = "Its source is as at the base, so unless you meant to update it, run"

_WIDTH = 200


def as_text(comparison: Comparison) -> str:
    """Write a block for each job that differs, and then one line that counts them."""
    blocks = [[_heading(each), *_lines(each.differences), *_advice(each)] for each in comparison.jobs]
    if comparison.objects:
        blocks.append(["Other objects", *(line for each in comparison.objects for line in _object_lines(each))])
    counts = comparison.counts
    summary = (
        f"{counts[IN_PLACE]} in place, {counts[REFUSED]} refused, "
        f"{counts[NEW] + counts[RESTARTED]} started anew, {counts[REMOVED]} removed{others_refused(comparison)}\n"
    )
    return "".join("\n".join(map(printable, lines)) + "\n\n" for lines in blocks) + summary


def others_refused(comparison: Comparison) -> str:
    """Return what follows the counts of jobs if other objects are refused, as those fail the apply too."""
    count = sum(each.verdict == REFUSED for each in comparison.objects)
    return f"; {count} other object{'s' * (count > 1)} refused" if count else ""


def excerpts(difference: Difference) -> list[str]:
    """Spell the old and the new value. Long ones are cut down to the part where they begin to differ."""
    old, new = _value(difference.old), _value(difference.new)
    if max(len(old), len(new)) <= _WIDTH:
        return [old, new]
    unlike = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    start = max(next(unlike, min(len(old), len(new))) - _WIDTH // 4, 0)
    return [
        f"{'...' if start else ''}{text[start : start + _WIDTH]}{'...' if len(text) > start + _WIDTH else ''}"
        for text in (old, new)
    ]


def file_lines(difference: Difference) -> list[str]:
    """Return the diff of a job's own file, with its tabs as spaces, which need no escape."""
    return [line.expandtabs(4) for line in difference.lines]


def _heading(diff: JobDiff) -> str:
    old = diff.old_jobset
    cause = "the JobSet must be deleted and recreated" if old else "Trainer's own JobSet has this name; rename the job"
    outcomes = {
        NEW: "started anew: it is new",
        RESTARTED: f"started anew: {'as a rerun, ' if diff.is_rerun else ''}it takes the place of {old and old.name}",
        IN_PLACE: "applies in place, depending on Kueue" if diff.caveat else "applies in place",
        REFUSED: "refused once Kueue has admitted it" if diff.caveat else f"refused: {cause}",
        REMOVED: "removed, as it is retired" if diff.is_retired else "removed",
    }
    return f"{describe(diff.kind, diff.jobset.namespace, diff.jobset.name)}: {outcomes[diff.verdict]}"


def _advice(diff: JobDiff) -> list[str]:
    restore = f"{UNCALLED_FOR}: {diff.restore}" if diff.restore else ""
    return [f"  {line}" for line in (diff.caveat, restore) if line]


def _object_lines(diff: ObjectDiff) -> list[str]:
    outcomes = {NEW: "added", REMOVED: "removed", IN_PLACE: "applies in place", REFUSED: "refused"}
    return [f"  {_with_group(diff.object)}: {outcomes[diff.verdict]}", *map(_line, diff.differences)]


def _lines(differences: Sequence[Difference]) -> Iterator[str]:
    for document, group in groupby(differences, key=lambda each: each.object):
        own = list(group)
        if own[0].path:
            yield f"  {document}"
            for each in own:
                yield from (
                    [f"    {each.path}", *(f"      {line}" for line in file_lines(each))]
                    if each.lines
                    else [_line(each)]
                )
        else:
            yield f"  {_with_group(document)}: {'added' if own[0].new else 'removed'}"


def _line(difference: Difference) -> str:
    return (
        f"    {difference.path}: {' -> '.join(excerpts(difference))}{' (immutable)' if difference.is_refused else ''}"
    )


def _with_group(document: Document) -> str:
    return f"{document} ({document.group})" if document.group else str(document)


def _value(value: Any) -> str:
    return "(none)" if value is None else json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
