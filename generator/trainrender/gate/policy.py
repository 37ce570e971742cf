"""Find which parts of a project's policy a change edits. Under the lock, no job's verdict shows that."""

import os
from collections.abc import Sequence
from contextlib import suppress

from trainrender.findings import Refusal
from trainrender.findings.log import FindingLog
from trainrender.gate.before import Before
from trainrender.inputs.trainjob.catalog import is_runtime
from trainrender.integrations.invocation import Invocation
from trainrender.options import Options
from trainrender.project import config
from trainrender.project.extends import read_options
from trainrender.project.files import Files

PARTS = ("config", "rules", "templates", "runtimes")


def changed_policy(before: Before, after: Invocation) -> list[str]:
    """Name the parts that differ. A project that only moves changes none."""
    if not (before.request and before.request.config_file and after.request.config_file):
        return []
    files = [each.file for each in after.documents if is_runtime(each) and os.path.isfile(each.file)]
    among_sources = sorted({os.path.relpath(file, after.request.project) for file in files})
    new = _policy(after.request.config_file, Files(FindingLog()), among_sources)
    old = _policy(before.request.config_file, before.snapshot.fresh(), among_sources)
    return [part for part in PARTS if old.get(part) != new.get(part)]


def _policy(config_file: str, files: Files, among_sources: Sequence[str]) -> dict[str, object]:
    """Return each part in a form that can be compared, as far as it can be read."""
    project, parts = os.path.dirname(config_file) or ".", dict[str, object]()
    with suppress(Refusal):
        options = read_options(config_file, files)
        parts["config"] = _relative(options, project)
        parts["rules"] = _texts(options.rules, files)
        parts["templates"] = _texts(options.templates or (), files)
        documents = files.documents([*options.runtimes, *(os.path.join(project, file) for file in among_sources)])
        parts["runtimes"] = {str(each): each.data for each in documents if is_runtime(each)}
    return parts


def _relative(options: Options, project: str) -> dict[str, object]:
    settings: dict[str, object] = options._asdict()
    for field in settings.keys() & config.PATH_FIELDS:
        paths = [value] if isinstance(value := getattr(options, field), str) else value or ()
        settings[field] = [os.path.relpath(path, project) for path in paths if path]
    return settings


def _texts(folders: Sequence[str], files: Files) -> list[dict[str, list[str]]]:
    return [
        {
            os.path.relpath(path, folder): files.text(path).splitlines()
            for path, is_named in files.walk([folder], (".j2",), once=False)
            if not is_named
        }
        for folder in folders
    ]
