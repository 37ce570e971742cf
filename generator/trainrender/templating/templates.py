"""Offer the templates of one run: the user's, and ours where they have none.

Jinja is imported when the first is used.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from trainrender import bundled
from trainrender.documents import Document, Object
from trainrender.findings import Finding, Refusal
from trainrender.templating.names import OBJECTS, PATCHES, YAML_SUFFIX
from trainrender.templating.templated import Templated

if TYPE_CHECKING:
    from trainrender.templating.remote import RemoteSandbox
    from trainrender.templating.sandbox import Sandbox
    from trainrender.templating.slots import Draft


class Templates:
    """Templates renders by name. Each method raises Refusal if its template fails.

    The sources are the user's templates, by their names within the folder.
    """

    def __init__(self, sources: Mapping[str, str], folder: str) -> None:
        self.sources = sources
        self._folder = folder.rstrip("/")
        self._remote: RemoteSandbox | None = None
        self._reported: dict[Finding, Finding] = {}
        self.patches, self.objects = (
            sorted(
                name
                for name in sources
                if name.startswith(kind) and name.endswith(YAML_SUFFIX) and "/" not in name[len(kind) :]
            )
            for kind in (PATCHES, OBJECTS)
        )

    def is_users(self, name: str) -> bool:
        """Tell whether the user has a template of this name."""
        return name in self.sources

    def text(self, name: str, context: Object) -> str:
        """Render a template that gives plain text."""
        return self._draft(name, context).text

    def documents(self, name: str, context: Object) -> list[Document]:
        """Render a template that gives YAML."""
        from trainrender.templating.slots import fill

        return fill(self._draft(name, context), self._file(name))

    def evaluate(self, text: Templated, runtime: Document, context: Object) -> str:
        """Render one string of a templated runtime."""
        try:
            return self._theirs.draft("", context, str(text)).text
        except Refusal as refusal:
            (found,) = refusal.findings
            raise self._once(
                found, found if found.file else runtime.finding("template", text.path, found.message), context
            ) from None

    def close(self) -> None:
        """End the worker process, if one was started."""
        if self._remote:
            self._remote.close()

    def _draft(self, name: str, context: Object) -> Draft:
        try:
            return (self._theirs if self.is_users(name) else self._ours).draft(name, context)
        except Refusal as refusal:
            raise self._once(refusal.findings[0], refusal.findings[0], context) from None

    def _once(self, fault: Finding, placed: Finding, context: Object) -> Refusal:
        """Name the first job that meets a fault, so that it is not reported again for a thousand others."""
        named = placed._replace(
            file=self._file(placed.file), message=f"{placed.message} (for the job {context['name']})"
        )
        return Refusal(self._reported.setdefault(fault, named))

    def _file(self, name: str) -> str:
        return f"{self._folder}/{name}" if self.is_users(name) else name

    @cached_property
    def _ours(self) -> Sandbox:
        from trainrender.templating.sandbox import Sandbox

        return Sandbox({name: bundled.read("templates", name) for name in bundled.names("templates")})

    @property
    def _theirs(self) -> RemoteSandbox:
        from trainrender.templating.remote import RemoteSandbox

        self._remote = self._remote or RemoteSandbox(self.sources)
        return self._remote
