"""Set up XGBoost, with a tracker on the first node and one worker for each GPU or node."""

from collections.abc import Sequence

from trainrender.documents import Document
from trainrender.frameworks.steps import containers, trainer
from trainrender.frameworks.steps.trainer import PORT, Request
from trainrender.kube.env import COMPLETION_INDEX, from_field, variable
from trainrender.kube.schema import record
from trainrender.plan.plan import Plan

SCHEMA = record()
RESERVED = ("DMLC_TRACKER_URI", "DMLC_TRACKER_PORT", "DMLC_TASK_ID", "DMLC_NUM_WORKER")


def apply(plan: Plan, request: Request) -> None:
    """Give the trainer the DMLC_* variables."""
    if not (job := trainer.assign(plan, request)):
        return
    trainer.warn_unused_processes(plan, request)
    plan.procs_per_node = job.devices.processes or 1
    variables = [
        variable("DMLC_TRACKER_URI", plan.head),
        variable("DMLC_TRACKER_PORT", PORT),
        from_field("DMLC_TASK_ID", COMPLETION_INDEX),
        variable("DMLC_NUM_WORKER", job.count * plan.procs_per_node),
    ]
    containers.set_env(plan, job, job.main, variables)
    containers.add_port(job.main, PORT)


def recover(plan: Plan, objects: Sequence[Document]) -> bool:
    """Recognise a finished JobSet by the DMLC_* variables, and record on its plan what `apply` had."""
    if nodes := trainer.jobs_that_set(plan, RESERVED)[:1]:
        trainer.recover(plan, nodes)
        plan.procs_per_node = nodes[0].devices.processes or 1
    return bool(nodes)
