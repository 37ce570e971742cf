"""Learn a project's jobs from its output folder, and choose among them. The sources are not read."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from trainrender.documents import Document
from trainrender.findings import Refusal, finding
from trainrender.findings.log import FindingLog
from trainrender.findings.wording import nearest, shown
from trainrender.lock.updates import matching_patterns
from trainrender.options import Options
from trainrender.plan.features import SWEEP
from trainrender.project import config
from trainrender.project.extends import extend
from trainrender.project.files import Files
from trainrender.project.output_folder.store import read_store


class FolderJob(NamedTuple):
    """A FolderJob is one job or trial, as the output folder has it."""

    namespace: str  # empty if kubectl's context decides
    name: str  # its own, without a hash
    jobset: Document
    sweep: str  # the name of the sweep that it is a trial of, or empty

    @property
    def address(self) -> str:
        """Return the name by which a command finds it."""
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def source_address(self) -> str:
        """Return the address of what is written in the sources, which for a trial is its sweep."""
        return self._replace(name=self.sweep or self.name).address

    def matching(self, patterns: Sequence[str]) -> set[str]:
        """Return the patterns that choose it: by its own name, its JobSet's or its sweep's."""
        names = {self.name, f"{self.name}-", self.jobset.name, *([self.sweep, f"{self.sweep}-"] if self.sweep else [])}
        return matching_patterns(patterns, [self.namespace], names)


class Folder(NamedTuple):
    """A Folder is a project's output folder."""

    config_file: str
    options: Options
    jobs: Sequence[FolderJob]  # in the order of their addresses

    def choose(self, patterns: Sequence[str]) -> list[FolderJob]:
        """Return the jobs that the patterns name, or all if there is none. Raises Refusal if one matches no job."""
        matches = [(job, job.matching(patterns)) for job in self.jobs]
        matched = {pattern for _, found in matches for pattern in found}
        errors = [
            finding(
                "job-not-found", f"{shown(pattern)} matches no job in {self.options.output_dir}", self._fix(pattern)
            )
            for pattern in patterns
            if pattern not in matched
        ]
        if errors:
            raise Refusal(*errors)
        return [job for job, found in matches if found or not patterns]

    def _fix(self, pattern: str) -> str:
        if pattern.endswith((".yaml", ".yml")):
            meant = nearest(Path(pattern).stem, (job.sweep or job.name for job in self.jobs))
            return "name the job and not its file" + (f", as in {meant}" if meant else "")
        meant = nearest(pattern, (job.address if "/" in pattern else job.sweep or job.name for job in self.jobs))
        return (
            f"did you mean {meant}?" if meant else "build a new job first, and quote a pattern; a retired job is gone"
        )


def read_folder(config_file: str | None) -> Folder:
    """Read the output folder of this config, or of the one in the working folder. Raises Refusal."""
    file, files = config_file or config.FILE, Files(FindingLog())
    if not os.path.lexists(file):
        fix = "run this in the project's folder, or pass --config"
        raise Refusal(finding("unreadable", "there is no such config", fix, file))
    options = config.combine(extend(config.from_file(file, files), file, files))
    if not options.output_dir:
        raise Refusal(finding("invalid-config", "names no output folder to learn the jobs from", "set outputDir", file))
    if not os.path.isdir(options.output_dir):
        raise Refusal(finding("unreadable", "there is no such folder", "run `trainrender build`", options.output_dir))
    jobs = []
    for stored in read_store(options.output_dir, [], files, is_project=True).jobs:
        jobset = stored.jobset
        if not jobset.name:
            fix = "restore it from git, or run `trainrender build`"
            raise Refusal(finding("unreadable", "holds no JobSet that can be read", fix, stored.file))
        jobs.append(FolderJob(jobset.namespace, stored.stem, jobset, str(jobset.labels.get(SWEEP, ""))))
    return Folder(file, options, sorted(jobs, key=lambda job: (job.namespace, job.name)))
