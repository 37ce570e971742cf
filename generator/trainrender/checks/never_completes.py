"""Warn of a JobSet that can't succeed, because it waits for the end of a job that only runs sshd."""

import re

from trainrender.checks.calls import calls, program
from trainrender.documents import Object
from trainrender.findings import FieldPath
from trainrender.kube.env import command_line
from trainrender.plan.features import MAX_RESTARTS
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import INITIALIZERS, ReplicatedJob

_STAYS_IN_FRONT = r"-[46eq]*D.*"
_ENDS_EARLY = r"-[46Deq]*[dGiTtV].*"  # after one connection, or after a look at its settings
_MAY_LEAVE_SSHD = r"(?<![&>])&(?![&>])|\|\||\b(?:exit|trap)\b"  # in a script
_MAY_STOP_SSHD = r"\b(?:p?kill|killall)\b"


def check(plan: Plan) -> None:
    """Warn at the success policy or the `dependsOn` that waits for sshd, unless some command may stop that."""
    servers = [job for job in plan.jobs if _only_runs_sshd(plan, job)]
    if not servers or _may_stop_sshd(plan):
        return
    if servers == plan.jobs and not plan.hostfile:
        return  # with nothing to train, it is a machine to log in to
    policy, stuck = plan.spec["successPolicy"], _stuck(plan, servers)
    names = policy.get("targetReplicatedJobs")
    deciding = [job for job in plan.jobs if job.pods and (not names or job.name in names)]
    blocking = [job for job in deciding if job.name in stuck]
    if not blocking or (policy["operator"] == "Any" and blocking != deciding):
        return
    # A job that never starts comes first, as no success policy would make it train.
    server, path, fix = _endless_wait(plan, servers) or _wrong_policy(plan, servers, blocking[0])
    message = f"the JobSet never completes, as it waits for the end of the job {server}, which only runs sshd"
    plan.add_jobset_finding("never-completes", path, message, fix)


def _stuck(plan: Plan, servers: list[ReplicatedJob]) -> set[str]:
    """Name the jobs that never end or never start. A job can wait only for those that are listed before it."""
    endless, unstarted = {job.name for job in servers}, set()
    for job in plan.jobs:
        awaited = job.data.get("dependsOn", ())
        if any(each["name"] in unstarted or _waits_for_end(each, endless) for each in awaited):
            unstarted.add(job.name)
    return endless | unstarted


def _endless_wait(plan: Plan, servers: list[ReplicatedJob]) -> tuple[str, FieldPath, str] | None:
    """Return the first of the servers that a job waits to see complete, with the place of that wait and its fix."""
    endless = {job.name for job in servers}
    for job in plan.jobs:
        for index, entry in enumerate(job.data.get("dependsOn", ())):
            if _waits_for_end(entry, endless):
                return entry["name"], plan.path(job, "dependsOn", index, "status"), "wait for Ready instead"
    return None


def _wrong_policy(plan: Plan, servers: list[ReplicatedJob], server: ReplicatedJob) -> tuple[str, FieldPath, str]:
    """Return the server's name, with the field to change and its fix."""
    working = [job for job in plan.jobs if job.pods and job not in servers and job.role not in INITIALIZERS]
    training = [job for job in working if job in plan.training_jobs]
    if names := [job.name for job in training or working]:
        lines = f"successPolicy: {{operator: All, targetReplicatedJobs: [{', '.join(names)}]}}"
        return server.name, ("spec", "successPolicy"), f"set `{lines}` beside replicatedJobs"
    starter = plan.job("launcher") or server
    path = plan.container_path(starter, _main(starter), "command")
    return server.name, path, f"give {starter.name} a command that trains, or ignore this if you start that by hand"


def _waits_for_end(dependency: Object, names: set[str]) -> bool:
    return dependency["name"] in names and dependency["status"] == "Complete"


def _only_runs_sshd(plan: Plan, job: ReplicatedJob) -> bool:
    """Tell whether the job's command ends in an sshd that stays in the foreground."""
    container = _main(job)
    words = [*container.get("command", ()), *container.get("args", ())]
    if plan.feature(MAX_RESTARTS) and words[:2] == ["sh", "-c"] and '"$@"' in "".join(words[2:3]):
        words = words[4:]  # that annotation's shell, which lasts as long as the command that follows it
    own = {"command": words}
    found = calls(own)
    if not (job.pods and found and program(found[-1]) == "sshd") or re.search(_MAY_LEAVE_SSHD, command_line(own)):
        return False
    flags = [word.text for word in found[-1][1:]]
    stays_in_front = any(re.fullmatch(_STAYS_IN_FRONT, flag) for flag in flags)
    return stays_in_front and not any(re.fullmatch(_ENDS_EARLY, flag) for flag in flags)


def _may_stop_sshd(plan: Plan) -> bool:
    """Tell whether a command sends signals. The shell of max-restarts only passes one on to its own child."""
    lines = (command_line(container) for job in plan.jobs for container in job.containers)
    return any(re.search(_MAY_STOP_SSHD, line.replace("kill $!", "")) for line in lines)


def _main(job: ReplicatedJob) -> Object:
    return job.main or job.pod["containers"][0]
