"""Tell of a launcher that drops `is_host=1`, by which an elastic job's first node knows that it hosts the rendezvous.

The node then looks its own name up, and does so only once. That works if DNS is quick enough, so this is only a note.
"""

from trainrender.checks.launchers import ACCELERATE, TORCHRUN, find_launch
from trainrender.checks.launchers.nodes import warn
from trainrender.documents import Object
from trainrender.findings import Fault
from trainrender.frameworks.steps.elastic import is_store_host
from trainrender.plan.plan import Plan

_RISK = "so the job fails if the first node starts before its name is in DNS"


def check(plan: Plan) -> None:
    """Add the note to the job that hosts the rendezvous."""
    for job in plan.nodes:
        if is_store_host(job.variables):
            warn(plan, job, _fault(job.main))


def _fault(container: Object) -> Fault | None:
    """Return the fault of a flag, or of Accelerate's default for that flag, that takes the place of PET_RDZV_CONF."""
    torchrun = find_launch(container, TORCHRUN)
    if not (launch := torchrun or find_launch(container, ACCELERATE)):
        return None
    flag = launch.flags.get("rdzv-conf")
    if flag and ("is_host" in flag.value or "$" in flag.value):
        return None
    if torchrun and flag:
        fix = "move its settings to the elasticPolicy's rdzvConf"
        return Fault("no-store-host", flag.path, f"--rdzv_conf drops is_host=1, {_RISK}", fix)
    if not torchrun and launch.value("rdzv-backend") == "c10d":
        fix = 'start the script with torchrun, or pass --rdzv_conf="$PET_RDZV_CONF" from a shell'
        return Fault("no-store-host", launch.field, f"`accelerate launch` drops is_host=1, {_RISK}", fix)
    return None
