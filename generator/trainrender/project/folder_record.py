"""Read and write an output folder's record, which lists the paths that it was rendered from."""

import json
import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import PurePath

from trainrender.documents import dig
from trainrender.findings.log import FindingLog
from trainrender.project.files import Files
from trainrender.project.folder_files import HEADER
from trainrender.yamlio.reader import read_values


def as_recorded(paths: Iterable[str], folder: str) -> set[str]:
    """Spell input paths as the record does: relative to the folder, with links followed, and `-` as it is."""
    real = os.path.realpath(folder)
    return {
        path if path == "-" else PurePath(os.path.relpath(os.path.realpath(path), real)).as_posix() for path in paths
    }


def write_record(inputs: Iterable[str]) -> bytes:
    """Return the record of these inputs."""
    listed = "".join(f"- {json.dumps(path)}\n" for path in sorted(inputs))
    return f"{HEADER}\ninputs:\n{listed}".encode()


def read_record(data: bytes) -> set[str]:
    """Return the inputs of a record, however a formatter has spelt it. A damaged record has none."""
    text = data.decode(errors="replace")
    if entries := re.findall(r"(?m)^- (.*)", text):
        with suppress(ValueError):  # we write JSON's strings, and libyaml refuses some of their escapes
            return {str(json.loads(entry)) for entry in entries}
    values, findings = read_values(text, "")
    inputs = dig(values[0][0], "inputs") if values and not findings else None
    return set(map(str, inputs)) if isinstance(inputs, list) else set()


def missing(inputs: Iterable[str], folder: str) -> list[str]:
    """Return those of the recorded inputs that no longer exist, as paths from the working folder."""
    real = os.path.realpath(folder)
    paths = (os.path.normpath(os.path.join(real, path)) for path in sorted(inputs) if not _is_pipe(path))
    return [os.path.relpath(path) for path in paths if not os.path.exists(path)]


def covers(inputs: Collection[str], recorded: Iterable[str], folder: str) -> bool:
    """Tell whether each of the recorded inputs is among these inputs, or is a folder whose files all are."""
    real = os.path.realpath(folder)

    def is_among_inputs(path: str) -> bool:
        return any(os.path.relpath(each, real) in inputs for each in (PurePath(path), *PurePath(path).parents))

    def is_covered(entry: str) -> bool:
        if _is_pipe(entry):
            return entry in inputs
        path = os.path.normpath(os.path.join(real, entry))
        files = (os.path.realpath(file) for file, _ in Files(FindingLog()).walk([path]))
        return is_among_inputs(path) or all(map(is_among_inputs, files))

    return all(map(is_covered, recorded))


def apart_from(inputs: Collection[str], recorded: Collection[str], folder: str) -> list[str]:
    """Return the recorded inputs as paths from the working folder, unless one is a pipe or overlaps these inputs."""
    real = os.path.realpath(folder)
    ours = [PurePath(os.path.normpath(os.path.join(real, path))) for path in inputs]
    theirs = [PurePath(os.path.normpath(os.path.join(real, path))) for path in recorded]
    overlap = any(one.is_relative_to(other) or other.is_relative_to(one) for one in ours for other in theirs)
    return [] if overlap or any(map(_is_pipe, recorded)) else sorted(map(os.path.relpath, theirs))


def _is_pipe(path: str) -> bool:
    """Tell whether the input was standard input, or the shell's `<(command)`."""
    return path == "-" or bool(re.search(r"(^|/)(proc/\d+|dev)/fd/", path))
