"""`trainrender migrate` rewrites older Trainer fields in place."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.documents import Document, Object, as_written, dig
from trainrender.features.sweep.trials import expand_sweeps
from trainrender.findings import UsageError
from trainrender.findings.log import FindingLog
from trainrender.inputs.trainjob.older_fields import JOB_PROCESSES
from trainrender.integrations.invocation import Invocation
from trainrender.lock.matching import match_jobs
from trainrender.migrate.rewrite import migrate
from trainrender.migrate.scope import Scope
from trainrender.project.files import STDIN
from trainrender.project.source_file import SourceFile, rewrite


def run(arguments: Arguments) -> int:
    """Rewrite every file that has older fields, or none if any has an error."""
    if "-" in arguments.paths:
        raise UsageError(f"migrate rewrites files in place, so it can't read {STDIN}")
    invocation = load(arguments)
    catalog = invocation.load_catalog()
    scope = Scope(invocation.documents, catalog, _held_jobsets(invocation))
    texts = {}
    for path in dict.fromkeys(document.file for document in invocation.documents if not invocation.resource_list):
        source = SourceFile(path)
        text, findings = migrate(source.text, path, catalog, scope)
        invocation.log.add(*findings)
        if text != source.text:
            texts[source] = text
    if invocation.failed:
        invocation.log.discard("migrated")
    else:
        rewrite(texts)
    return console.print_findings(invocation.findings)


def _held_jobsets(invocation: Invocation) -> dict[Document, Object]:
    """Return the stored JobSet of each locked job whose migration depends on its resources. Raises Refusal."""
    jobs = [
        job for job in invocation.documents if job.kind == "TrainJob" and isinstance(dig(job.data, *JOB_PROCESSES), str)
    ]
    if not (jobs and (store := invocation.load_store())):
        return {}
    trials = expand_sweeps(jobs, FindingLog())
    matches = match_jobs(trials, store.jobs, invocation.options.namespace or "", name_today=lambda _: "")
    return {
        as_written(job): jobset
        for job, match in matches.items()
        if match.has_same_source and (jobset := match.stored[0].normalized)
    }
