"""Hold a Kubernetes object together with the place that it came from."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from trainrender.findings import Fault, FieldPath, Finding, finding
from trainrender.findings.wording import describe, dotted, shown

Object = dict[str, Any]
Move = tuple[FieldPath, FieldPath]  # where a field is now, and where the user wrote it

SOURCE = "trainrender/source"
LOCK = "trainrender/lock"
PREVIOUS_NAMES = "internal.config.kubernetes.io/previousNames"
LOCAL_CONFIG = "config.kubernetes.io/local-config"
TOOL_GROUPS = ("kustomize.config.k8s.io", "kpt.dev", "skaffold")  # whose objects configure a local tool
PLACEHOLDER = r"\$\{\w+[^}]{0,80}\}|\{\{.{0,80}?\}\}|\A\$\w+\Z"
EXPAND_FIRST = "run envsubst or helm template first, and pipe the result to trainrender"
YES = frozenset(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON"))
NO = frozenset(("n", "N", "no", "No", "NO", "off", "Off", "OFF"))
_ATOMS = frozenset((str, int, bool))


class YesOrNo(str):
    """A YesOrNo is an unquoted word such as yes, no, on or off.

    kubectl reads it as a boolean and kustomize as a string, so the type of its field decides.
    """


class Origin(Protocol):
    """An Origin is the text that a document was read from."""

    def line(self, path: FieldPath) -> int | None:
        """Return the line of the deepest part of the path that the text has."""

    def text(self) -> str | None:
        """Return the document as it was written, or None if that text can't stand alone."""


class ShippedFile(NamedTuple):
    """A ShippedFile is one that a job brings along."""

    key: str  # in the ConfigMap
    data: bytes
    is_executable: bool


class Shipment(NamedTuple):
    """A Shipment holds the files that a job's `trainrender/files` names. They are part of its source."""

    files: Mapping[str, ShippedFile]  # by their paths within /code, in order
    digest: str


class Document:
    """A Document is one object, with its file and origin.

    The data may be anything that the user wrote, so a name or kind of the wrong type reads as empty here.
    """

    def __init__(self, data: Object, file: str = "", origin: Origin | None = None, moves: Sequence[Move] = ()) -> None:
        self.data = data
        self.file = file
        self.origin = origin
        self.moves = moves
        self.renamed_from: Sequence[str] = ()  # set by our own run of kustomize, which leaves no annotation of that
        self.shipment: Shipment | None = None  # set by whoever has read the job's file
        self.metadata = metadata = as_mapping(data.get("metadata"))
        self.api_version = _text(data.get("apiVersion"))
        self.kind = _text(data.get("kind"))
        self.name = _text(metadata.get("name")) or _text(metadata.get("generateName"))
        self.namespace = _text(metadata.get("namespace"))
        self.labels = as_mapping(metadata.get("labels"))
        self.annotations = as_mapping(metadata.get("annotations"))
        self.group = self.api_version.rpartition("/")[0]

    def __str__(self) -> str:
        return describe(self.kind, self.namespace, self.name)

    @property
    def place(self) -> str:
        """Return the file and line, as a message names them."""
        line = self.origin and self.origin.line(())
        return f"{self.file}:{line}" if line else self.file or "the input"

    @property
    def former_names(self) -> Sequence[str]:
        """List what it was called before kustomize renamed it. A job's references still have those names."""
        return self.renamed_from or list(filter(None, self.annotation(PREVIOUS_NAMES).split(",")))

    def annotation(self, key: str) -> str:
        """Return an annotation's value, or an empty string."""
        return _text(self.annotations.get(key))

    def revised(self, data: Object, moves: Sequence[Move] = ()) -> "Document":
        """Return the same document with normalized or upgraded data. Findings still point at what the user wrote."""
        copy = Document(data, self.file, self.origin, (*moves, *self.moves))
        copy.shipment = self.shipment
        return copy

    def finding(self, code: str, path: FieldPath, message: str, fix: str = "") -> Finding:
        """Make a finding about the field at this path, placed on the line where the user wrote it."""
        value = dig(self.data, *path)
        if code in ("wrong-type", "invalid-value", "invalid-name") and re.search(PLACEHOLDER, _text(value)):
            code, message, fix = "unexpanded-placeholder", f"{shown(value)} holds an unexpanded variable", EXPAND_FIRST
        path = next(((*old, *path[len(new) :]) for new, old in self.moves if path[: len(new)] == new), path)
        line = self.origin.line(path) if self.origin else None
        return finding(code, message, fix, self.file, line)._replace(
            api_version=self.api_version, kind=self.kind, namespace=self.namespace, name=self.name, path=dotted(path)
        )

    def locate(self, fault: Fault) -> Finding:
        """Turn a fault into a finding about this document."""
        return self.finding(fault.code, fault.path, fault.message, fault.fix)


class Trial(Document):
    """A Trial is one of the jobs that a sweep stands for. Findings about it point at the sweep."""

    def __init__(self, data: Object, sweep: Document, values: Mapping[str, str]) -> None:
        super().__init__(data, sweep.file, sweep.origin, sweep.moves)
        self.shipment = sweep.shipment
        self.sweep = sweep
        self.values = values


def as_written(job: Document) -> Document:
    """Return the document of the input that a job came from, which for a trial is its sweep."""
    return job.sweep if isinstance(job, Trial) else job


def is_tool_annotation(key: str) -> bool:
    """Tell whether kustomize or kpt keeps its books in this annotation."""
    domain, slash, _ = key.partition("/")
    return bool(slash) and domain.endswith(("config.kubernetes.io", "config.k8s.io", "internal.kpt.dev"))


def dig(value: Any, *path: str | int) -> Any:
    """Return the value at a path, or None if there is none."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def clone(value: Any) -> Any:
    """Copy plain data deeply, several times faster than copy.deepcopy."""
    if isinstance(value, dict):
        copy = value.copy()
        for key, item in value.items():
            if type(item) not in _ATOMS:
                copy[key] = clone(item)
        return copy
    if isinstance(value, list):
        return [item if type(item) in _ATOMS else clone(item) for item in value]
    return value


def as_mapping(value: object) -> Object:
    """Return the value if it is a mapping, or else an empty one."""
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return str(value) if isinstance(value, str) else ""
