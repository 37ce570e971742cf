"""Read and write an output folder's record, which lists the paths that it was rendered from."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import PurePath

from trainrender.documents import dig
from trainrender.findings.log import FindingLog
from trainrender.project.files import RECORD, Files
from trainrender.project.output_folder.files import HEADER
from trainrender.project.writing import Content
from trainrender.yamlio.reader import read_values


class Record:
    """A Record holds the paths that a folder was rendered from, beside the inputs of this run.

    It spells both relative to the folder, with links followed, and `-` as it is.
    """

    def __init__(self, folder: str, inputs: Sequence[str], present: Mapping[str, Content]) -> None:
        self.path = os.path.join(folder, RECORD)
        self._folder = os.path.realpath(folder)
        self._recorded = _read(present[self.path].data) if self.path in present else set()
        self._inputs = {path if path == "-" else self._relative(os.path.realpath(path)) for path in inputs}

    @property
    def is_empty(self) -> bool:
        """Tell whether the folder has no record, or a damaged one."""
        return not self._recorded

    @property
    def has_same_inputs(self) -> bool:
        """Tell whether the folder was rendered from just the inputs of this run."""
        return self._recorded == self._inputs

    @property
    def paths(self) -> list[str]:
        """List the recorded files and folders, as absolute paths."""
        return [self._absolute(path) for path in sorted(self._recorded) if not _is_pipe(path)]

    @property
    def beyond_inputs(self) -> list[str]:
        """List the recorded paths that lie in none of the inputs. This doesn't look at the disk."""
        others = sorted(self._recorded - self._inputs)
        return [path for path in others if _is_pipe(path) or not self._is_input(self._absolute(path))]

    def is_of_other_sources(self) -> bool:
        """Tell whether the folder was rendered from sources that still exist, and these inputs are no part of them."""
        recorded = set(self.paths)
        inputs = (PurePath(self._absolute(path)) for path in self._inputs - self._recorded)
        are_new = any(recorded.isdisjoint(map(str, path.parents)) for path in inputs)
        return are_new and any(_is_pipe(path) or os.path.exists(self._absolute(path)) for path in self.beyond_inputs)

    def gone(self) -> list[str]:
        """List the recorded paths that no longer exist, as paths from the working folder."""
        return [os.path.relpath(path) for path in self.paths if not os.path.exists(path)]

    def is_covered(self) -> bool:
        """Tell whether the inputs take in every file of the recorded paths."""
        return not any(_is_pipe(path) or self._has_other_files(self._absolute(path)) for path in self.beyond_inputs)

    def renewed(self) -> bytes:
        """Return the text of a record of this run's inputs."""
        listed = "".join(f"- {json.dumps(path)}\n" for path in sorted(self._inputs))
        return f"{HEADER}\ninputs:\n{listed}".encode()

    def _has_other_files(self, path: str) -> bool:
        return not all(self._is_input(os.path.realpath(file)) for file, _ in Files(FindingLog()).walk([path]))

    def _is_input(self, path: str) -> bool:
        return any(self._relative(each) in self._inputs for each in (PurePath(path), *PurePath(path).parents))

    def _absolute(self, recorded: str) -> str:
        return os.path.normpath(os.path.join(self._folder, recorded))

    def _relative(self, path: str | PurePath) -> str:
        return PurePath(os.path.relpath(path, self._folder)).as_posix()


def _read(data: bytes) -> set[str]:
    """Return the paths of a record, however a formatter has spelt it. A damaged record has none."""
    text = data.decode(errors="replace")
    if entries := re.findall(r"(?m)^- (.*)", text):
        with suppress(ValueError):  # we write JSON's strings, and libyaml refuses some of their escapes
            return {str(json.loads(entry)) for entry in entries}
    values, findings = read_values(text, "")
    inputs = dig(values[0][0], "inputs") if values and not findings else None
    return set(map(str, inputs)) if isinstance(inputs, list) else set()


def _is_pipe(path: str) -> bool:
    """Tell whether the input was standard input, or the shell's `<(command)`."""
    return path == "-" or bool(re.search(r"(^|/)(proc/\d+|dev)/fd/", path))
