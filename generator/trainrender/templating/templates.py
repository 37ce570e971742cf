"""The templates of one run. Jinja is imported when the first is used."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from trainrender import bundled
from trainrender.documents import Document, Object
from trainrender.templating.slots import fill

if TYPE_CHECKING:
    from trainrender.templating.sandbox import Sandbox


class Templates:
    def text(self, name: str, context: Object) -> str:
        return self._ours.draft(name, context).text

    def documents(self, name: str, context: Object) -> list[Document]:
        return fill(self._ours.draft(name, context), name)

    @cached_property
    def _ours(self) -> Sandbox:
        from trainrender.templating.sandbox import Sandbox

        return Sandbox({name: bundled.read("templates", name) for name in bundled.names("templates")})
