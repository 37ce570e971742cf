"""Compare two sides, and give each job that differs a verdict."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from trainrender.documents import LOCK, Document, Object
from trainrender.findings import FieldPath
from trainrender.findings.wording import dotted
from trainrender.kube.updates import Entry, changes, is_refused
from trainrender.lock.digests import without_seal
from trainrender.options import VERDICTS
from trainrender.outputs.inventory import RenderedJob
from trainrender.reports.diff.secrets import without_secrets
from trainrender.reports.diff.sides import Side, unhashed

NEW, RESTARTED, IN_PLACE, REFUSED, REMOVED = VERDICTS


class Difference(NamedTuple):
    """A Difference is one field that has changed. With no path, it is a whole object that was added or removed."""

    object: Document
    path: str
    old: Any  # None if absent
    new: Any
    is_refused: bool = False


class JobDiff(NamedTuple):
    """A JobDiff is the verdict on one job, with what it rests on."""

    verdict: str
    job: RenderedJob  # as it is on the new side, unless it was removed
    old: RenderedJob | None = None  # if both sides have it
    differences: Sequence[Difference] = ()

    @property
    def name(self) -> str:
        """Return the name that the job's author gave it, or its JobSet's if that is only a generateName."""
        return self.job.source.name if self.job.source.metadata.get("name") else self.job.plan.name


class Comparison(NamedTuple):
    """A Comparison holds all that differs between two sides."""

    jobs: Sequence[JobDiff]
    others: Sequence[Difference]

    @property
    def counts(self) -> dict[str, int]:
        """Count the jobs of each verdict."""
        counts = Counter(job.verdict for job in self.jobs)
        return {verdict: counts[verdict] for verdict in VERDICTS}


def compare(old: Side, new: Side) -> Comparison:
    """Compare the jobs, and then the other objects."""
    trainers = {(each.namespace, each.name) for each in old.others if each.kind == "TrainJob"}
    jobs = []
    for before, job in _pairs(old.jobs, new.jobs):
        if before:
            jobs.append(_judge(before, job))
        else:  # Trainer has a JobSet for each job that was left to it
            jobs.append(JobDiff(REFUSED if (job.source.namespace, job.plan.name) in trainers else NEW, job))
    paired = {each.old.jobset for each in jobs if each.old}
    jobs += [JobDiff(REMOVED, job) for job in old.jobs if job.jobset not in paired]
    changed = [each for each in jobs if each.verdict != IN_PLACE or each.differences]
    return Comparison(changed, list(_differences(old.others, new.others)))


def _pairs(old: Sequence[RenderedJob], new: Sequence[RenderedJob]) -> Iterator[tuple[RenderedJob | None, RenderedJob]]:
    """Yield each new job after its former self: the job of the same rendered name, or else one whose hash differs."""
    unmatched = {(job.plan.namespace, job.plan.name): job for job in old}
    same_name = [unmatched.pop((job.plan.namespace, job.plan.name), None) for job in new]
    former: dict[tuple[str, str], list[RenderedJob]] = {}
    for job in reversed(unmatched.values()):
        former.setdefault(unhashed(job), []).append(job)
    for before, job in zip(same_name, new, strict=True):
        candidates = former.get(unhashed(job))
        yield before or (candidates.pop() if candidates else None), job


def _judge(old: RenderedJob, new: RenderedJob) -> JobDiff:
    if old.plan.name != new.plan.name:
        return JobDiff(RESTARTED, new, old, list(_differences(_renamed(old, new.plan.name), new.keyless_objects)))
    differences = list(_differences(old.keyless_objects, new.keyless_objects, new.jobset))
    return JobDiff(REFUSED if any(each.is_refused for each in differences) else IN_PLACE, new, old, differences)


def _renamed(job: RenderedJob, name: str) -> list[Document]:
    """Return a job's objects under its successor's name, so that the real changes aren't lost among the addresses."""
    if job.plan.name == job.source.name:  # with no hash, the name may be any word that the objects use
        return [
            Document(made.data | {"metadata": made.metadata | {"name": made.name.replace(job.plan.name, name, 1)}})
            for made in job.keyless_objects
        ]
    return [Document(json.loads(json.dumps(made.data).replace(job.plan.name, name))) for made in job.keyless_objects]


def _differences(
    old: Sequence[Document], new: Sequence[Document], jobset: Document | None = None
) -> Iterator[Difference]:
    """Yield what differs between two sets of objects. The changes to `jobset` are judged as edits of a live one."""
    before, after = ({(document.group, str(document)): document for document in side} for side in (old, new))
    for key, document in (before | after).items():
        if key in before and key in after and not any(changes(before[key].data, after[key].data)):
            continue
        was, now = (_comparable(side[key]) if key in side else None for side in (before, after))
        if not (was and now):
            yield Difference(document, "", was, now)
            continue
        for change in changes(was, now):
            refused = document is jobset and is_refused(change, was, now)
            yield Difference(document, _path(change.path), change.old, change.new, refused)


def _comparable(document: Document) -> Object:
    """Return an object without its secrets, and without the lock's seal, which only follows from the rest."""
    public: Object = without_secrets(without_seal(document) if LOCK in document.annotations else document.data)
    return public


def _path(path: FieldPath) -> str:
    steps = (f"[{step}]" if isinstance(step, Entry) else dotted(("_", step))[1:] for step in path)
    return "".join(steps).removeprefix(".")
