"""The Python interface."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from trainrender.documents import Document, Object, clone
from trainrender.findings import Finding, Refusal, has_errors
from trainrender.hosts import config
from trainrender.hosts.files import Files
from trainrender.hosts.invocation import Invocation
from trainrender.options import Options
from trainrender.yamlio.reader import adopt, decode, read
from trainrender.yamlio.writer import write_stream

Source = str | bytes | Mapping[str, Any] | Iterable[Mapping[str, Any]]

_NAME = "<input>"


class Result(NamedTuple):
    """With any error there are no objects."""

    objects: list[Object]
    findings: list[Finding]

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)

    def to_yaml(self) -> str:
        """The objects, quoted so that Kubernetes' tools read them right. Stock dumpers don't do that."""
        return write_stream(map(Document, self.objects))


def render(source: Source, options: Options | None = None, *, seed: bytes | str | None = None) -> Result:
    """Render YAML or JSON text, or objects, as the command does. Never raises on bad input, and never changes it.

    Without a `seed`, that of the environment is used.
    """
    files = Files()
    try:
        documents, files.findings = _read(source)
        flags = config.checked(options)._asdict() if options else {}
    except Refusal as refusal:
        return Result([], list(refusal.findings))
    invocation = Invocation(documents, files)
    invocation.configure(None, {field: value for field, value in flags.items() if value != getattr(Options(), field)})
    rendering = invocation.render(seed=seed)
    return Result([clone(document.data) for document in rendering.documents], rendering.findings)


def _read(source: Source) -> tuple[list[Document], list[Finding]]:
    if isinstance(source, str | bytes):
        return read(source if isinstance(source, str) else decode(source, _NAME), _NAME)
    return adopt(list(source) if isinstance(source, Iterable) and not isinstance(source, Mapping) else [source])
