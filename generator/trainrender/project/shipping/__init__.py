"""Read the files that a job's `trainrender/files` names.

They end up in git and in the cluster, so a pull request must not be able to name a file of the machine that builds it.
"""

import hashlib
import json
import os
import re
from collections.abc import Collection, Mapping
from functools import cache

from trainrender.documents import Document, Shipment, ShippedFile
from trainrender.findings import FieldPath, Refusal
from trainrender.findings.log import FindingLog
from trainrender.findings.wording import shown
from trainrender.kube.limits import MAX_ANNOTATION_BYTES, MAX_DATA_BYTES
from trainrender.outputs.files import config_map_content
from trainrender.plan.features import FILES
from trainrender.project.files import Files
from trainrender.project.shipping.bounds import Bounds
from trainrender.project.shipping.committed import CommittedOnly
from trainrender.project.shipping.fault import ShippingError
from trainrender.project.shipping.finder import MOST_FILES, Finder, base_name
from trainrender.project.shipping.modes import Modes
from trainrender.yamlio.embedded import with_parsed_annotation

_PATH: FieldPath = ("metadata", "annotations", FILES)
_ROOM_FOR_METADATA = 2048


class Shipper:
    """A Shipper reads the files of one run's jobs, and those that several jobs name only once."""

    def __init__(self, files: Files, config_file: str | None, trusts_file_names: bool) -> None:
        """Remember where to read. The items of a ResourceList only claim their file names, so those are not trusted."""
        self._files = files
        self._bounds = Bounds(files, config_file, trusts_file_names)
        self._finder = Finder(files)
        self._committed = CommittedOnly()
        self._modes = Modes()
        self._found: dict[tuple[str, str], dict[str, str]] = {}  # by the job's folder and annotation
        self._content = cache(self._read_content)
        self._shipment = cache(self._read_shipment)

    def ship(self, job: Document, log: FindingLog) -> None:
        """Give the job its files, or log why not."""
        if job.annotations[FILES] in ("", None):
            return
        try:
            paths = self._paths(job)
            job.shipment, size = self._shipment(tuple(paths.items()))
        except ShippingError as error:
            log.add(*error.refusal(job, _PATH).findings)
        except Refusal as refusal:
            log.add(*refusal.findings)
        else:
            if size > MAX_ANNOTATION_BYTES - _ROOM_FOR_METADATA:
                message = f"they take {size:,} bytes, too many for the annotation that a client-side apply adds"
                fix = "use kubectl apply --server-side, and annotate the job trainrender/ignore: large-files"
                log.add(job.finding("large-files", _PATH, message, fix))

    def _paths(self, job: Document) -> dict[str, str]:
        """Return the real path of each file, by its path within /code. Raises Refusal, or ShippingError."""
        top = self._bounds.top_for(job.file)
        folder = os.path.realpath(os.path.dirname(job.file))
        if (key := (folder, repr(job.annotations[FILES]))) not in self._found:
            self._found[key] = self._find(with_parsed_annotation(job, FILES), folder, top)
        if not self._files.top:
            self._committed.check(job.file, self._found[key])
        return self._found[key]

    def _find(self, author: Document, folder: str, top: str) -> dict[str, str]:
        paths: dict[str, str] = {}
        for place, value in _entries(author.annotations[FILES]).items():
            try:
                entry = _checked_entry(value, taken={name.partition("/")[0] for name in paths})
                found = self._finder.files_of(entry, folder, top)
                paths |= found
                _check_count(entry, len(found), len(paths))
            except ShippingError as error:
                raise error.refusal(author, place) from None
        if not paths:
            raise ShippingError("invalid-value", "names no file", "remove it")
        return dict(sorted(paths.items()))

    def _read_shipment(self, paths: Collection[tuple[str, str]]) -> tuple[Shipment, int]:
        """Return the files, and their size in a JSON copy of their ConfigMap."""
        # Line ends may be half of a text, and what is larger still need not be read.
        _check_size({name: os.path.getsize(path) for name, path in paths}, 2 * MAX_DATA_BYTES)
        files = {name: ShippedFile(_key(name), *self._content(path)) for name, path in paths}
        _check_size({name: len(file.data) for name, file in files.items()}, MAX_DATA_BYTES)
        shipment = Shipment(files, _digest(files))
        return shipment, _size_as_json(shipment)

    def _read_content(self, path: str) -> tuple[bytes, bool]:
        """Return a file's bytes, with Unix line ends if it is text, and whether it is executable."""
        data = self._files.read_bytes(path)
        return data.replace(b"\r\n", b"\n") if _is_text(data) else data, self._modes.is_executable(path)


def _entries(named: object) -> dict[FieldPath, object]:
    """Return each entry of the annotation by its place."""
    if isinstance(named, list):
        return {(*_PATH, index): each for index, each in enumerate(named)}
    return {_PATH: named}


def _checked_entry(entry: object, taken: Collection[str]) -> str:
    if not (isinstance(entry, str) and entry):
        message = f"must be a path or a list of paths, not {shown(entry)}"
        raise ShippingError("wrong-type", message, "write it like ./train.py")
    if os.path.isabs(entry):
        raise ShippingError("outside-repository", f"{shown(entry)} is an absolute path", "start from the job's folder")
    if (base := base_name(entry)) == "." or base.startswith(".."):
        message = f"{shown(entry)} has no name to appear under in /code"
        raise ShippingError("invalid-value", message, "name the files or folders, with / between a path's parts")
    if base in taken:
        message = f"two paths would both be /code/{base}"
        raise ShippingError("duplicate-entry", message, "name the folder above one of them")
    return entry


def _check_count(entry: str, own: int, total: int) -> None:
    if not own:
        raise ShippingError(
            "invalid-value", f"{shown(entry)} holds no file", "hidden and git-ignored ones are left out"
        )
    if total > MOST_FILES:
        raise ShippingError("limit-exceeded", f"a job may bring at most {MOST_FILES:,} files", "put some in the image")


def _check_size(sizes: Mapping[str, int], most: int) -> None:
    if (total := sum(sizes.values())) > most:
        largest = ", ".join(f"{name} ({sizes[name]:,})" for name in sorted(sizes, key=lambda name: -sizes[name])[:3])
        message = f"they have {total:,} bytes, and a ConfigMap holds 1 MiB; the largest are {largest}"
        raise ShippingError("limit-exceeded", message, "keep data on a volume, and libraries in the image")


def _is_text(data: bytes) -> bool:
    """Judge as git does, which converts the line ends of just these files: no NUL, no lone CR, few other controls."""
    if re.search(rb"\0|\r(?!\n)", data):
        return False
    controls = len(re.findall(rb"[\x01-\x07\x0b\x0e-\x1a\x1c-\x1f\x7f]", data.removesuffix(b"\x1a")))
    return controls <= (len(data) - controls - data.count(b"\r") - data.count(b"\n")) // 128


def _key(name: str) -> str:
    """Return a path's key in the ConfigMap. One that had to be changed gets a digest, so that no two are alike."""
    key = re.sub(r"[^-._a-zA-Z0-9]", "_", name)
    return key if key == name and len(key) <= 253 else f"{hashlib.sha256(name.encode()).hexdigest()[:8]}-{key[-200:]}"


def _size_as_json(shipment: Shipment) -> int:
    text = json.dumps(config_map_content(shipment), ensure_ascii=False, separators=(",", ":"))
    return len(text.encode()) + 5 * len(re.findall("[<>&]", text))  # Go writes each of these as six characters


def _digest(files: Mapping[str, ShippedFile]) -> str:
    """Digest the files' paths, contents and modes. Never change this: name hashes and the lock are made from it."""
    listing = [[name, hashlib.sha256(file.data).hexdigest(), file.is_executable] for name, file in files.items()]
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
