"""This is the Python interface: the function `render` and its `Result`."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from trainrender.documents import Document, Object, clone
from trainrender.findings import Finding, FindingLog, Refusal, has_errors
from trainrender.integrations.invocation import Invocation
from trainrender.options import Options
from trainrender.project import config
from trainrender.project.files import Files
from trainrender.yamlio.reader import decode, from_objects, read
from trainrender.yamlio.writer import write_stream

Source = str | bytes | Mapping[str, Any] | Iterable[Mapping[str, Any]]

_NAME = "<input>"


class Result(NamedTuple):
    """A Result holds the rendered objects and the findings. With any error it has no objects."""

    objects: list[Object]
    findings: list[Finding]

    @property
    def ok(self) -> bool:
        """Tell whether no finding is an error."""
        return not has_errors(self.findings)

    def to_yaml(self) -> str:
        """Return the objects as YAML, quoted so that Kubernetes' tools read them right. Stock dumpers don't do that."""
        return write_stream(map(Document, self.objects))


def render(source: Source, options: Options | None = None, *, seed: bytes | str | None = None) -> Result:
    """Render YAML or JSON text, or objects, as the command does. Never raises on bad input, and never changes it.

    Without a `seed`, that of the environment is used.
    """
    try:
        documents, findings = _read(source)
        settings = config.from_options(options) if options else {}
    except Refusal as refusal:
        return Result([], list(refusal.findings))
    files = Files(FindingLog())
    files.log.add(*findings)
    invocation = Invocation(documents, files, None, settings)
    rendering = invocation.render(seed=seed)
    return Result([clone(document.data) for document in rendering.documents], invocation.findings)


def _read(source: Source) -> tuple[list[Document], list[Finding]]:
    if isinstance(source, str | bytes):
        return read(source if isinstance(source, str) else decode(source, _NAME), _NAME)
    return from_objects(list(source) if isinstance(source, Iterable) and not isinstance(source, Mapping) else [source])
