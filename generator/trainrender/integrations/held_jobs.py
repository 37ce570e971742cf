"""Find what the lock holds for the jobs that `migrate` is about to rewrite."""

import os
from functools import cache

from trainrender.documents import Document, Object, as_written, dig
from trainrender.findings import Refusal, finding
from trainrender.findings.log import FindingLog
from trainrender.inputs.sweep.trials import expand_sweeps
from trainrender.inputs.trainjob.older_fields import JOB_PROCESSES
from trainrender.integrations.invocation import Invocation
from trainrender.lock.matching import match_jobs
from trainrender.project import config
from trainrender.project.files import Files
from trainrender.project.output_folder.owner import projects_above
from trainrender.project.sources import KPTFILE


def held_jobsets(invocation: Invocation) -> dict[Document, Object]:
    """Return the stored JobSet of each locked job whose migration depends on its resources. Raises Refusal.

    Unless a config was given, each job's lock is that of the project in whose folder it lies.
    """
    may_be_config = cache(_may_be_config)
    by_config: dict[str | None, list[Document]] = {}
    for job in invocation.documents:
        if job.kind == "TrainJob" and dig(job.data, *JOB_PROCESSES) in ("cpu", "gpu"):
            above = filter(may_be_config, map(config.file_in, projects_above(job.file)))
            by_config.setdefault(invocation.request.config_file or next(above, None), []).append(job)
    held: dict[Document, Object] = {}
    for config_file, jobs in by_config.items():
        held |= _held_in(_load_project(invocation, config_file), jobs)
    return held


def _may_be_config(file: str) -> bool:
    """Tell a config, even a faulty one, from a file that only has its name, such as an Argo CD Application."""
    kinds = {document.kind for document in Files(FindingLog()).documents([file])}
    return not kinds or not kinds.isdisjoint([config.KIND, "ConfigMap"])


def _load_project(invocation: Invocation, config_file: str | None) -> Invocation:
    """Read the config. If a Kptfile stands beside it, read that package too, as it holds the outputs."""
    request = invocation.request._replace(config_file=config_file, sources=invocation.sources)
    if config_file and os.path.isfile(os.path.join(package := os.path.dirname(config_file) or ".", KPTFILE)):
        request = request._replace(sources=None, overrides=[*request.overrides, {"paths": [package]}])
    return Invocation(request, Files(FindingLog()))


def _held_in(project: Invocation, jobs: list[Document]) -> dict[Document, Object]:
    if project.is_refused:
        raise Refusal(*project.findings)
    if project.options.lock and not (project.options.output_dir or project.sources.has_kptfile):
        message = "turns the lock on but names no outputs, so migrate can't tell how many processes a job runs with"
        fix = "set outputDir, or give migrate the folder of the kpt package"
        raise Refusal(finding("invalid-config", message, fix, project.request.config_file or ""))
    if not (store := project.load_store()):
        return {}
    project.ship_files(jobs)
    trials = expand_sweeps(jobs, FindingLog())  # whose faults are for a render to report
    # Only a match by source counts here, so no job has to be rendered for its name.
    matches = match_jobs(trials, store, project.options.namespace or "", name_today=lambda _: "")
    return {
        as_written(job): jobset
        for job, match in matches.items()
        if match.has_same_source and (jobset := match.stored[0].normalized)
    }
