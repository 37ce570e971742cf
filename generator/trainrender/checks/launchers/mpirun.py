"""Warn of an mpirun that asks for more ranks than the hostfile has slots. Only Open MPI refuses that."""

from trainrender.checks.calls import Flag, calls, own_flags, program
from trainrender.documents import Object
from trainrender.frameworks.steps.mpirun import HOSTFILE, OPEN_MPI
from trainrender.kube.env import command_line, number
from trainrender.plan.plan import Plan

_PROGRAMS = ("mpirun", "mpiexec", "mpirun.openmpi", "mpiexec.openmpi", "orterun", "prterun")
_COUNTS = ("n", "np", "c")
_HOSTFILES = ("hostfile", "machinefile", "default-hostfile")
_PARAMETERS = ("mca", "gmca", "prtemca", "pmixmca", "omca")
_SWITCHES = """
    allow-run-as-root tag-output timestamp-output merge-stderr-to-stdout display-map display-allocation report-bindings
    v verbose q quiet d debug-daemons leave-session-attached use-hwthread-cpus bynode byslot nolocal pernode noprefix
    enable-recovery
"""
_VALUED = "x bind-to map-by rank-by N npernode wdir wd prefix path output output-filename display timeout stdin"
# Flags that bring hosts or settings of their own, such as --host, are left out, so that they silence the check.
_VALUE_COUNTS = {
    **dict.fromkeys(_SWITCHES.split(), 0),
    **dict.fromkeys((*_COUNTS, *_HOSTFILES, *_VALUED.split()), 1),
    **dict.fromkeys(_PARAMETERS, 2),
}
_HOSTFILE_TEMPLATES = ("hostfile.j2", "hostfile-configmap.yaml.j2")  # a team's own may give other slots
_MAY_ADD_SLOTS = ("oversub", "rmaps", "hostfile", "dash_host", "rankfile", "param_files")


def check(plan: Plan) -> None:
    """Check the launcher's command against the slots of our own hostfile."""
    launcher, slots = plan.job("launcher"), plan.node_count * plan.procs_per_node
    if not (launcher and slots and plan.hostfile and plan.hostfile.implementation == OPEN_MPI):
        return
    line = command_line(launcher.main)
    if "oversub" in line.lower() or "_MCA_" in line or _has_own_settings(launcher.main):
        return
    if "-n" not in line and "-c" not in line:
        return  # it asks for no number of ranks
    if any(name in plan.replaced_templates for name in _HOSTFILE_TEMPLATES):
        return
    for call in calls(launcher.main):
        flags = own_flags(call[1:], _VALUE_COUNTS) if program(call) in _PROGRAMS else None
        if not flags or any(map(_may_add_slots, flags)):
            continue
        counts = [flag for flag in flags if flag.name in _COUNTS]
        if len(counts) == 1 and (ranks := number(counts[0].value) or 0) > slots:
            message = f"Open MPI refuses {ranks} ranks, as the nodes have {slots} slot{'s' * (slots > 1)} in all"
            field = "numProcPerNode" if plan.runtime else "slotsPerWorker"
            fix = f"remove the flag to fill every slot, or add nodes, or raise {field}"
            path = plan.container_path(launcher, launcher.main, *counts[0].path)
            plan.add_jobset_finding("launcher-flag", path, message, fix)


def _may_add_slots(flag: Flag) -> bool:
    if flag.name in _HOSTFILES:
        return flag.value != HOSTFILE
    if flag.name == "map-by":
        return "$" in flag.value or "file" in flag.value.lower() or "seq" in flag.value.lower()
    return flag.name in _PARAMETERS and (flag.value.startswith("$") or _names_slots(flag.value))


def _has_own_settings(container: Object) -> bool:
    """Tell whether the launcher's variables may let it oversubscribe, or name another hostfile."""
    own = (entry["name"] for entry in container.get("env", ()) if entry.get("value") != HOSTFILE)
    has_unseen = any("configMapRef" in source for source in container.get("envFrom", ()))
    return has_unseen or any("_MCA_" in name and _names_slots(name) for name in own)


def _names_slots(parameter: str) -> bool:
    return any(part in parameter for part in _MAY_ADD_SLOTS)
