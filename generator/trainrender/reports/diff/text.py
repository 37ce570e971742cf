"""Write a comparison for a terminal."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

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
)

_WIDTH = 200


def as_text(comparison: Comparison) -> str:
    """Write a block for each job that differs, and then one line that counts them."""
    blocks = [[_heading(each), *_lines(each.differences)] for each in comparison.jobs]
    if comparison.others:
        blocks.append(["Other objects", *_lines(comparison.others)])
    counts = comparison.counts
    summary = (
        f"{counts[IN_PLACE]} in place, {counts[REFUSED]} refused, "
        f"{counts[NEW] + counts[RESTARTED]} started anew, {counts[REMOVED]} removed\n"
    )
    return "".join("\n".join(map(printable, lines)) + "\n\n" for lines in blocks) + summary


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


def _heading(diff: JobDiff) -> str:
    cause = (
        "the JobSet must be deleted and recreated" if diff.old else "Trainer's own JobSet has this name; rename the job"
    )
    outcomes = {
        NEW: "started anew: it is new",
        RESTARTED: f"started anew: it takes the place of {diff.old and diff.old.plan.name}",
        IN_PLACE: "applies in place",
        REFUSED: f"refused: {cause}",
        REMOVED: "removed",
    }
    return f"{describe(diff.job.source.kind, diff.job.plan.namespace, diff.job.plan.name)}: {outcomes[diff.verdict]}"


def _lines(differences: Sequence[Difference]) -> Iterator[str]:
    for document, group in groupby(differences, key=lambda each: each.object):
        own = list(group)
        if not own[0].path:
            group_name = f" ({document.group})" if document.group else ""
            yield f"  {document}{group_name}: {'added' if own[0].new else 'removed'}"
            continue
        yield f"  {document}"
        for each in own:
            yield f"    {each.path}: {' -> '.join(excerpts(each))}{' (immutable)' if each.is_refused else ''}"


def _value(value: Any) -> str:
    return "(none)" if value is None else json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
