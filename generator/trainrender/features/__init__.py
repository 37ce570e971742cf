"""Each module or package here is a feature that one annotation switches on, and has one row of FEATURES."""

from enum import Enum
from importlib import import_module
from typing import NamedTuple

from trainrender.documents import Document
from trainrender.plan.features import (
    FILES,
    MAX_RESTARTS,
    MOUNTS,
    POD_FIELDS,
    SHARED_MEMORY,
    SWEEP,
    TPU,
    find_annotation,
    find_feature,
)
from trainrender.plan.plan import Plan
from trainrender.yamlio.embedded import value_of


class Step(Enum):
    """A Step is a point of the flow. A feature that takes part has a function of that name, of a plan and a Feature."""

    DEFAULT = "default"  # before a TrainJob's runtimePatches, which overrule it
    PATCH = "patch"  # as if it were the last of those
    PREPARE = "prepare"  # before the framework, which builds on it
    VERIFY = "verify"  # after the framework and again after the templates, either of which may contradict it
    APPLY = "apply"  # after the framework, and before the templates
    CHECK = "check"  # on the finished JobSet


class Annotation(NamedTuple):
    """An Annotation is one row of the table."""

    key: str
    module: str  # within this package
    steps: tuple[Step, ...]
    runs_if_empty: bool = False  # otherwise an empty annotation switches it off
    is_for_jobs_only: bool = False
    merges_yaml: bool = False  # whether it holds YAML, of which the job's is laid over the runtime's


# Within a step they run in this order. Each enters the name hash of a job that has it.
FEATURES = (
    Annotation(POD_FIELDS, "pod", (Step.DEFAULT, Step.PATCH), merges_yaml=True),
    Annotation(MOUNTS, "mounts", (Step.DEFAULT, Step.PATCH), merges_yaml=True),
    Annotation(TPU, "tpu", (Step.PREPARE, Step.VERIFY), runs_if_empty=True),
    Annotation(SHARED_MEMORY, "shared_memory", (Step.APPLY, Step.CHECK)),
    Annotation(MAX_RESTARTS, "restarts", (Step.APPLY, Step.CHECK)),
    Annotation(SWEEP, "sweep", (Step.APPLY, Step.CHECK), is_for_jobs_only=True),
    Annotation(FILES, "files", (Step.APPLY, Step.CHECK), is_for_jobs_only=True),
)
_KEYS = frozenset(row.key for row in FEATURES)


def run_features(plan: Plan, step: Step) -> None:
    """Take this step for each feature that the job or its runtime asks for. Raises Refusal."""
    if _KEYS.isdisjoint(plan.source.annotations) and _KEYS.isdisjoint(plan.runtime.annotations if plan.runtime else ()):
        return
    for row in FEATURES:
        feature = find_annotation(row.key, plan.source, plan.runtime) if step in row.steps else None
        if feature and (feature.value or row.runs_if_empty):
            getattr(import_module(f"{__name__}.{row.module}"), step.value)(plan, feature)


def what_they_ask(job: Document, runtime: Document | None = None) -> dict[str, object]:
    """Return what each annotation in force stands for, by its key. Never change this: name hashes are made from it."""
    asked: dict[str, object] = {}
    for row in FEATURES:
        if not (feature := find_feature(row.key, job, runtime)):
            continue
        if row.merges_yaml:
            asked[row.key] = [value_of(each.annotation(row.key)) if each else None for each in (runtime, job)]
        else:
            asked[row.key] = job.shipment.digest if row.key == FILES and job.shipment else feature.value
    return asked
