"""Decide cheaply whether a launcher's command is worth reading. For most jobs it is not."""

from trainrender.documents import Object
from trainrender.kube.resources import whole_gpus
from trainrender.plan.plan import Plan


def warn_of_torchrun(plan: Plan) -> None:
    """Check each job that trains, if it has one of torchrun's flags or a count above its GPUs."""
    for job in plan.nodes:
        main = job.main
        line = _line(main)
        has_flags = "--n" in line and any(flag in line for flag in ("--nnode", "--nproc", "--node"))
        if has_flags or "--standalone" in line or (plan.framework == "torch" and _may_exceed_gpus(main)):
            from trainrender.outputs.cannot_run.torchrun import check_torchrun

            check_torchrun(plan, job, line)


def warn_of_mpirun(plan: Plan) -> None:
    """Check the launcher, if it may give a number of ranks. The hostfile must be the bundled one."""
    line = _line(launcher.main) if (launcher := plan.job("launcher")) else ""
    if ("-n" in line or "-c" in line) and not plan.log.has_errors:
        from trainrender.outputs.cannot_run.mpirun import check_mpirun

        check_mpirun(plan, line)


def _line(container: Object) -> str:
    return " ".join((*container.get("command", ()), *container.get("args", ())))


def _may_exceed_gpus(container: Object) -> bool:
    for entry in container.get("env", ()):
        if entry["name"] == "PET_NPROC_PER_NODE":
            gpus = whole_gpus(container.get("resources", {}))
            return gpus > 0 and entry.get("value") not in (str(gpus), "auto")
    return False
