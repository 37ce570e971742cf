"""Show the logs of one job, and say why where there are none."""

from collections.abc import Sequence
from typing import NamedTuple

from trainrender.cluster.folder import Folder, FolderJob
from trainrender.cluster.kubectl import Cause, ClusterError, Kubectl
from trainrender.cluster.live import Live, condition, has_ended, short_name
from trainrender.cluster.logs.choice import Log, chosen_pods, first_failed, leader, logs_of
from trainrender.cluster.logs.follow import Follower
from trainrender.cluster.logs.printer import Printer
from trainrender.cluster.source_files import SourceFiles
from trainrender.cluster.survey import JobStatus, survey
from trainrender.documents import dig
from trainrender.findings import Refusal, finding
from trainrender.findings.wording import first_of, shown
from trainrender.plan.features import MAX_RESTARTS
from trainrender.plan.replicated_job import POD

_MOST_LISTED = 8


class LogFlags(NamedTuple):
    """LogFlags are what the command line of `logs` asks for."""

    all_pods: bool
    pod: str | None
    follow: bool

    def logs(self, live: Live) -> list[Log]:
        """List the logs that are asked for. Following goes on with the leader once a failed pod has said all."""
        pods = list(chosen_pods(live, all_pods=self.all_pods, name=self.pod))
        if self.follow and not (self.all_pods or self.pod or has_ended(live)):
            pods += filter(None, [leader(live)])
        return [log for pod in pods for log in logs_of(pod)]


def show_logs(kubectl: Kubectl, folder: Folder, pattern: str, asked: LogFlags, printer: Printer) -> bool:
    """Print the logs of the job that the pattern names, and tell whether all could be read. Raises Refusal."""
    job = _one_job(folder, pattern)
    (status,) = survey(kubectl, folder, [job]).jobs
    if asked.pod:
        _check_pod_name(job, asked.pod)
    if status.outdated:
        printer.remark(f"the cluster has another version of {job.address} than the output folder")
    if asked.follow:
        follower = Follower(kubectl, job, asked.logs, printer, at_once=asked.all_pods)
        follower.follow(status.live)
        (status,) = survey(kubectl, folder, [job]).jobs
        has_logs, is_whole = follower.has_read, not follower.has_gaps
    else:
        logs = asked.logs(status.live) if status.live else []
        were_read = [_print(kubectl, job, log, printer) for log in logs]
        has_logs, is_whole = bool(logs), all(were_read)
    if not has_logs:
        raise _no_logs(status, asked)
    if asked.follow:
        printer.remark(f"{job.address} {status.state}: {status.reason}" if status.live else "the job was deleted")
    elif status.live and (loss := _loss(status.live)):
        printer.remark("; ".join(loss))
    return is_whole


def _one_job(folder: Folder, pattern: str) -> FolderJob:
    job, *others = jobs = folder.choose([pattern])
    if others:
        sources = SourceFiles(folder)
        names = [each.address + (f" ({values})" if (values := sources.values(each)) else "") for each in jobs]
        fix = f"name one: {first_of(names, _MOST_LISTED)}"
        raise Refusal(finding("job-ambiguous", f"{shown(pattern)} matches {len(jobs):,} jobs", fix))
    return job


def _check_pod_name(job: FolderJob, name: str) -> None:
    """Raise Refusal for a name that no pod of the job can have, as --follow would wait for it for ever."""
    starts = [f"{each['name']}-" for each in job.jobset.data["spec"]["replicatedJobs"]]
    if not name.startswith((f"{job.jobset.name}-", *starts)):
        fix = f"write a name such as {starts[-1]}0-0"
        raise Refusal(finding("job-not-found", f"{job.address} has no pod {shown(name)}", fix))


def _print(kubectl: Kubectl, job: FolderJob, log: Log, printer: Printer) -> bool:
    """Print one log, and tell whether it could be read. A node that is lost must not hide the other pods' logs."""
    printer.introduce(log)
    flags = [f"--container={log.container}", *(["--previous"] if log.is_previous else [])]
    try:
        with kubectl.logs(job.namespace, log.pod, *flags) as lines:
            for line in lines:
                printer.print_line(log, line)
    except ClusterError as error:
        if error.cause not in (Cause.OTHER, Cause.UNREACHABLE):
            raise
        printer.remark(str(error.findings[0]))
        return False
    return True


def _no_logs(status: JobStatus, asked: LogFlags) -> Refusal:
    live, address = status.live, status.job.address
    if live and asked.pod and live.pods and not chosen_pods(live, all_pods=False, name=asked.pod):
        names = list(dict.fromkeys(map(short_name, live.pods)))
        fix = "; ".join([f"it has {first_of(names, _MOST_LISTED)}", *_loss(live)])
        return Refusal(finding("job-not-found", f"{address} has no pod {shown(asked.pod)}", fix))
    state = f"{status.state}: {status.reason}"
    if live and has_ended(live):
        return Refusal(finding("no-logs", f"{address} has no logs left ({state})", "; ".join(_loss(live))))
    if status.state == "suspended":
        return Refusal(finding("no-logs", f"{address} has no logs ({state})", "a suspended job's pods are deleted"))
    return Refusal(finding("no-logs", f"{address} has no logs yet ({state})", "--follow waits for them"))


def _loss(live: Live) -> Sequence[str]:
    """Say why a failed job has no failed pod and what would keep it, where the restart policy is the reason."""
    policies = [dig(job, *POD, "restartPolicy") for job in live.jobset["spec"]["replicatedJobs"]]
    if not condition(live.jobset, "Failed") or first_failed(live) or "OnFailure" not in policies:
        return ()
    cause = "under restartPolicy OnFailure a failed Job's pods are deleted, so their logs are gone"
    return cause, f"the annotation {MAX_RESTARTS} keeps the pod that crashed"
