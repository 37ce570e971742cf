"""Make the scratch folder of a run, and afterwards keep only what the job has written there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trainrender.findings import Refusal, finding
from trainrender.local.processes import LocalRun


@contextmanager
def scratch_folder(path: str, run: LocalRun) -> Iterator[None]:
    """Hold the folder ready while the block runs. It is gone afterwards, unless it has results. Raises Refusal."""
    try:
        try:
            _make(path, run)
        except OSError as error:
            raise Refusal(finding("unwritable", f"can't be made: {error.strerror}", file=error.filename)) from None
        yield
    finally:
        _clear(path, run)


def _make(path: str, run: LocalRun) -> None:
    os.mkdir(path, 0o700)
    for name, (data, is_executable) in run.volumes.files.items():
        file = Path(name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        file.chmod(0o555 if is_executable else 0o444)
    for link, target in run.volumes.links.items():
        os.symlink(target, link)
    for folder in (*run.volumes.folders, *(process.folder for process in run.processes)):
        os.makedirs(folder, exist_ok=True)
    for folder in _read_only_folders(run):  # so that a job which writes there fails here, and not in the cluster
        os.chmod(folder, 0o555)


def _read_only_folders(run: LocalRun) -> set[str]:
    return {os.path.dirname(name) for name in run.volumes.files}


def _clear(path: str, run: LocalRun) -> None:
    for folder in _read_only_folders(run):
        with suppress(OSError):
            os.chmod(folder, 0o755)
            shutil.rmtree(os.path.join(folder, "__pycache__"))  # which root can write all the same
    for name in (*run.volumes.files, *run.volumes.links):
        with suppress(OSError):
            os.remove(name)
    for folder, _, _ in os.walk(path, topdown=False):
        with suppress(OSError):  # it is not empty
            os.rmdir(folder)
