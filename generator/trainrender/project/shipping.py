"""Read the files that a job's `trainrender/files` names.

They end up in git and in the cluster, so a pull request must not be able to name a file of the machine that builds it.
"""

import hashlib
import json
import os
import re
import stat
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import PurePath

from trainrender.documents import Document, Shipment, ShippedFile
from trainrender.findings import FieldPath, Refusal
from trainrender.findings.log import FindingLog
from trainrender.findings.wording import shown
from trainrender.kube.limits import MAX_ANNOTATION_BYTES, MAX_DATA_BYTES
from trainrender.plan.features import FILES
from trainrender.project import config
from trainrender.project.containment import stays_within
from trainrender.project.files import Files
from trainrender.project.git.program import ignored_paths
from trainrender.yamlio.embedded import with_parsed_annotation

MOST_FILES = 1000  # as each is listed in the JobSet too

_PATH: FieldPath = ("metadata", "annotations", FILES)
_MOST_FOLDERS = 10_000
_ROOM_FOR_METADATA = 2048
_BINARY = rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]"  # no text has these


class _Fault(Exception):
    """A _Fault is something wrong with the files, as a finding's code, message and fix."""


class Shipper:
    """A Shipper reads the files of one run's jobs, and those that several jobs name only once."""

    def __init__(self, files: Files, config_file: str | None, trusts_file_names: bool) -> None:
        """Remember where to read. The items of a ResourceList only claim their file names, so those are not trusted."""
        self._files = files
        self._config_file = config_file
        self._trusts_file_names = trusts_file_names
        self._ignored = cache(ignored_paths)
        self._shipments: dict[tuple[str, str], Shipment] = {}

    def ship(self, job: Document, log: FindingLog) -> None:
        """Give the job its files, or log why not."""
        if job.annotations[FILES] in ("", None):
            return
        try:
            key = os.path.dirname(job.file), str(job.annotations[FILES])
            job.shipment = self._shipments[key] = self._shipments.get(key) or self._read(job)
        except Refusal as refusal:
            log.add(*refusal.findings)
        except _Fault as fault:
            log.add(job.finding(fault.args[0], _PATH, *fault.args[1:]))
        if job.shipment and (size := _size_as_json(job.shipment)) > MAX_ANNOTATION_BYTES - _ROOM_FOR_METADATA:
            message = f"they take {size:,} bytes, too many for the annotation that a client-side apply adds"
            log.add(job.finding("large-files", _PATH, message, "use kubectl apply --server-side, and ignore this"))

    def _read(self, job: Document) -> Shipment:
        """Read all that the job names. Raises Refusal, or _Fault."""
        top, paths = self._top(job), dict[str, str]()
        author = with_parsed_annotation(job, FILES)
        named = author.annotations[FILES]
        entries = (
            {(*_PATH, index): each for index, each in enumerate(named)} if isinstance(named, list) else {_PATH: named}
        )
        for place, name in entries.items():
            try:
                paths |= self._find(name, os.path.dirname(job.file), top, paths)
            except _Fault as fault:
                raise Refusal(author.finding(fault.args[0], place, *fault.args[1:])) from None
        if not paths:
            raise _Fault("invalid-value", "names no file", "remove it")
        # Line ends may be half of a text, and what is larger still need not be read.
        _check_size({name: os.path.getsize(path) for name, path in paths.items()}, 2 * MAX_DATA_BYTES)
        files = {name: self._file(name, paths[name]) for name in sorted(paths)}
        _check_size({name: len(file.data) for name, file in files.items()}, MAX_DATA_BYTES)
        return Shipment(files, _digest(files))

    def _top(self, job: Document) -> str:
        """Return the real folder that the job's paths must stay within: its repository, or else its project."""
        start = os.path.dirname(job.file) if self._trusts_file_names else ""
        above = [str(each) for each in PurePath(os.path.realpath(start), "_").parents]
        marked = (each for mark in (".git", config.FILE) for each in above if os.path.lexists(os.path.join(each, mark)))
        own = os.path.realpath(os.path.dirname(self._config_file or ""))
        top = self._files.top or next(marked, own if own in above and own != above[-1] else above[0])
        if not (job.file and not job.file.startswith("<") and stays_within(job.file, top) and os.path.isfile(job.file)):
            fix = "give trainrender the job's file, or mount a ConfigMap of the files with trainrender/mounts"
            raise _Fault("not-supported", "starts from the job's file, and this job comes from a stream", fix)
        return top

    def _find(self, name: object, folder: str, top: str, earlier: Mapping[str, str]) -> dict[str, str]:
        """Return the path here of each file that one entry names, by its path within /code."""
        base = _base_name(name, taken={path.partition("/")[0] for path in earlier})
        room = MOST_FILES - len(earlier)
        found = dict(islice(self._walk(os.path.join(folder, str(name)), base, top), room + 1))
        if not found:
            raise _Fault("invalid-value", f"{shown(name)} holds no file", "hidden and git-ignored ones are left out")
        if len(found) > room:
            raise _Fault("limit-exceeded", f"a job may bring at most {MOST_FILES:,} files", "put some in the image")
        return found

    def _walk(self, start: str, base: str, top: str) -> Iterator[tuple[str, str]]:
        """Yield the path within /code and the path here of each file at or below the start."""
        waiting = [(start, base)]
        for _ in range(_MOST_FOLDERS + MOST_FILES):
            if not waiting:
                return
            path, name = waiting.pop()
            if _is_file(path, name, top, self._files):
                yield name, path
                continue
            ignored = set() if self._files.top else self._ignored(top)
            real = PurePath(os.path.realpath(path))
            for entry in () if ignored.intersection(map(str, (real, *real.parents))) else self._files.names_in(path):
                below = os.path.join(path, entry)
                is_left_out = entry.startswith(".") or entry == "__pycache__" or str(real / entry) in ignored
                if not (is_left_out or (stays_within(below, top) and self._files.is_output_folder(below))):
                    waiting.append((below, f"{name}/{entry}"))
        raise _Fault(
            "limit-exceeded", f"{shown(base)} has more than {_MOST_FOLDERS:,} folders", "look for a loop of links"
        )

    def _file(self, name: str, path: str) -> ShippedFile:
        data = self._files.read_bytes(path)
        data = data if re.search(_BINARY, data) else data.replace(b"\r\n", b"\n")
        key = re.sub(r"[^-._a-zA-Z0-9]", "_", name)
        if key != name or len(key) > 253:  # so that no two paths get one key
            key = f"{hashlib.sha256(name.encode()).hexdigest()[:8]}-{key[-200:]}"
        return ShippedFile(key, data, bool(os.stat(path).st_mode & stat.S_IXUSR))


def _base_name(name: object, taken: set[str]) -> str:
    if not (isinstance(name, str) and name):
        raise _Fault("wrong-type", f"must be a path or a list of paths, not {shown(name)}", "put a path in quotes")
    if os.path.isabs(name):
        raise _Fault("outside-repository", f"{shown(name)} is an absolute path", "start from the job's own folder")
    if (base := os.path.basename(name.rstrip("/"))) == "." or base.startswith(".."):
        raise _Fault(
            "invalid-value", f"{shown(name)} has no name to appear under in /code", "name the files or folders"
        )
    if base in taken:
        raise _Fault("duplicate-entry", f"two paths would both be /code/{base}", "name the folder above one of them")
    return base


def _is_file(path: str, name: str, top: str, files: Files) -> bool:
    """Tell a file from a folder. Raises _Fault for anything else, and for what may not be published."""
    if not stays_within(path, top):
        raise _Fault("outside-repository", f"{shown(name)} leads outside the repository or project", "copy it in")
    if ".git" in (part.lower() for part in PurePath(os.path.relpath(os.path.realpath(path), top)).parts):
        raise _Fault("outside-repository", f"{shown(name)} lies in .git", "remove it")
    if not name.isprintable():
        raise _Fault("invalid-name", f"{shown(name)} has a character that can't be printed", "rename it")
    if not files.exists(path):
        raise _Fault(
            "unreadable", f"there is no {shown(os.path.normpath(name))} there", "start from the job's own folder"
        )
    if not (os.path.isfile(path) or os.path.isdir(path)):
        raise _Fault("unreadable", f"{shown(name)} is neither a file nor a folder", "remove it")
    return os.path.isfile(path)


def _check_size(sizes: Mapping[str, int], most: int) -> None:
    if (total := sum(sizes.values())) > most:
        largest = ", ".join(f"{name} ({sizes[name]:,})" for name in sorted(sizes, key=lambda name: -sizes[name])[:3])
        message = f"they have {total:,} bytes, and a ConfigMap holds 1 MiB; the largest are {largest}"
        raise _Fault("limit-exceeded", message, "keep data on a volume, and libraries in the image")


def _size_as_json(shipment: Shipment) -> int:
    """Estimate the bytes of the files in a JSON copy of their ConfigMap, where Go also escapes <, > and &."""
    size = 0
    for key, data, _ in shipment.files.values():
        escapes = len(re.findall(rb'["\\\n\t]', data)) + 5 * len(re.findall(rb"[<>&]", data))
        size += len(key) + 6 + (len(data) * 4 // 3 + 4 if re.search(_BINARY, data) else len(data) + escapes)
    return size


def _digest(files: Mapping[str, ShippedFile]) -> str:
    """Digest the files' paths, contents and modes. Never change this: name hashes and the lock are made from it."""
    listing = [[name, hashlib.sha256(file.data).hexdigest(), file.is_executable] for name, file in files.items()]
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
