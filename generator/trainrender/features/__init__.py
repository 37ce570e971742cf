"""Each module or package here is a feature that one annotation switches on, and has one row of FEATURES."""

from enum import Enum
from importlib import import_module
from typing import NamedTuple

from trainrender.plan.features import MAX_RESTARTS, SHARED_MEMORY, SWEEP, TPU, find_annotation
from trainrender.plan.plan import Plan


class Step(Enum):
    """A Step is a point of the flow. A feature that takes part has a function of that name, of a plan and a Feature."""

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


# Within a step they run in this order. Each enters the name hash of a job that has it.
FEATURES = (
    Annotation(TPU, "tpu", (Step.PREPARE, Step.VERIFY), runs_if_empty=True),
    Annotation(SHARED_MEMORY, "shared_memory", (Step.APPLY, Step.CHECK)),
    Annotation(MAX_RESTARTS, "restarts", (Step.APPLY, Step.CHECK)),
    Annotation(SWEEP, "sweep", (Step.APPLY, Step.CHECK)),
)


def run_features(plan: Plan, step: Step) -> None:
    """Take this step for each feature that the job or its runtime asks for. Raises Refusal."""
    for row in FEATURES:
        feature = find_annotation(row.key, plan.source, plan.runtime) if step in row.steps else None
        if feature and (feature.value or row.runs_if_empty):
            getattr(import_module(f"{__name__}.{row.module}"), step.value)(plan, feature)
