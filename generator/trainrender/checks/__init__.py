"""This package finds the jobs that the cluster refuses, and those that it takes and that then fail, hang or wait.

A check is one module with a function `check(plan)`, and one row of CHECKS. Teams run with --strict, so every check
stays silent when in doubt.
"""

from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from importlib import import_module
from typing import NamedTuple, cast

from trainrender.documents import dig
from trainrender.gangs import SCHEDULERS
from trainrender.kube.kueue import MULTIKUEUE, PREFIX
from trainrender.options import JOBSET_VERSIONS
from trainrender.plan.features import SHARED_MEMORY
from trainrender.plan.plan import Plan


class Moment(Enum):
    """A Moment is a point of the flow at which checks run."""

    PATCHED = auto()  # the templates have had their say, and the gang is not formed yet
    FINISHED = auto()  # the JobSet is as it will be printed
    KEYED = auto()  # the job has its SSH key, and its hostfile comes next
    EDITED = auto()  # a locked JobSet has taken an edit in place, to its labels, its annotations or `suspend`


class Check(NamedTuple):
    """A Check is one row of the table."""

    module: str  # within this package
    applies: Callable[[Plan], object] = lambda plan: True
    moments: tuple[Moment, ...] = (Moment.FINISHED,)


def _is_sound(plan: Plan) -> bool:
    """Tell whether the job has no error so far. A faulty field is left out of the plan, where a check would miss it."""
    return not plan.log.has_errors


def _names_kai(plan: Plan) -> bool:
    return any(job.pod.get("schedulerName") == SCHEDULERS["kai"].scheduler_name for job in plan.jobs)


def _mentions_sshd(plan: Plan) -> bool:
    containers = (container for job in plan.jobs for container in job.pod["containers"])
    return any("sshd" in word for each in containers for field in ("command", "args") for word in each.get(field, ()))


def _mentions_kueue(plan: Plan) -> bool:
    metadata, spec = plan.jobset["metadata"], plan.source.data["spec"]
    managers = (plan.spec.get("managedBy"), spec.get("managedBy"), dig(spec, "runPolicy", "managedBy"))
    keys = (*metadata.get("labels", ()), *metadata["annotations"], *plan.pod_annotation_keys)
    return MULTIKUEUE in managers or any(key.startswith(PREFIX) for key in keys)


def _has_annotation(start: str) -> Callable[[Plan], bool]:
    return lambda plan: any(key.startswith(start) for key in plan.jobset["metadata"]["annotations"])


def _has_pod_annotation(start: str) -> Callable[[Plan], bool]:
    return lambda plan: any(key.startswith(start) for key in plan.pod_annotation_keys)


_ALSO_IN_PLACE = (Moment.FINISHED, Moment.EDITED)

# Findings are reported in this order.
CHECKS = (
    Check("kai_grouper", _names_kai, (Moment.PATCHED,)),
    Check("older_jobset", lambda plan: plan.options.jobset_version != JOBSET_VERSIONS[-1]),
    Check("admission"),
    Check("metadata", moments=(Moment.EDITED,)),  # of a whole JobSet, admission checks that too
    Check("pods"),
    Check("no_command", _is_sound),
    Check("torchrun", _is_sound),
    Check("never_completes", lambda plan: _mentions_sshd(plan) and _is_sound(plan)),
    Check("ttl", lambda plan: "ttlSecondsAfterFinished" in plan.spec),
    Check("forced_sync", _has_annotation("argocd.argoproj.io/"), _ALSO_IN_PLACE),
    Check("ssh_key", lambda plan: plan.hostfile),
    Check("addresses"),
    Check("kueue_metadata", _mentions_kueue, _ALSO_IN_PLACE),
    Check("kueue", _mentions_kueue),
    Check("kueue_topology", _has_pod_annotation("kueue.x-k8s.io/podset-")),
    Check("shared_memory", lambda plan: not plan.feature(SHARED_MEMORY)),
    Check("mpirun", lambda plan: plan.hostfile and _is_sound(plan), (Moment.KEYED,)),
)


def run_checks(plan: Plan, moment: Moment) -> None:
    """Run the checks of this moment that apply to the job. Each adds its findings where the user set the field."""
    for row in CHECKS:
        if moment in row.moments and row.applies(plan):
            _load(row.module)(plan)


@cache
def _load(module: str) -> Callable[[Plan], None]:
    return cast(Callable[[Plan], None], import_module(f"{__name__}.{module}").check)
