"""Decide which jobs may be retired. That takes a source, an output folder and a cluster that all agree."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from trainrender.cluster.diagnosis.states import FAILED, SUCCEEDED
from trainrender.cluster.folder import Folder, FolderJob
from trainrender.cluster.kubectl import Kubectl
from trainrender.cluster.survey import JobStatus, survey
from trainrender.documents import LOCK, Document, Trial, as_written
from trainrender.findings import Finding, Refusal, finding
from trainrender.findings.log import FindingLog
from trainrender.inputs.classify import is_retired
from trainrender.inputs.name_hash import before_hash
from trainrender.integrations.build import work_out
from trainrender.integrations.invocation import Invocation, Request
from trainrender.lock.retirement import record_of
from trainrender.lock.updates import matching_patterns
from trainrender.outputs.inventory import RenderedJob
from trainrender.project.files import Files
from trainrender.project.output_folder.guard import guarded

_Unit = tuple[str, str]  # what is retired as one: a namespace, and the name of a JobSet or of a sweep


class Retirement(NamedTuple):
    """A Retirement is one job or sweep that may be retired."""

    address: str
    outcome: str
    source: Document
    record: str  # the annotation's value


class Decision(NamedTuple):
    """A Decision says which jobs to retire."""

    retirements: list[Retirement]
    notes: list[Finding]  # on those that one would expect among them


class _Project(NamedTuple):
    """A _Project is what the sources would give in the next build."""

    rendered: dict[_Unit, list[RenderedJob]]
    retired: list[Document]


def decide(kubectl: Kubectl, folder: Folder, patterns: Sequence[str]) -> Decision:
    """Choose the named jobs, or else all that have succeeded. Raises Refusal if a named one can't be retired."""
    project, default = _read_project(folder), folder.options.namespace or ""
    decision, outputs = Decision([], []), dict[_Unit, list[FolderJob]]()
    for job in folder.jobs:
        outputs.setdefault(_unit(job), []).append(job)
    chosen = _choose(folder, patterns, project, decision.notes)
    statuses: dict[_Unit, list[JobStatus]] = {}
    for status in survey(kubectl, folder, chosen).jobs:
        statuses.setdefault(_unit(status.job), []).append(status)

    errors = []
    for unit, own in statuses.items():
        outcome = SUCCEEDED if all(each.state == SUCCEEDED for each in own) else FAILED
        if outcome != SUCCEEDED and not patterns:
            continue
        address, rendered = own[0].job.source_address, project.rendered.get(unit, [])
        if not (objection := _objection(own, outputs[unit], rendered)):
            sources = dict.fromkeys(as_written(job.source) for job in rendered)
            decision.retirements.extend(
                Retirement(address, outcome, each, record_of(each, outcome, default)) for each in sources
            )
        elif patterns:
            errors.append(finding("retired", f"{address} can't be retired, as {objection[0]}", objection[1]))
        else:
            decision.notes.append(finding("not-retired", f"{address} is left, as {objection[0]}", objection[1]))
    if errors:
        raise Refusal(*errors)
    return decision


def _read_project(folder: Folder) -> _Project:
    """Work out the next build. Warnings and rules are about what will run, so they stop nothing. Raises Refusal."""
    project = os.path.dirname(folder.config_file) or "."
    request = Request(folder.config_file, [{"strict": False}], project, defers_rules=True)
    invocation = Invocation(request, Files(FindingLog()))
    with guarded(str(folder.options.output_dir), to_write=False):
        build = work_out(invocation, dry_run=True)
    if not build:
        raise Refusal(*(found for found in invocation.findings if found.severity == "error"))
    rendered: dict[_Unit, list[RenderedJob]] = {}
    for job in build.rendering.jobs:
        name = job.source.sweep.name.removesuffix("-") if isinstance(job.source, Trial) else job.jobset.name
        rendered.setdefault((job.jobset.namespace, name), []).append(job)
    return _Project(rendered, list(filter(is_retired, invocation.documents)))


def _choose(folder: Folder, patterns: Sequence[str], project: _Project, notes: list[Finding]) -> list[FolderJob]:
    """Return the chosen jobs of the folder, less those that are retired already. Raises Refusal."""
    retired, answered = set[tuple[str, str]](), set[str]()
    for job in project.retired:
        namespace, name = job.namespace or folder.options.namespace or "", job.name.removesuffix("-")
        retired.add((namespace, name))
        if matched := matching_patterns(patterns, [namespace], [name, job.name]):
            answered |= matched
            notes.append(job.finding("not-retired", (), "is retired already"))
    answered -= {pattern for job in folder.jobs for pattern in job.matching(patterns)}
    if patterns and answered.issuperset(patterns):
        return []

    def awaits_build(job: FolderJob) -> bool:
        # The file of a job with a generateName has the hash in its name.
        names = {job.sweep} if job.sweep else {job.name, before_hash(job.name).removesuffix("-")}
        has_source = _unit(job) in project.rendered
        return not has_source and any((job.namespace, name) in retired for name in names)

    return [job for job in folder.choose([each for each in patterns if each not in answered]) if not awaits_build(job)]


def _objection(
    statuses: Sequence[JobStatus], outputs: Sequence[FolderJob], rendered: Sequence[RenderedJob]
) -> tuple[str, str] | None:
    """Say why a job, or the chosen trials of a sweep, can't be retired, and what to do."""
    first = statuses[0]
    if len(statuses) < len(outputs):
        return "only some of its trials are named", f"name the sweep {first.job.sweep}"
    if unfinished := Counter(each.state for each in statuses if each.state not in (SUCCEEDED, FAILED)):
        trials = ", ".join(f"{count:,} {state}" for state, count in unfinished.items())
        message = f"some trials have not finished ({trials})" if first.job.sweep else f"it is {first.state}"
        return message, "wait for its end, or delete its source to stop it"
    if any(each.outdated for each in statuses):
        return "it is outdated: the cluster has another version than the output folder", "apply it, or undo the edit"
    is_built = {job.jobset.name: job.jobset.data for job in rendered} == {
        job.jobset.name: job.jobset.data for job in outputs
    }
    # The lock keeps an output with no seal as it is, whatever the source says by now.
    is_in_doubt = any(job.held and job.held.is_behind and LOCK not in job.jobset.annotations for job in rendered)
    if is_in_doubt or not is_built:
        return "its source no longer gives what ran", "undo the edit, or run `trainrender build` and apply the result"
    return None


def _unit(job: FolderJob) -> _Unit:
    return job.namespace, job.sweep or job.jobset.name
