"""Hold deployed jobs to a team's rules, whatever the lock says.

A digest is no signature: anyone can write one, or pass --adopt.
"""

from collections.abc import Iterable, Sequence
from contextlib import closing

from trainrender.documents import Document, Trial
from trainrender.gate.deployed import DeployedJob, Side
from trainrender.inputs.annotations import ignored_codes
from trainrender.inputs.sweep.shared_findings import merge_shared
from trainrender.integrations.invocation import Invocation
from trainrender.lock.stored import is_jobset
from trainrender.plan.features import SWEEP


def run_rules(jobs: Sequence[DeployedJob], others: Iterable[Document], side: Side, invocation: Invocation) -> None:
    """Run the invocation's rules on these jobs and objects of its side, and log the findings. Raises Refusal."""
    if not (rules := invocation.rules):
        return
    for jobset in filter(is_jobset, others):
        invocation.log.add(jobset.finding("invalid-value", (), "is no valid JobSet, so the rules can't be run on it"))
    with closing(rules):
        for job in jobs:
            rules.submit(job.plan, invocation.log.ignoring(ignored_codes(job.source)))
        rules.finish(job.plan for job in side.jobs if SWEEP in job.jobset.labels)
    merge_shared([job.source for job in jobs if isinstance(job.source, Trial)], invocation.log)
