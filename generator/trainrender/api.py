"""This is the Python interface: the function `render` and its `Result`."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from trainrender.documents import NO, YES, Document, Object, YesOrNo, clone, dig
from trainrender.findings import FieldPath, Finding, Refusal, UsageError, finding, has_errors
from trainrender.findings.log import FindingLog
from trainrender.integrations.invocation import Invocation, Request
from trainrender.options import Options
from trainrender.project import config
from trainrender.project.files import Files
from trainrender.project.sources import Sources
from trainrender.yamlio.reader import decode, from_objects, read
from trainrender.yamlio.writer import write_stream


class _HasToDict(Protocol):
    def to_dict(self) -> Any: ...


class _HasModelDump(Protocol):
    def model_dump(self) -> Any: ...


_Item = Mapping[str, Any] | os.PathLike[str] | _HasToDict | _HasModelDump
Source = str | bytes | _Item | Iterable[_Item]

_NAME = "<input>"


class _ResultFields(NamedTuple):
    objects: list[Object]
    findings: list[Finding]


class Result(_ResultFields):
    """A Result holds the rendered objects, as plain data, and the findings. With any error it has no objects."""

    # Where an object that passed through had an unquoted yes or no. In quotes, kubectl would not read it as a boolean.
    _unquoted: Sequence[FieldPath] = ()

    @property
    def ok(self) -> bool:
        """Tell whether no finding is an error."""
        return not has_errors(self.findings)

    def to_yaml(self) -> str:
        """Return the objects as YAML, quoted so that Kubernetes' tools read them right. Stock dumpers don't do that."""
        objects = clone(self.objects) if self._unquoted else self.objects
        for path in self._unquoted:
            if isinstance(word := dig(objects, *path), str) and (word in YES or word in NO):
                dig(objects, *path[:-1])[path[-1]] = YesOrNo(word)
        return write_stream(map(Document, objects))


def render(source: Source, options: Options | None = None, *, seed: bytes | str | None = None) -> Result:
    """Render YAML or JSON text, paths, or objects, as the command does.

    It never raises on bad input, and never changes it. Without a `seed`, that of the environment is used.
    """
    files = Files(FindingLog())
    try:
        settings = config.from_options(options) if options else {}
        if settings.get("output_dir"):
            files.leave_out(settings["output_dir"])
        documents = _read(source, files)
    except Refusal as refusal:
        return Result([], list(refusal.findings))
    invocation = Invocation(Request(overrides=[settings], sources=Sources(documents)), files)
    try:
        rendering = invocation.render(seed=seed)
    except UsageError as error:
        return Result([], [finding("invalid-config", str(error), file="Options")])
    unquoted: list[FieldPath] = []
    result = Result(_plain([document.data for document in rendering.documents], (), unquoted), invocation.findings)
    result._unquoted = unquoted
    return result


def _plain(value: Any, path: FieldPath, unquoted: list[FieldPath]) -> Any:
    """Copy a value with no subclass of str in it, and add the path of each unquoted yes or no to the list."""
    if isinstance(value, dict):
        return {key: _plain(item, (*path, key), unquoted) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, (*path, index), unquoted) for index, item in enumerate(value)]
    if isinstance(value, YesOrNo):
        unquoted.append(path)
    return str(value) if isinstance(value, str) else value


def _read(source: Source, files: Files) -> list[Document]:
    """Return the documents of the source, and log what can't be read. Raises Refusal."""
    if isinstance(source, str | bytes):
        documents, findings = read(source if isinstance(source, str) else decode(source, _NAME), _NAME)
    else:
        source = _as_data(source)  # first, since a model can be iterated too
        items = list(source) if isinstance(source, Iterable) and not isinstance(source, Mapping) else [source]
        paths = [
            os.path.join(".", item) if str(item) == "-" else os.fspath(item)
            for item in items
            if isinstance(item, os.PathLike)
        ]
        documents, findings = from_objects([_as_data(item) for item in items if not isinstance(item, os.PathLike)])
        documents = files.documents(paths) + documents
    if _has_file_name(source):
        fix = "pass a file's name as a pathlib.Path, since a str is read as YAML"
        findings = [found._replace(fix=fix) if found.code == "not-kubernetes" else found for found in findings]
    files.log.add(*findings)
    return documents


def _has_file_name(source: Source) -> bool:
    """Tell whether the source is, or lists, a string that looks like the name of a file."""
    items = source if isinstance(source, list | tuple) else [source]
    return any(isinstance(item, str) and re.fullmatch(r"[\w./\\-]+", item) for item in items)


def _as_data(item: Any) -> Any:
    """Return a model's data, with its fields named as in YAML. Anything else stays as it is."""
    if hasattr(item, "to_dict"):
        return item.to_dict()
    if hasattr(item, "model_dump"):
        is_pydantic = hasattr(type(item), "model_fields")  # whose own names are in snake case
        return item.model_dump(mode="json", by_alias=True, exclude_none=True) if is_pydantic else item.model_dump()
    return item
