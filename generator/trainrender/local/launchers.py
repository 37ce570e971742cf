"""Hold what each framework's launcher needs when all its nodes share one machine."""

import re
from collections.abc import Iterator, Sequence

from trainrender.findings import Finding
from trainrender.frameworks.steps.elastic import is_store_host
from trainrender.kube.env import number
from trainrender.local.choices import Machine
from trainrender.local.pods import LOOPBACK
from trainrender.local.rendering import LocalJob
from trainrender.local.variables import Container

_PER_NODE = r"(?<!\S)--nproc(?:[-_]per[-_]node)?[= ]([0-9]+|auto|cpu|gpu)\b"
_IN_ALL = r"(?<!\S)(?:--?np|--num[-_]processes|mpi(?:run|exec)\S* -n)[= ]([0-9]+)\b"


def defaults(job: LocalJob, container: Container, machine: Machine, log_folder: str) -> dict[str, str]:
    """Return the variables that a process gets unless the job or the caller sets them."""
    variables = {"PYTHONUNBUFFERED": "1"}  # or Python holds its output back, as that goes to a pipe
    if "PET_RDZV_ENDPOINT" in container.variables:
        variables["PET_LOCAL_ADDR"] = LOOPBACK  # a laptop's own name often doesn't resolve
    if job.plan.framework == "paddle":  # its launcher prints what it finds in the logs, so each needs its own
        variables |= {"POD_IP": LOOPBACK, "PADDLE_LOG_DIR": log_folder}
        variables |= {"PADDLE_NPROC_PER_NODE": str(job.size.processes)}
    if job.plan.hostfile:  # Open MPI refuses to bind more ranks than there are cores
        variables |= {"OMPI_MCA_hwloc_base_binding_policy": "none", "PRTE_MCA_hwloc_default_binding_policy": "none"}
    if job.plan.hostfile and machine.is_root:  # the job's own user is not used
        variables |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return variables


def with_one_store(containers: Sequence[Container]) -> Iterator[Container]:
    """Tell each elastic node but the store's host that it is not that. On loopback, each would think that it is."""
    has_host = any(is_store_host(each.variables) for each in containers)
    for container in containers:
        conf = container.variables.get("PET_RDZV_CONF", "")
        if has_host and "PET_RDZV_ENDPOINT" in container.variables and "is_host" not in conf:
            variables = container.variables | {"PET_RDZV_CONF": f"{conf},is_host=0".removeprefix(",")}
            yield container._replace(variables=variables)
        else:
            yield container


def notes(job: LocalJob, container: Container) -> Iterator[Finding]:
    """Tell of the counts that resizing can't reach, and of restarts that would hide a crash."""
    finding, size, line = job.plan.source.finding, job.size, " ".join(container.command)
    for pattern, count in ((_PER_NODE, size.processes), (_IN_ALL, size.nodes * size.processes)):
        if (flag := re.search(pattern, line)) and flag[1] != str(count):
            message = f"the command's {flag[0]} decides how many processes start, and is not scaled to {count}"
            yield finding("scaled", (), message, "remove the flag, or write a variable there")
    if (own := number(container.variables.get("PET_NPROC_PER_NODE", ""))) and own != size.processes:
        message = f"a template sets PET_NPROC_PER_NODE to {own}, which is not scaled"
        yield finding("scaled", (), message, f"pass --env PET_NPROC_PER_NODE={size.processes}")
    if restarts := number(container.variables.get("PET_MAX_RESTARTS", "")):
        message = f"torchrun starts a script that crashes again, up to {restarts} times"
        yield finding("scaled", (), message, "--env PET_MAX_RESTARTS=0 stops at the first crash")
