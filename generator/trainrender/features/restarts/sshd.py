"""Make a worker that runs sshd fail when it is evicted. sshd exits 0 on SIGTERM, so its pod would look finished."""

import posixpath
import re

from trainrender.documents import Object
from trainrender.plan.features import MAX_RESTARTS
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

# The program follows as arguments, so nothing in it is quoted. If it ends by itself, its own exit code stands.
_GUARD = ("sh", "-c", """trap 'kill $!; wait $!; exit 143' TERM; "$@" & wait $!""", "sh")
_SSHD = re.compile(r"(?<![\w.-])sshd(?![\w./-])")


def fail_on_sigterm(plan: Plan, job: ReplicatedJob) -> None:
    """Put each of the job's containers that runs sshd under a shell, which passes SIGTERM on and then exits 143."""
    for container in job.pod["containers"]:
        if field := _field_to_guard(plan, job, container):
            container[field] = [*_GUARD, *container[field]]


def warn_if_unguarded(plan: Plan, job: ReplicatedJob) -> None:
    """Warn if a patch has replaced the guard, or if only the image of an MPI worker knows what it runs."""
    for container in job.pod["containers"]:
        if tuple(_words(container)[: len(_GUARD)]) == _GUARD:
            continue
        if field := _field_to_guard(plan, job, container):
            fix = "set it in the job or its runtime, not in a template"
        elif _is_mpi_worker(plan, job) and container is job.main and not container.get("command"):
            field, fix = "command", "write the image's command here"
        else:
            continue
        message = f"{MAX_RESTARTS} may miss an eviction in {job.name}, as sshd exits 0 and its pod looks finished"
        plan.add_jobset_finding("field-unused", plan.container_path(job, container, field), message, fix)


def _field_to_guard(plan: Plan, job: ReplicatedJob, container: Object) -> str | None:
    """Return the field that starts sshd, if one does. Arguments alone go to an entrypoint, which has to stay."""
    if not (words := _words(container)):
        return None
    field, program = "command" if container.get("command") else "args", posixpath.basename(words[0])
    may_start_it = _is_mpi_worker(plan, job) and (field == "command" or program in ("sh", "bash"))
    return field if program == "sshd" or (may_start_it and any(map(_SSHD.search, words))) else None


def _is_mpi_worker(plan: Plan, job: ReplicatedJob) -> bool:
    return bool(plan.hostfile) and job in plan.nodes and job.name != "launcher"


def _words(container: Object) -> list[str]:
    return [*container.get("command", ()), *container.get("args", ())]
