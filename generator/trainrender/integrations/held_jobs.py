"""Find what the lock holds for the jobs that `migrate` is about to rewrite."""

from trainrender.documents import Document, Object, as_written, dig
from trainrender.features.sweep.trials import expand_sweeps
from trainrender.findings import Refusal, finding
from trainrender.findings.log import FindingLog
from trainrender.inputs.trainjob.older_fields import JOB_PROCESSES
from trainrender.integrations.invocation import Invocation, Request
from trainrender.lock.matching import match_jobs
from trainrender.project import config
from trainrender.project.files import Files


def held_jobsets(invocation: Invocation) -> dict[Document, Object]:
    """Return the stored JobSet of each locked job whose migration depends on its resources. Raises Refusal.

    Unless a config was given, each job's lock is that of the project in whose folder it lies.
    """
    by_config: dict[str | None, list[Document]] = {}
    for job in invocation.documents:
        if job.kind == "TrainJob" and dig(job.data, *JOB_PROCESSES) in ("cpu", "gpu"):
            by_config.setdefault(invocation.request.config_file or _config_above(job.file), []).append(job)
    held: dict[Document, Object] = {}
    for config_file, jobs in by_config.items():
        request = invocation.request._replace(config_file=config_file, sources=invocation.sources)
        held |= _held_in(request, jobs)
    return held


def _config_above(file: str) -> str | None:
    project = config.project_of(file)
    return project and config.file_in(project)


def _held_in(request: Request, jobs: list[Document]) -> dict[Document, Object]:
    project = Invocation(request, Files(FindingLog()))
    if project.is_refused:
        raise Refusal(*project.findings)
    if project.options.lock and not (project.options.output_dir or project.sources.has_kptfile):
        message = "turns the lock on but names no outputs, so migrate can't tell how many processes a job runs with"
        fix = "set outputDir, or give migrate the folder of the kpt package"
        raise Refusal(finding("invalid-config", message, fix, request.config_file or ""))
    if not (store := project.load_store()):
        return {}
    trials = expand_sweeps(jobs, FindingLog())  # whose faults are for a render to report
    # Only a match by source counts here, so no job has to be rendered for its name.
    matches = match_jobs(trials, store, project.options.namespace or "", name_today=lambda _: "")
    return {
        as_written(job): jobset
        for job, match in matches.items()
        if match.has_same_source and (jobset := match.stored[0].normalized)
    }
