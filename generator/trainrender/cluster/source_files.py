"""Look up a job's file and a trial's values, which the outputs don't tell. Broken sources only mean there are none."""

import os
from functools import cached_property

from trainrender.cluster.folder import Folder, FolderJob
from trainrender.documents import Document, Trial
from trainrender.findings import Refusal
from trainrender.findings.log import FindingLog
from trainrender.inputs.classify import is_job
from trainrender.inputs.sweep.trials import expand_sweeps
from trainrender.inputs.sweep.values import spelt
from trainrender.project.files import Files


class SourceFiles:
    """SourceFiles reads a project's sources when it is first asked. It runs no kustomize, so it misses renamed jobs."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def of(self, job: FolderJob) -> str:
        """Return the job's file, or an empty string unless just one could be meant."""
        written = self._by_name.get(job.sweep or job.name, ())
        files = {each.file for each in written if each.namespace == job.namespace}
        files = files or {each.file for each in written if not each.namespace}
        return os.path.normpath(files.pop()) if len(files) == 1 else ""

    def values(self, job: FolderJob) -> str:
        """Spell the values of a trial, as in `LR=1e-4`, or return an empty string."""
        return self._values.get(job.name, "") if job.sweep else ""

    @cached_property
    def _values(self) -> dict[str, str]:
        """Spell each trial's values by its name, which comes from them. So an edited sweep can't give wrong ones."""
        jobs = expand_sweeps([job for jobs in self._by_name.values() for job in jobs], FindingLog())
        return {job.name.removesuffix("-"): spelt(dict(job.values)) for job in jobs if isinstance(job, Trial)}

    @cached_property
    def _by_name(self) -> dict[str, list[Document]]:
        """List the jobs of each name."""
        options, files = self._folder.options, Files(FindingLog())
        paths = [*options.paths, *filter(None, [options.kustomize])] or [
            os.path.dirname(self._folder.config_file) or "."
        ]
        files.leave_out(str(options.output_dir))
        try:
            documents = files.documents(path for path in paths if os.path.isdir(path) or os.path.isfile(path))
        except Refusal:
            return {}
        by_name: dict[str, list[Document]] = {}
        for job in filter(is_job, documents):
            by_name.setdefault(job.name.removesuffix("-"), []).append(job)
        return by_name
