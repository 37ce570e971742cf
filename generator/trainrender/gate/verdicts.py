"""Give a verdict to each job and object that differs from its former self."""

import json
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from trainrender.documents import LOCK, Document, Object
from trainrender.findings import FieldPath
from trainrender.findings.wording import dotted
from trainrender.gate.deployed import DeployedJob, Side
from trainrender.gate.pairing import pair
from trainrender.gate.shipped import file_edits, files_of
from trainrender.inputs.name_hash import before_hash
from trainrender.kube.immutable import as_stored, is_refused_edit
from trainrender.kube.updates import Caveat, Entry, changes, is_refused, kueue_caveat
from trainrender.lock.digests import without_seal
from trainrender.lock.stored import is_jobset
from trainrender.reports.diff.comparison import (
    IN_PLACE,
    NEW,
    REFUSED,
    REMOVED,
    RESTARTED,
    Difference,
    JobDiff,
    ObjectDiff,
)
from trainrender.reports.diff.secrets import without_secrets


class Change(NamedTuple):
    """A Change is what one project deploys before and after."""

    old: Side
    new: Side
    unchanged: Sequence[DeployedJob] = ()  # jobs of the new side that are known to be the same, and that `old` lacks


class JobChange(NamedTuple):
    """A JobChange is the verdict on a job, beside the job on each side that has it."""

    diff: JobDiff
    old: DeployedJob | None
    new: DeployedJob | None


class ObjectChange(NamedTuple):
    """An ObjectChange is the verdict on an object of no job, beside the new side of its project."""

    diff: ObjectDiff
    side: Side


def judge_jobs(projects: Sequence[Change], moved_out: Side) -> list[JobChange]:
    """Judge the jobs that differ. `moved_out` has what has left other projects, and may have come to these."""
    sides = [(each.old.jobs, _without(each.new.jobs, each.unchanged)) for each in projects]
    keys = [(_rendered_name, _rendered_name), (_own_name, _own_name), (_prefix, _generate_name)]
    skipped = {(each.namespace, each.name) for old, *_ in projects for each in old.others if each.kind == "TrainJob"}
    judged = [_judge_job(old, new, skipped) for old, new in pair(sides, moved_out.jobs, keys)]
    return [each for each in judged if each.diff.verdict != IN_PLACE or each.diff.differences]


def judge_objects(projects: Sequence[Change], moved_out: Side) -> list[ObjectChange]:
    """Judge the other objects that differ."""
    homes = {each: (side, new) for old, new, _ in projects for side in (old, new) for each in side.others}

    def placed(document: Document) -> Hashable:
        """Take an object with no namespace to be in the project's, as it is for the jobs that name it."""
        default = homes[document][1].options.namespace if document in homes else None
        return document.group, document.kind, document.namespace or default, document.name

    sides, judged = [(each.old.others, each.new.others) for each in projects], []
    for old, new in pair(sides, moved_out.others, [(identity, identity), (placed, placed)]):
        differences = list(_differences(old, new)) if old and new else []
        verdict = _edit_verdict(differences) if old and new else NEW if new else REMOVED
        if (document := new or old) and (differences or verdict != IN_PLACE):
            before, after = (homes.get(each, [moved_out])[0].gpus_of(each) if each else 0 for each in (old, new))
            judged.append(ObjectChange(ObjectDiff(verdict, document, differences, (before, after)), homes[document][1]))
    return judged


def identity(document: Document) -> tuple[str, ...]:
    """Return what the cluster tells an object by."""
    return document.group, document.kind, document.namespace, document.name


def _without(jobs: Sequence[DeployedJob], others: Sequence[DeployedJob]) -> list[DeployedJob]:
    left_out = set(others)
    return [job for job in jobs if job not in left_out]


def _rendered_name(job: DeployedJob) -> Hashable:
    return job.jobset.namespace, job.jobset.name


def _own_name(job: DeployedJob) -> Hashable:
    return job.jobset.namespace, job.name


def _prefix(job: DeployedJob) -> Hashable:
    return job.jobset.namespace, before_hash(job.jobset.name)


def _generate_name(job: DeployedJob) -> Hashable:
    """Return the prefix that a job shares with its namesakes. Their files have the hash in their names."""
    return job.jobset.namespace, None if job.source.metadata.get("name") else job.source.name


def _judge_job(old: DeployedJob | None, new: DeployedJob | None, skipped: set[tuple[str, str]]) -> JobChange:
    job = new or old
    assert job
    differences = list(_job_differences(old, new)) if old and new else []
    caveat = Caveat()
    if not new:
        verdict = REMOVED
    elif not old:  # Trainer has a JobSet for each job that was left to it
        verdict = REFUSED if (new.source.namespace, new.jobset.name) in skipped else NEW
    elif old.jobset.name != new.jobset.name:
        verdict, differences = RESTARTED, [each._replace(is_refused=False) for each in differences]
    elif (verdict := _edit_verdict(differences)) == IN_PLACE and any(is_jobset(each.object) for each in differences):
        caveat = kueue_caveat(old.jobset.data, new.jobset.data)
        verdict = REFUSED if caveat.is_certain else IN_PLACE
    name = job.name if job.source.metadata.get("name") else job.jobset.name
    is_alike = verdict == IN_PLACE and not differences
    before, after = (each.gpus_in_use if each and not is_alike else 0 for each in (old, new))
    old_jobset = old.jobset if old and new else None
    diff = JobDiff(verdict, job.kind, name, job.jobset, old_jobset, differences, (before, after), caveat=caveat.text)
    return JobChange(diff, old, new)


def _edit_verdict(differences: Sequence[Difference]) -> str:
    return REFUSED if any(each.is_refused for each in differences) else IN_PLACE


def _job_differences(old: DeployedJob, new: DeployedJob) -> Iterator[Difference]:
    """Yield what differs between a job's objects. Of those with a key, only a stored Secret's edits can be known."""
    renamed = {made: _renamed(made, old, new.jobset.name) for made in (*old.supporting, old.jobset)}
    before = {identity(copy): copy for copy in renamed.values()}
    after = {identity(made): made for made in (*new.supporting, new.jobset)}
    keyed = {identity(made) for made in (*(renamed[each] for each in old.keyed if each in renamed), *new.keyed)}
    if old.side.config_maps or new.side.config_maps:
        (old_map, old_files), (new_map, new_files) = files_of(old), files_of(new)
        if old_map and new_map and old_files != new_files:  # the edits say more than one ConfigMap for another
            before.pop(identity(renamed.get(old_map, old_map)), None)
            after.pop(identity(new_map), None)
            yield from file_edits(new_map, old_files, new_files)
    has_same_key = not new.is_fresh and old.jobset.name == new.jobset.name
    for key, document in (before | after).items():
        if key not in before or key not in after:
            shown = {"kind": document.kind} if key in keyed else _comparable(document)
            yield Difference(document, "", shown if key in before else None, shown if key in after else None)
        elif key not in keyed or (has_same_key and document.kind == "Secret"):
            yield from _differences(before[key], after[key])


def _renamed(made: Document, job: DeployedJob, name: str) -> Document:
    """Return a job's object under its successor's name, so that the real changes aren't lost among the addresses."""
    if job.jobset.name == name:
        return made
    if job.jobset.name == job.name and not before_hash(job.name).endswith("-"):  # so any word of the object may be it
        metadata = made.metadata | {"name": made.name.replace(job.jobset.name, name, 1)}
        return Document(made.data | {"metadata": metadata})
    return Document(json.loads(json.dumps(made.data).replace(job.jobset.name, name)))


def _differences(old: Document, new: Document) -> Iterator[Difference]:
    """Yield each field that differs, judged as an edit of a live object."""
    if not any(changes(old.data, new.data)):
        return
    was, now = _comparable(old), _comparable(new)
    are_jobsets = is_jobset(new) and all(isinstance(each.get("spec"), dict) for each in (was, now))
    for change in changes(was, now):
        refused = is_refused(change, was, now) if are_jobsets else is_refused_edit(new, change.path, was, now)
        yield Difference(new, _path(change.path), change.old, change.new, refused)


def _comparable(document: Document) -> Object:
    """Return an object without its secrets, and without the lock's seal, which only follows from the rest."""
    public: Object = without_secrets(without_seal(document) if LOCK in document.annotations else as_stored(document))
    return public


def _path(path: FieldPath) -> str:
    steps = (f"[{step}]" if isinstance(step, Entry) else dotted(("_", step))[1:] for step in path)
    return "".join(steps).removeprefix(".")
