"""Render one job afresh with its project's runtimes and templates: first as it is written, and then resized."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from trainrender.documents import Document
from trainrender.findings import Finding, Refusal, has_errors
from trainrender.findings.log import FindingLog
from trainrender.inputs.classify import classify
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.integrations.invocation import Invocation, Request
from trainrender.local import scaling, selection
from trainrender.local.choices import Choices
from trainrender.pipeline import Rendering
from trainrender.plan.plan import Plan
from trainrender.project import config
from trainrender.project.files import Files
from trainrender.project.sources import Sources

# These settings guard the cluster, which a local run never reaches.
_UNGUARDED = {"lock": False, "rules": (), "allow_kinds": None, "strict": False, "ssh_keys": "external"}
_READ_BY_JOBS = ("ConfigMap", "Secret", "Claim", "ClaimTemplate", "PodGroup")  # the ends of such objects' kinds


class LocalJob(NamedTuple):
    """A LocalJob is a job that has been rendered at the size it will have here."""

    plan: Plan
    size: scaling.Size
    catalog: Catalog  # with the ConfigMaps that it may read
    findings: list[Finding]


def render_job(path: str, config_file: str | None, flags: Mapping[str, Any], choices: Choices) -> LocalJob:
    """Render the chosen job of this file or folder. Raises Refusal."""
    request = Request(config_file or _nearest_config(path), [_UNGUARDED, dict(flags)])
    project, log = _read_project(request) if request.config_file else _invocation(request, []), FindingLog()
    is_built = (folder := _kustomization(project)) and os.path.realpath(folder) == os.path.realpath(path)
    named = project if is_built else _invocation(request, Files(log).documents([path]))
    if named.is_refused:
        raise Refusal(*named.findings)
    catalog = Catalog(named.documents, project.documents, named.options)
    jobs = selection.with_trials(classify(named.documents, catalog, named.options, log).jobs)
    job = _pick(jobs, choices.job, named.options.namespace, path, log.all)

    # Only what this job may use goes along, so that no fault of another's is met.
    source = selection.as_source(job)
    objects = [each for each in (*project.documents, *named.documents) if _is_read_by_jobs(each)]
    as_written = _invocation(request, [source, *catalog.candidates(source), *objects], project)
    written = _render(as_written, if_no_runtime=[*log.all, *project.findings]).jobs[0].plan
    names_hash = choices.job and not selection.is_called(job, choices.job, named.options.namespace)
    if names_hash and str(choices.job).rpartition("/")[2] != written.name:
        raise selection.not_found(jobs, str(choices.job), path)

    size = scaling.choose_size(written, choices)
    # What the cluster would say of the resized job doesn't matter, but its launcher must still fit it.
    request = request._replace(overrides=[*request.overrides, scaling.settings(written)], check_folder="launchers")
    unclaimed = [each for each in objects if "Claim" not in each.kind]  # or their devices would count as processes
    as_resized = _invocation(request, [*scaling.resized(source, written, size), *unclaimed], project)
    rendering = _render(as_resized)
    plan, outputs = rendering.jobs[0].plan, [*rendering.jobs[0].objects, *rendering.shared]
    _refuse_fixed_counts(as_written, as_resized, written)
    warnings = [found for found in as_written.findings if found.severity == "warning"]
    findings = [*warnings, *_note_unpatched(job, project), *scaling.note_scaling(written, plan, size, choices)]
    return LocalJob(plan, size, Catalog([*objects, *outputs], (), named.options), findings)


def _nearest_config(path: str) -> str | None:
    candidates = (folder / config.FILE for folder in Path(os.path.abspath(path), config.FILE).parents)
    return next((os.path.relpath(each) for each in candidates if os.path.lexists(each)), None)


def _read_project(request: Request) -> Invocation:
    folder = os.path.dirname(request.config_file or "") or "."
    return Invocation(request._replace(project=folder), Files(FindingLog()))


def _kustomization(project: Invocation) -> str:
    """Return the folder that kustomize builds for the project, even if that has failed, or an empty string."""
    return project.sources.kustomization or project.options.kustomize or ""


def _note_unpatched(job: Document, project: Invocation) -> Iterator[Finding]:
    """Say so if the project gets its jobs from kustomize, and this one is read straight from its file."""
    files = (os.path.realpath(each.file) for each in project.documents)
    if (folder := _kustomization(project)) and os.path.realpath(job.file) not in files:
        fix = f"to have them, use `trainrender run {shlex.quote(folder)}`"
        yield job.finding("left-out", (), "runs as its file has it, without kustomize's patches", fix)


def _invocation(request: Request, documents: Sequence[Document], project: Invocation | None = None) -> Invocation:
    """Ask for just these documents. A job's references follow what kustomize has renamed in the project."""
    sources = Sources(documents)
    sources.former_names = project.sources.former_names if project else None
    return Invocation(request._replace(sources=sources), Files(FindingLog()))


def _is_read_by_jobs(document: Document) -> bool:
    return bool(document.api_version) and document.kind.endswith(_READ_BY_JOBS)


def _pick(
    jobs: Sequence[Document], name: str | None, namespace: str | None, path: str, faults: Sequence[Finding]
) -> Document:
    """Pick the job. A fault in the input counts only if it may hide the job that is meant, or lies in its file."""
    try:
        job = selection.pick(jobs, name, namespace, path)
    except Refusal as refusal:
        raise Refusal(*faults, *(refusal.findings if jobs or not has_errors(faults) else ())) from None
    if has_errors(own := [found for found in faults if found.file == job.file or not name]):
        raise Refusal(*own)
    return job


def _render(invocation: Invocation, if_no_runtime: Sequence[Finding] = ()) -> Rendering:
    """Render the invocation's one job. If its runtime is missing, add what may have kept that from being read."""
    rendering = invocation.dry_run()
    if invocation.failed:
        lacks_runtime = any(found.code == "runtime-not-found" for found in invocation.findings)
        raise Refusal(*dict.fromkeys((*(if_no_runtime if lacks_runtime else ()), *invocation.findings)))
    return rendering


def _refuse_fixed_counts(as_written: Invocation, as_resized: Invocation, written: Plan) -> None:
    """Refuse a launcher's flag that fits the job only as it is written. It would wait for nodes that never come."""
    before, after = (
        [found for found in each.log.all if found.code == "launcher-flag"] for each in (as_written, as_resized)
    )
    if after and not before:
        own = f"--nodes {written.node_count}" + (f" --processes {written.procs_per_node}" if written.hostfile else "")
        fix = f"remove the flag or give it a variable, or run the job at its own size with {own}"
        raise Refusal(after[0]._replace(severity="error", message=f"at its size here, {after[0].message}", fix=fix))
