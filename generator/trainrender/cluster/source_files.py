"""Find the file in which a job is written, to name it in a reason. Broken sources only mean that there is none."""

import os
from functools import cached_property

from trainrender.cluster.folder import Folder, FolderJob
from trainrender.findings import Refusal
from trainrender.findings.log import FindingLog
from trainrender.inputs.classify import is_job
from trainrender.project.files import Files


class SourceFiles:
    """SourceFiles reads a project's sources when it is first asked. It runs no kustomize, so it misses renamed jobs."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def of(self, job: FolderJob) -> str:
        """Return the job's file, or an empty string unless just one could be meant."""
        written = self._by_name.get(job.sweep or job.name, ())
        files = {file for namespace, file in written if namespace == job.namespace}
        files = files or {file for namespace, file in written if not namespace}
        return os.path.normpath(files.pop()) if len(files) == 1 else ""

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, str]]]:
        """List the namespace and file of the jobs of each name."""
        options, files = self._folder.options, Files(FindingLog())
        paths = [*options.paths, *filter(None, [options.kustomize])] or [
            os.path.dirname(self._folder.config_file) or "."
        ]
        files.leave_out(str(options.output_dir))
        try:
            documents = files.documents(path for path in paths if os.path.isdir(path) or os.path.isfile(path))
        except Refusal:
            return {}
        by_name: dict[str, list[tuple[str, str]]] = {}
        for job in filter(is_job, documents):
            by_name.setdefault(job.name.removesuffix("-"), []).append((job.namespace, job.file))
        return by_name
