"""Read the user's files, folders and standard input."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from trainrender.documents import TOOL_GROUPS, Document
from trainrender.findings import Finding, Refusal, finding
from trainrender.findings.log import FindingLog
from trainrender.yamlio.loader import AliasBudget
from trainrender.yamlio.reader import MAX_BYTES, TOO_LARGE, decode, encoding_of, read

STDIN = "<stdin>"
RECORD = ".trainrender"  # marks an output folder
SUFFIXES = (".yaml", ".yml", ".json")
OUTSIDE = "leads outside the repository, or can't be followed to its end"
STAY_WITHIN = "keep links and paths within it"
SOURCES, OUTPUTS = "sources", "outputs"  # the roles of the folders that a team may check out in part

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class Place(NamedTuple):
    """A Place is a path that a run has looked at, whether or not anything was there."""

    path: str
    is_folder: bool = False
    suffixes: tuple[str, ...] = ("",)  # of the files that are read below it
    role: str = ""


class Files:
    """Files reads all the input of one run, within one limit on its size and one on its aliases.

    Nothing outside the root is read, and nothing inside the output folder unless the user names it.
    """

    def __init__(self, log: FindingLog, root: str | None = None) -> None:
        self.log = log
        self._root = root and os.path.realpath(root)
        self._output_dir: str | None = None
        self._bytes_left = MAX_BYTES
        self.aliases = AliasBudget()
        self.places: list[Place] = []
        self.top = self._root  # of the repository, if git is not to be asked about it

    @property
    def is_confined(self) -> bool:
        """Tell whether there is a root."""
        return bool(self._root)

    def leave_out(self, output_dir: str) -> None:
        """From now on, skip this folder when it turns up inside another."""
        self._output_dir = os.path.realpath(output_dir) if self.allows(output_dir) else None

    def documents(self, paths: Iterable[str], config_file: str | None = None) -> list[Document]:
        """Read the objects of these files and folders. What can't be read is logged and left out."""
        documents = []
        for path, named in self.walk(paths):
            if path == config_file:
                continue
            try:
                raw = self.read_bytes(path)
                if named or _looks_like_kubernetes(raw):
                    documents += self._parse(raw, STDIN if path == "-" else path, named)
            except Refusal as refusal:
                self.log.add(*refusal.findings)
        return documents

    def strict_documents(self, path: str) -> list[Document]:
        """Read the objects of one file. Raises Refusal at any fault."""
        documents, findings = read(self.text(path), path, self.aliases)
        if findings:
            raise Refusal(*findings)
        return documents

    def walk(
        self, paths: Iterable[str], suffixes: tuple[str, ...] = SUFFIXES, once: bool = True
    ) -> Iterator[tuple[str, bool]]:
        """Yield each file, and whether it was named rather than found.

        With `once`, a file comes under one name only.
        """
        seen: set[str] = set()
        for path in paths:
            is_folder = path != "-" and self.allows(path) and os.path.isdir(path)
            for file, known in self._below(path, suffixes, seen) if is_folder else [(path, "")]:
                real = (known or _real(file)) if self.allows(file) else file  # which is refused, wherever it leads
                if (real not in seen or not once) and self._bytes_left >= 0 and not self.aliases.is_spent:
                    seen.add(real)
                    yield file, not is_folder

    def text(self, path: str) -> str:
        """Return a file's text. Raises Refusal."""
        return decode(self.read_bytes(path), path)

    def read_bytes(self, path: str) -> bytes:
        """Return a file's bytes, or those of standard input for `-`. Raises Refusal."""
        self.confine(path)
        try:
            if path == "-":
                return self._limited(sys.stdin.buffer, STDIN) if sys.stdin else b""
            self._look_at(path)
            with open(path, "rb") as file:
                data = self._limited(file, path)
        except (OSError, ValueError) as error:
            raise Refusal(unreadable(path, error)) from None
        refuse_lfs_pointer(data, path)
        return data

    def names_in(self, folder: str) -> list[str]:
        """List all that a folder holds. Raises Refusal."""
        self.confine(folder)
        self.places.append(Place(folder, is_folder=True))
        try:
            return sorted(os.listdir(folder))
        except OSError as error:
            raise Refusal(unreadable(folder, error)) from None

    def is_output_folder(self, folder: str) -> bool:
        """Tell whether this run or another writes to the folder."""
        return os.path.realpath(folder) == self._output_dir or os.path.lexists(os.path.join(folder, RECORD))

    def exists(self, path: str) -> bool:
        """Tell whether the path leads to something within the root."""
        if not self.allows(path):
            return False
        self._look_at(path)
        return os.path.exists(path)

    def confine(self, path: str) -> None:
        """Raise Refusal if the path leads outside the root, the same whether or not it exists."""
        if not self.allows(path):
            raise Refusal(finding("outside-repository", OUTSIDE, STAY_WITHIN, path))

    def allows(self, path: str) -> bool:
        """Tell whether the path stays within the root, if there is one."""
        if not self._root:
            return True

        from trainrender.project.containment import stays_within

        return stays_within(path, self._root)

    def real_path(self, path: str) -> str:
        """Return the absolute path, with no link in it, of something that exists within the root. Raises Refusal."""
        self.confine(path)
        self._look_at(path)
        try:
            return os.path.realpath(path, strict=True)
        except (OSError, ValueError) as error:
            raise Refusal(unreadable(path, error)) from None

    def _look_at(self, path: str) -> None:
        if "\0" not in path and not os.path.isdir(path):
            self.places.append(Place(path))

    def _limited(self, file: BinaryIO, name: str) -> bytes:
        chunks = []
        while self._bytes_left >= 0 and (chunk := file.read(2**16)):
            chunks.append(chunk)
            self._bytes_left -= len(chunk)
        if self._bytes_left < 0:
            raise Refusal(finding("limit-exceeded", TOO_LARGE, file=name))
        return b"".join(chunks)

    def _below(self, folder: str, suffixes: tuple[str, ...], seen: set[str]) -> Iterator[tuple[str, str]]:
        """Yield each file below the folder, with its real path."""
        if (real := os.path.realpath(folder)) in seen:
            return
        seen.add(real)
        self.places.append(Place(folder, True, suffixes))
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            self.log.add(unreadable(folder, error))
            return
        left_out = self._output_dir if self._output_dir and not _lies_in(real, self._output_dir) else None
        for name in names:
            path = name if folder == "." else os.path.join(folder, name)
            if name.startswith("."):
                continue
            if (is_link := os.path.islink(path)) and not self.allows(path):
                yield path, ""  # to be refused
                continue
            target = os.path.realpath(path) if is_link else os.path.join(real, name)
            if left_out and _lies_in(target, left_out):
                continue
            if os.path.isdir(path):
                if not os.path.lexists(os.path.join(path, RECORD)):
                    yield from self._below(path, suffixes, seen)
            elif name.lower().endswith(suffixes) and (os.path.isfile(path) or not os.path.exists(path)):
                yield path, target  # a broken link too, to be reported
            elif is_link and not os.path.exists(path):  # the checkout may lack the folder that it leads to
                self.places.append(Place(path, True, suffixes))

    def _parse(self, raw: bytes, name: str, named: bool) -> list[Document]:
        documents, findings = read(decode(raw, name), name, self.aliases)
        if named:
            self.log.add(*findings)
            return documents
        self.log.add(*(found for found in findings if found.code != "not-kubernetes"))
        return [document for document in documents if _is_manifest(document)]


def is_within(path: str, real_folder: str) -> bool:
    """Tell whether the path, with its links followed, is the folder or lies in it. The path need not exist.

    This guesses at what it can't follow, so use `containment.stays_within` to decide what may be read.
    """
    return _lies_in(_real(path), real_folder)


def _lies_in(real_path: str, real_folder: str) -> bool:
    return os.path.join(real_path, "").startswith(os.path.join(real_folder, ""))


def _real(path: str) -> str:
    return path if "\0" in path else os.path.realpath(path)


def _looks_like_kubernetes(raw: bytes) -> bool:
    """Tell whether a file may hold a manifest. A folder may hold any YAML, even some that we can't parse."""
    text = raw.decode(encoding_of(raw), errors="replace")
    return "apiVersion" in text or bool(re.search(r"(?ai)kubeflow\.org/v|kind\W+(?:\w+job|\w*trainingruntime)\b", text))


def _is_manifest(document: Document) -> bool:
    if "kubeflow" in document.api_version or document.kind.lower().endswith(("job", "trainingruntime")):
        return "metadata" in document.data or "spec" in document.data  # even if half written
    is_object = "metadata" in document.data or document.group == "trainrender"
    return bool(document.kind and document.api_version and is_object) and document.group not in TOOL_GROUPS


def refuse_lfs_pointer(data: bytes, path: str) -> None:
    """Raise Refusal if a file's bytes only stand for its content. It would pass for a file with nothing in it."""
    if data.startswith(_LFS_POINTER):
        raise Refusal(finding("unreadable", "is a Git LFS pointer, and not the file", "run `git lfs pull`", path))


def unreadable(path: str, error: Exception) -> Finding:
    """Make the finding for a file that the system would not give us."""
    return finding("unreadable", f"can't be read: {getattr(error, 'strerror', None) or error}", file=path)
