"""Read the values of each trial from a sweep's annotation."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

from trainrender.documents import Document
from trainrender.findings import Refusal
from trainrender.findings.wording import shown
from trainrender.kube.names import env_name
from trainrender.plan.features import SWEEP
from trainrender.yamlio.loader import AliasBudget
from trainrender.yamlio.reader import read_as_written

PATH = ("metadata", "annotations", SWEEP)
MAX_TRIALS = 10_000

_MAX_VALUES = 1_000_000  # of all of a sweep's trials together
_SHAPE = "write a map of lists for a grid, or a list of maps for single trials"

Values = dict[str, str]  # by the names of the variables, in their order


def read_trials(job: Document, aliases: AliasBudget) -> list[Values]:
    """Return the values of each trial, spelt as they were written. Raises Refusal."""
    sweep = _parse(job, aliases)
    if not sweep or not isinstance(sweep, dict | list):
        raise _refusal(job, "lists no trials", _SHAPE)
    trials = _grid(job, sweep) if isinstance(sweep, dict) else _listed(job, sweep)
    if problem := next(filter(None, (env_name(name) for values in trials for name in values)), None):
        raise _refusal(job, problem, "", "invalid-name")
    seen = set()
    for values in trials:
        if (key := tuple(values.items())) in seen:
            raise _refusal(job, f"has the trial {shown(spelt(values))} twice", "remove one", "duplicate-entry")
        seen.add(key)
    return trials


def spelt(values: Values) -> str:
    """Spell a trial's values for a message."""
    return " ".join(f"{name}={value}" for name, value in values.items())


def _parse(job: Document, aliases: AliasBudget) -> Any:
    if not isinstance(text := job.annotations[SWEEP], str):
        raise _refusal(job, "must be a string that holds YAML", "put | after the annotation's name", "wrong-type")
    try:
        documents = read_as_written(text, aliases)
    except Refusal as refusal:
        found = refusal.findings[0]
        raise _refusal(job, f"in its line {found.line or 1}, {found.message}", found.fix, found.code) from None
    return documents[0] if len(documents) == 1 else None


def _grid(job: Document, axes: dict[str, Any]) -> list[Values]:
    for name, values in axes.items():
        if not (values and isinstance(values, list)):
            raise _refusal(job, f"{shown(name)} needs a list of at least one value", _SHAPE)
        _check_scalars(job, values)
    count = math.prod(map(len, axes.values()))
    _check_size(job, count, count * len(axes))
    return [dict(sorted(zip(axes, values, strict=True))) for values in product(*axes.values())]


def _listed(job: Document, trials: list[Any]) -> list[Values]:
    if not all(isinstance(values, dict) for values in trials):
        raise _refusal(job, "has a trial that is not a map", _SHAPE)
    _check_size(job, len(trials), sum(map(len, trials)))
    for values in trials:
        _check_scalars(job, list(values.values()))
    return [dict(sorted(values.items())) for values in trials]


def _check_scalars(job: Document, values: Sequence[Any]) -> None:
    if others := [value for value in values if not isinstance(value, str)]:
        message = f"a variable's value must be text, not {shown(others[0])}"
        raise _refusal(job, message, "put it in quotes", "wrong-type")


def _check_size(job: Document, trials: int, values: int) -> None:
    if trials > MAX_TRIALS:
        count = f"{trials:,}" if trials < 10**15 else "far more"
        raise _refusal(job, f"has {count} trials, and the limit is {MAX_TRIALS:,}", "split it", "limit-exceeded")
    if values > _MAX_VALUES:
        message = f"its trials have {values:,} values together, and the limit is {_MAX_VALUES:,}"
        raise _refusal(job, message, "move the fixed ones to the job's env", "limit-exceeded")


def _refusal(job: Document, message: str, fix: str, code: str = "invalid-value") -> Refusal:
    return Refusal(job.finding(code, PATH, message, fix))
