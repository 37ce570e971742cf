"""Lay the pod fields of `trainrender/pod` over the nodes and an MPI launcher."""

from collections.abc import Sequence

from trainrender.documents import Document
from trainrender.features.as_patch import read_annotation, receiving_jobs, written_mapping
from trainrender.kube import names
from trainrender.kube.schema import definitions
from trainrender.plan.features import POD_FIELDS, Feature
from trainrender.plan.patching import POD_PATCH, nodes_and_launcher, patch_pod
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob
from trainrender.plan.tracing import Overlay

_EXAMPLE = "nodeSelector: {pool: h100}"


def default(plan: Plan, feature: Feature) -> None:
    """Apply the runtime's fields."""
    _apply(plan, plan.runtime, feature, nodes_and_launcher(plan))


def patch(plan: Plan, feature: Feature) -> None:
    """Apply the job's fields."""
    if jobs := receiving_jobs(plan, feature):
        _apply(plan, plan.source, feature, jobs)


def _apply(plan: Plan, holder: Document | None, feature: Feature, jobs: Sequence[ReplicatedJob]) -> None:
    barred = definitions()["PodSpec"]["properties"].keys() - POD_PATCH["properties"].keys()
    author, fields = read_annotation(plan, holder, POD_FIELDS, POD_PATCH, _EXAMPLE, barred)
    # YAML reads {pool=h100} and {pool:h100} as a key with no value, which would select nothing.
    selector = written_mapping(holder, POD_FIELDS).get("nodeSelector")
    for key, value in selector.items() if isinstance(selector, dict) else ():
        if value is None and names.qualified_name(key):
            path = (*feature.path, "nodeSelector", key)
            plan.add_finding(author, "invalid-value", path, "has no value", f"write it like `{_EXAMPLE}`")
    for job in jobs if fields else ():
        if patch_pod(plan, job, fields, author, feature.path):
            plan.overlays.append(Overlay(author, feature.path, job.target(*POD)))
