"""Warn of a job that gives a bundled runtime nothing to run."""

from trainrender import bundled
from trainrender.documents import dig
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, TRAINER


def check(plan: Plan) -> None:
    """Warn if the trainer has neither command nor args, and still has the bundled runtime's image."""
    if not (runtime := plan.runtime) or not runtime.file.startswith(bundled.PLACE):
        return
    for job in plan.with_role(TRAINER):
        if job.main.get("command") or job.main.get("args"):
            continue
        written = dig(runtime.data, "spec", "template", "spec", "replicatedJobs")
        if job.main.get("image") in (dig(each, *POD, "containers", 0, "image") for each in written):
            message = f"there is no command, and the image of {runtime.name} holds no training script"
            fix = "set a command, or an image that starts the training"
            plan.add_job_finding("no-command", ("spec", "trainer", "command"), message, fix)
