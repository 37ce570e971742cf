"""Hold a change to the rules, whatever the lock says.

A digest is no signature: anyone can write one, or pass --adopt.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing

from trainrender.documents import Document, Trial
from trainrender.findings import Refusal
from trainrender.findings.log import FindingLog
from trainrender.inputs.annotations import ignored_codes
from trainrender.inputs.sweep.shared_findings import merge_shared
from trainrender.integrations.invocation import Invocation
from trainrender.kube.accelerators import Accelerators
from trainrender.lock.recovery import normalized_jobset, recover_plan
from trainrender.options import Options
from trainrender.outputs.inventory import RenderedJob
from trainrender.plan.plan import Plan, own_labels, without_bookkeeping
from trainrender.project.templates import load_rules


def check_unrendered(jobs: Sequence[RenderedJob], invocation: Invocation, accelerators: Accelerators | None) -> None:
    """Run the invocation's rules on jobs that it did not render afresh, and log the findings. Raises Refusal."""
    if not (jobs and (rules := load_rules(invocation.options.rules, invocation.files))):
        return
    with closing(rules):
        for job in jobs:
            for plan in _plans(job, invocation.options, accelerators):
                rules.submit(plan, invocation.log.ignoring(ignored_codes(job.source)))
        rules.finish()
    merge_shared([job.source for job in jobs if isinstance(job.source, Trial)], invocation.log)


def _plans(job: RenderedJob, options: Options, accelerators: Accelerators | None) -> Iterator[Plan]:
    """Yield a plan for each JobSet among the job's objects. It goes by the JobSet, and not by the source."""
    for jobset in (made for made in job.objects if made.kind == "JobSet"):
        if jobset is job.jobset and job.held and not job.held.is_behind:
            yield job.plan  # which was just made from the source, and has given the same objects
        else:
            yield _recovered(job, jobset, options, accelerators)


def _recovered(job: RenderedJob, jobset: Document, options: Options, accelerators: Accelerators | None) -> Plan:
    if not (normalized := normalized_jobset(jobset)):
        raise Refusal(jobset.finding("invalid-value", (), "is no valid JobSet, so the rules can't be run on it"))
    source = job.plan.source if job.held else jobset
    plan = recover_plan(source, normalized, job.objects, options, FindingLog(), accelerators)
    plan.labels, plan.annotations = own_labels(jobset), without_bookkeeping(jobset.annotations)
    return plan
