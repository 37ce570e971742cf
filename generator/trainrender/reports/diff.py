"""Report what a change to the sources changes in the output, and whether the cluster takes it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from trainrender.documents import Document
from trainrender.findings import FieldPath, describe, dotted, printable
from trainrender.kube.updates import Change, Entry, changes, is_refused
from trainrender.outputs.inventory import RenderedJob
from trainrender.pipeline import Rendering
from trainrender.reports.secrets import without_secrets

IN_PLACE, REFUSED, ANEW, REMOVED = VERDICTS = ("in place", "refused", "started anew", "removed")

_WIDTH = 200


def diff(old: Rendering, new: Rendering) -> tuple[str, bool]:
    """Return the report, and whether anything differs."""
    trainers = {(each.namespace, each.name) for each in old.passed_through if each.kind == "TrainJob"}
    verdicts = [verdict for pair in _pairs(old.jobs, new.jobs) if (verdict := _judge(*pair, trainers))]
    blocks = [lines for _, lines in verdicts]
    if others := list(_object_lines(old.passed_through, new.passed_through)):
        blocks.append(["Other objects", *others])
    counts = Counter(verdict for verdict, _ in verdicts)
    summary = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS)
    return "".join("\n".join(map(printable, lines)) + "\n\n" for lines in blocks) + f"{summary}\n", bool(blocks)


def _pairs(
    old: Sequence[RenderedJob], new: Sequence[RenderedJob]
) -> Iterator[tuple[RenderedJob | None, RenderedJob | None]]:
    """Pair the jobs by rendered name. A job whose hash changed is paired with its former self."""
    unmatched = {(job.plan.namespace, job.plan.name): job for job in old}
    same_name = [unmatched.pop((job.plan.namespace, job.plan.name), None) for job in new]
    former: dict[tuple[str, str], list[RenderedJob]] = {}
    for job in unmatched.values():
        former.setdefault((job.plan.namespace, job.source.name), []).append(job)
    for before, job in zip(same_name, new, strict=True):
        candidates = former.get((job.plan.namespace, job.source.name))
        yield before or (candidates.pop(0) if candidates else None), job
    yield from ((job, None) for jobs in former.values() for job in jobs)


def _judge(
    old: RenderedJob | None, new: RenderedJob | None, trainers: set[tuple[str, str]]
) -> tuple[str, list[str]] | None:
    """Return the verdict on a pair of jobs, with its lines. `trainers` are the jobs that were left to Trainer."""
    old, new = (job and job._replace(objects=job.objects[len(job.ssh_secrets) :]) for job in (old, new))
    if new and not old and (new.source.namespace, new.plan.name) in trainers:
        return REFUSED, [f"{_title(new)}: {REFUSED}: Trainer's own JobSet has this name; rename the job"]
    if not old or not new:
        verdict = ANEW if new else REMOVED
        return verdict, [f"{_title(job)}: {verdict}{': it is new' if new else ''}" for job in (old, new) if job]
    if old.plan.name != new.plan.name:
        heading = f"{_title(new)}: {ANEW}: it takes the place of {old.plan.name}"
        return ANEW, [heading, *_object_lines(_renamed(old, new.plan.name), new.objects)]
    if not (lines := list(_object_lines(old.objects, new.objects, mark_refused=True))):
        return None
    jobsets = old.plan.jobset, new.plan.jobset
    if any(is_refused(change, *jobsets) for change in changes(*jobsets)):
        return REFUSED, [f"{_title(new)}: {REFUSED}: the JobSet must be deleted and recreated", *lines]
    return IN_PLACE, [f"{_title(new)}: applies {IN_PLACE}", *lines]


def _title(job: RenderedJob) -> str:
    return describe(job.source.kind, job.plan.namespace, job.plan.name)


def _renamed(job: RenderedJob, name: str) -> list[Document]:
    """Return a job's objects under its successor's name, so that the real changes aren't lost among the addresses."""
    if job.plan.name == job.source.name:  # with no hash, the name may be any word that the objects use
        return [
            Document(
                {**made.data, "metadata": {**made.data["metadata"], "name": made.name.replace(job.plan.name, name, 1)}}
            )
            for made in job.objects
        ]
    return [Document(json.loads(json.dumps(made.data).replace(job.plan.name, name))) for made in job.objects]


def _object_lines(old: Sequence[Document], new: Sequence[Document], mark_refused: bool = False) -> Iterator[str]:
    before, after = (
        {(document.group, str(document)): without_secrets(document.data) for document in side} for side in (old, new)
    )
    for key in before | after:
        group, name = key
        if key not in before or key not in after:
            yield f"  {name}{f' ({group})' if group else ''}: {'added' if key in after else 'removed'}"
        elif found := list(changes(before[key], after[key])):
            yield f"  {name}"
            for change in found:
                refused = mark_refused and name.startswith("JobSet ") and is_refused(change, before[key], after[key])
                yield f"    {_path(change.path)}: {_values(change)}{' (immutable)' if refused else ''}"


def _path(path: FieldPath) -> str:
    steps = (f"[{step}]" if isinstance(step, Entry) else dotted(("_", step))[1:] for step in path)
    return "".join(steps).removeprefix(".")


def _values(change: Change) -> str:
    old, new = (_value(value) for value in change[1:])
    if max(len(old), len(new)) <= _WIDTH:
        return f"{old} -> {new}"
    differ_at = next(
        (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    start = max(differ_at - _WIDTH // 4, 0)
    return " -> ".join(
        f"{'...' if start else ''}{text[start : start + _WIDTH]}{'...' if len(text) > start + _WIDTH else ''}"
        for text in (old, new)
    )


def _value(value: Any) -> str:
    return "(none)" if value is None else json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
