"""Find the objects that a job needs in its namespace, and that may be applied to another."""

from collections.abc import Sequence

from trainrender.documents import Document
from trainrender.findings.log import FindingLog
from trainrender.kube.references import CLUSTER_SCOPED, find_references, is_referable
from trainrender.outputs.inventory import RenderedJob


def note_missing_namespaces(jobs: Sequence[RenderedJob], others: Sequence[Document], log: FindingLog) -> None:
    """Add a note for each such object. It is given no namespace, as moving a live claim would lose its data."""
    namespaced = [each for each in others if is_referable(each) and each.kind not in CLUSTER_SCOPED]
    placed = {(each.kind, each.namespace, each.name) for each in namespaced}
    unplaced = {(each.kind, each.name): each for each in namespaced if not each.namespace}
    for job in (job for job in jobs if unplaced and job.plan.namespace not in ("", "default")):
        namespace = job.plan.namespace
        for kind, name, _ in find_references(job.plan.jobset):
            if (kind, namespace, name) not in placed and (needed := unplaced.pop((kind, name), None)):
                message = f"has no namespace, so it goes to kubectl's, while {job.source} needs it in {namespace}"
                fix = f"write `namespace: {namespace}`, unless it already lives elsewhere"
                log.add(needed.finding("no-namespace", ("metadata",), message, fix))
