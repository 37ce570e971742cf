"""This package finds the jobs that the cluster refuses, and those that it takes and that then fail, hang or wait.

A check is one module with a function `check(plan)`, and one row of CHECKS. Teams run with --strict, so every check
stays silent when in doubt.
"""

from collections.abc import Callable
from enum import IntEnum, auto
from functools import cache
from importlib import import_module
from typing import NamedTuple, cast

from trainrender.checks import glance
from trainrender.gangs import SCHEDULERS
from trainrender.kube.accelerators import TPU_LABEL
from trainrender.kube.kueue import PREFIX, is_queued
from trainrender.options import JOBSET_VERSIONS
from trainrender.plan.plan import Plan


class Moment(IntEnum):
    """A Moment is a point of the flow at which checks run."""

    PATCHED = auto()  # the templates have had their say, and the gang is not formed yet
    FINISHED = auto()  # the JobSet is as it will be printed
    KEYED = auto()  # the job has its SSH key, and its hostfile comes next
    EDITED = auto()  # a locked JobSet has taken an edit in place, to its labels, its annotations or `suspend`


class Check(NamedTuple):
    """A Check is one row of the table. It runs on a job that mentions one of its words, and to which it applies."""

    module: str  # within this package
    words: tuple[str, ...] = ()  # none for any job
    applies: Callable[[Plan], object] | None = None
    moments: tuple[Moment, ...] = (Moment.FINISHED,)
    if_sound: bool = False  # whether it waits until the job has no error, as a faulty field is left out of the plan


def _names_kai(plan: Plan) -> bool:
    return SCHEDULERS["kai"].scheduler_name in [job.pod.get("schedulerName") for job in plan.jobs]


def _has_kai_policy(plan: Plan) -> bool:
    return bool(plan.gang and plan.gang.scheduler == "kai")


def _may_have_gang(plan: Plan) -> bool:
    return bool(plan.gang) or any("schedulingGroup" in job.pod for job in plan.jobs)


def _is_queued(plan: Plan) -> bool:
    return is_queued(plan.jobset)


def _is_torch_on_several_nodes(plan: Plan) -> bool:
    return plan.framework == "torch" and plan.node_count > 1


_ALSO_IN_PLACE = (Moment.FINISHED, Moment.EDITED)

# Findings are reported in this order.
CHECKS = (
    Check("kai_grouper", applies=_names_kai, moments=(Moment.PATCHED,)),
    Check("older_jobset", applies=lambda plan: plan.options.jobset_version != JOBSET_VERSIONS[-1]),
    Check("admission"),
    Check("metadata", moments=(Moment.EDITED,)),  # of a whole JobSet, admission checks that too
    Check("pods"),
    Check("no_command", if_sound=True),
    Check("launchers.torchrun", applies=glance.may_miscount, if_sound=True),
    Check("launchers.loopback", ("torch", "tune"), glance.may_meet_elsewhere, if_sound=True),
    Check("launchers.accelerate", ("accelerate",), if_sound=True),
    Check("launchers.store_host", ("rdzv",), if_sound=True),
    Check("launchers.deepspeed", ("deepspeed",), if_sound=True),
    Check("launchers.plain_python", ("python",), _is_torch_on_several_nodes, if_sound=True),
    Check("launchers.jax", ("JAX_COORDINATOR_ADDRESS",), lambda plan: plan.node_count > 1, if_sound=True),
    Check("never_completes", ("sshd",), if_sound=True),
    Check("tpu_hosts", (TPU_LABEL, "affinity"), if_sound=True),
    Check("exclusive_gang", applies=_may_have_gang),
    Check("ttl", applies=lambda plan: "ttlSecondsAfterFinished" in plan.spec),
    Check("forced_sync", ("argocd.argoproj.io/", "helm.sh/hook", ".fluxcd.io/"), moments=_ALSO_IN_PLACE),
    Check("auto_resume", ("sagemaker.amazonaws.com/",)),
    Check("storage_uri", ("STORAGE_URI",), if_sound=True),
    Check("one_node_claim", ("volumeClaimPolicies", "persistentVolumeClaim"), if_sound=True),
    Check("ssh_key", applies=lambda plan: plan.hostfile),
    Check("addresses"),
    Check("kueue.metadata", (PREFIX,), moments=_ALSO_IN_PLACE),
    Check("kueue.claims", ("resourceClaims",), _is_queued, _ALSO_IN_PLACE),
    Check("kueue.reapply", applies=_is_queued),
    Check("kueue.multikueue", applies=lambda plan: plan.hostfile or plan.pod_groups),
    Check("kueue.topology", (f"{PREFIX}podset-",)),
    Check("kai_settings", applies=_has_kai_policy, moments=_ALSO_IN_PLACE),
    Check("shared_memory"),
    Check("launchers.mpirun", applies=lambda plan: plan.hostfile, moments=(Moment.KEYED,), if_sound=True),
)


def run_checks(plan: Plan, moment: Moment, folder: str = "") -> None:
    """Run the checks of this moment that apply to the job, or only those of one folder of this package."""
    words = _words_at(moment)
    for row in _checks_for(moment, folder, glance.mentioned(plan, words) if words else ()):
        if (not row.applies or row.applies(plan)) and not (row.if_sound and plan.log.has_errors):
            _load(row.module)(plan)


@cache
def _words_at(moment: Moment) -> list[str]:
    return [word for row in CHECKS if moment in row.moments for word in row.words]


@cache
def _checks_for(moment: Moment, folder: str, mentioned: tuple[str, ...]) -> list[Check]:
    """Return the rows of this moment for a job that mentions these words."""
    rows = (row for row in CHECKS if moment in row.moments and row.module.startswith(folder))
    return [row for row in rows if not row.words or set(row.words) & set(mentioned)]


@cache
def _load(module: str) -> Callable[[Plan], None]:
    return cast(Callable[[Plan], None], import_module(f"{__name__}.{module}").check)
