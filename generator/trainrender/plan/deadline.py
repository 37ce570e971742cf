"""Enforce activeDeadlineSeconds without a controller to watch the clock."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath
from trainrender.plan.plan import Plan
from trainrender.plan.tracing import Overlay

DEADLINE_EXCEEDED = "DeadlineExceeded"  # the reason of a Job that has run out of time
_DEADLINE_MESSAGE = "Job was active longer than specified deadline"


def set_deadline(plan: Plan, source: FieldPath) -> None:
    """Give each Job the deadline that the job has at this path, since a JobSet has none of its own."""
    seconds = dig(plan.source.data, *source)
    for job in plan.jobs:
        job.spec["activeDeadlineSeconds"] = min(seconds, job.spec.get("activeDeadlineSeconds", seconds))
        plan.overlays.append(Overlay(plan.source, source, job.target("template", "spec", "activeDeadlineSeconds")))
    if (failure := plan.spec.get("failurePolicy")) is not None:
        fail_at_deadline(failure)


def fail_at_deadline(failure: Object, targets: Sequence[str] = ()) -> None:
    """Put a rule first in a JobSet's failurePolicy, which would otherwise restart the job at its deadline."""
    rule = {"name": "deadline", "action": "FailJobSet", "onJobFailureReasons": [DEADLINE_EXCEEDED]}
    if targets:
        rule["targetReplicatedJobs"] = list(targets)
    rules = [other for other in failure.get("rules", ()) if other != rule]
    if any(other["name"] == "deadline" for other in rules):
        rule["name"] = "trainrender_deadline"
    failure["rules"] = [rule, *rules]


def is_deadline_rule(rule: Object) -> bool:
    """Tell whether a rule of a JobSet's failurePolicy is about deadlines alone."""
    return rule.get("onJobFailureReasons") == [DEADLINE_EXCEEDED]


def finds_deadline(pattern: str, or_anything: bool) -> bool:
    """Tell whether a rule's pattern is for the message of a deadline. `or_anything` counts one such as `.*` too.

    Only its words and anchors count: it is written for Go, and Python may read it otherwise or take for ever over it.
    """
    choices = re.sub(r"\\d(?![*?{])", " 0 ", pattern)  # the message has no digit
    choices = re.sub(r"\\.|\(\?\w+|\[[^][]*\]|\{[0-9,]*\}", " ", choices)
    fold = str.lower if "(?i" in pattern else str
    return any(_fits(fold(choice), fold(_DEADLINE_MESSAGE), or_anything) for choice in choices.split("|"))


def _fits(choice: str, message: str, or_anything: bool) -> bool:
    """Tell whether the message has the words of one alternative of a pattern, in their order and at their anchors."""
    if not (words := re.findall(r"\w+", choice)):
        return or_anything
    start = "" if re.search(r"\^\(*\w", choice) else "*"
    end = "" if re.search(r"\w\)*\$", choice) else "*"
    return fnmatchcase(message, start + "*".join(words) + end)
