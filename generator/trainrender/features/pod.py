"""Lay the pod fields of `trainrender/pod` over the nodes and an MPI launcher."""

from collections.abc import Sequence

from trainrender.documents import Document
from trainrender.features.as_patch import read_annotation, receiving_jobs
from trainrender.plan.features import POD_FIELDS, Feature
from trainrender.plan.patching import POD_PATCH, nodes_and_launcher, patch_pod
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob
from trainrender.plan.tracing import Overlay


def default(plan: Plan, feature: Feature) -> None:
    """Apply the runtime's fields."""
    _apply(plan, plan.runtime, feature, nodes_and_launcher(plan))


def patch(plan: Plan, feature: Feature) -> None:
    """Apply the job's fields."""
    if jobs := receiving_jobs(plan, feature):
        _apply(plan, plan.source, feature, jobs)


def _apply(plan: Plan, holder: Document | None, feature: Feature, jobs: Sequence[ReplicatedJob]) -> None:
    author, fields = read_annotation(plan, holder, POD_FIELDS, POD_PATCH)
    for job in jobs if fields else ():
        if patch_pod(plan, job, fields, author, feature.path):
            plan.overlays.append(Overlay(author, feature.path, job.target(*POD)))
