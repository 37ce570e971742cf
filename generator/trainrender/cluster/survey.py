"""Set the jobs of the output folder beside those of the cluster."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trainrender.cluster.diagnosis import Diagnosis, diagnose
from trainrender.cluster.diagnosis.states import NOT_APPLIED
from trainrender.cluster.diagnosis.words import IN_SOURCE
from trainrender.cluster.folder import Folder, FolderJob
from trainrender.cluster.kubectl import Kubectl
from trainrender.cluster.live import Live, created, label, name_of
from trainrender.cluster.outdated import is_outdated
from trainrender.cluster.reading import read_namespace
from trainrender.cluster.source_files import SourceFiles
from trainrender.documents import SOURCE
from trainrender.findings import Finding
from trainrender.inputs.name_hash import before_hash
from trainrender.lock.updates import matching_patterns
from trainrender.plan.features import SWEEP


class JobStatus(NamedTuple):
    """A JobStatus is how one job of the folder is doing."""

    job: FolderJob
    state: str  # one of diagnosis/states.py
    reason: str  # may hold the cluster's own words, so print it through `printable`
    restarts: int
    outdated: bool
    live: Live | None  # None if it is not applied
    since: str = ""  # one of the cluster's times
    namespace: str = ""  # the job's own, or that of kubectl's context where the cluster's answer shows it


class Leftover(NamedTuple):
    """A Leftover is a JobSet of ours that the folder no longer has."""

    namespace: str
    name: str
    sweep: str
    diagnosis: Diagnosis

    def matches(self, patterns: Sequence[str]) -> bool:
        """Tell whether it may be an earlier version of a job that the patterns name."""
        names = {self.name, _stem(self.name), self.sweep} - {""}
        return bool(matching_patterns(patterns, [self.namespace], names))


class Survey(NamedTuple):
    """A Survey is one look at the cluster."""

    jobs: Sequence[JobStatus]
    notes: Sequence[Finding]  # on what could not be read
    leftovers: Sequence[Leftover] = ()  # in the chosen jobs' namespaces


def survey(kubectl: Kubectl, folder: Folder, chosen: Sequence[FolderJob]) -> Survey:
    """Look at the chosen jobs of the folder. Raises ClusterError."""
    lives: dict[tuple[str, str], Live] = {}
    notes, default = [], ""  # the namespace of kubectl's context, once an answer has shown it
    for namespace in sorted({job.namespace for job in chosen} or {folder.options.namespace or ""}):
        reading = read_namespace(kubectl, namespace)
        notes += reading.notes
        for live in reading.lives:
            lives[live.jobset["metadata"]["namespace"], name_of(live.jobset)] = live
            default = default if namespace else live.jobset["metadata"]["namespace"]

    known = {(job.namespace or default, job.jobset.name) for job in folder.jobs}
    gone = {
        (namespace, name): live
        for (namespace, name), live in lives.items()
        if label(live.jobset, SOURCE) and known.isdisjoint([(namespace, name), ("", name)])
    }
    older, sources = _by_stem(gone), SourceFiles(folder)
    statuses = []
    for job in chosen:
        namespace = job.namespace or default
        if applied := lives.get((namespace, job.jobset.name)):
            status = _applied(job, applied, sources)
        else:
            is_hashed = job.jobset.name != job.name
            status = _not_applied(job, older.get((namespace, job.name, job.sweep)) if is_hashed else None)
        statuses.append(status._replace(namespace=namespace))
    leftovers = [Leftover(*key, label(gone[key].jobset, SWEEP), diagnose(gone[key])) for key in sorted(gone)]
    return Survey(statuses, list(dict.fromkeys(notes)), leftovers)


def _applied(job: FolderJob, live: Live, sources: SourceFiles) -> JobStatus:
    state, reason, restarts, since = diagnose(live)
    if reason.endswith(IN_SOURCE) and (file := sources.of(job)):
        reason = f"{reason.removesuffix(IN_SOURCE)}in {file}"
    return JobStatus(job, state, reason, restarts, is_outdated(job.jobset, live.jobset), live, since)


def _not_applied(job: FolderJob, older: Live | None) -> JobStatus:
    has = f"only its older version {name_of(older.jobset)} ({diagnose(older).state})" if older else "no JobSet for it"
    return JobStatus(job, NOT_APPLIED, f"the cluster has {has}; apply the output folder", 0, bool(older), None)


def _by_stem(lives: Mapping[tuple[str, str], Live]) -> dict[tuple[str, str, str], Live]:
    """Index the newest JobSets by their namespace, the name of the hashed job that they could be, and their sweep."""
    return {
        (namespace, stem, label(live.jobset, SWEEP)): live
        for (namespace, name), live in sorted(lives.items(), key=lambda item: created(item[1].jobset))
        for stem in (name, _stem(name))
    }


def _stem(name: str) -> str:
    return before_hash(name).removesuffix("-")
