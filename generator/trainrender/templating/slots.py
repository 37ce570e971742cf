"""Fill a YAML template with values that can't change its structure.

A template renders to a draft: its own text, with a numbered slot wherever `{{ x }}` stood. The draft is parsed, and
only then do the values go in. So no value is ever read as YAML.
"""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from trainrender.documents import Document, Origin
from trainrender.findings import FieldPath, Refusal, finding
from trainrender.findings.wording import shown
from trainrender.templating.draft import LINE_MARK, SLOT, Draft, as_text
from trainrender.yamlio.reader import read_values
from trainrender.yamlio.scalars import resolve

_SLOT = re.compile(SLOT.format("([0-9]{1,9})"))
_LINE_MARK = re.compile(LINE_MARK.format("([0-9]{1,9})"))


class _Alone(str):
    """An _Alone is an unquoted scalar that is one slot. Its value keeps its type."""


class _TemplateOrigin(NamedTuple):
    parsed: Origin
    lines: list[int]

    def line(self, path: FieldPath) -> int | None:
        return _template_line(self.lines, self.parsed.line(path))

    def text(self) -> None:
        return None


def fill(draft: Draft, file: str) -> list[Document]:
    """Parse a draft, and return its documents with the values in their slots. Raises Refusal."""
    documents, unused = [], dict(enumerate(draft.values))
    for value, origin in _parse(draft.text, file):
        try:
            data = _filled(value, unused)
        except KeyError:
            raise Refusal(finding("template", "a slot is used twice, or forged", "", file, origin.line(()))) from None
        except ValueError as error:
            raise Refusal(finding("template", str(error), "", file, origin.line(()))) from None
        if isinstance(data, dict):
            documents.append(Document(data, file, origin))
        elif data is not None:
            fix = "write YAML in the template itself: what {{ }} or a macro gives is never parsed"
            raise Refusal(finding("template", "gives something other than a mapping", fix, file, origin.line(())))
    return documents


@lru_cache(maxsize=64)  # most jobs give the same draft, with other values
def _parse(marked: str, file: str) -> list[tuple[Any, Origin]]:
    marks = (_LINE_MARK.search(line) for line in marked.split("\n"))
    lines = [int(mark[1]) if mark else 0 for mark in marks]
    values, findings = read_values(_LINE_MARK.sub("", marked), file, _resolve)
    if findings:
        raise Refusal(*(found._replace(line=_template_line(lines, found.line)) for found in findings))
    if aliased := [origin for _, origin in values if origin.has_aliases]:
        line = _template_line(lines, aliased[0].line(()))
        raise Refusal(finding("template", "YAML aliases are not supported in a template", "use {% set %}", file, line))
    return [(value, _TemplateOrigin(origin, lines)) for value, origin in values]


def _template_line(lines: list[int], draft_line: int | None) -> int | None:
    return next(filter(None, reversed(lines[: draft_line or 1])), 1)


def _resolve(text: str) -> object:
    return _Alone(text) if _SLOT.fullmatch(text) else resolve(text)


def _filled(node: Any, values: dict[int, Any]) -> Any:
    """Copy a parsed draft with the values in. Each goes in once, so that a small draft can't grow large here."""
    if isinstance(node, _Alone):
        return values.pop(int(node[1:-1]))
    if isinstance(node, str):
        return _SLOT.sub(lambda slot: as_text(values.pop(int(slot[1]))), node) if not node.isascii() else node
    if isinstance(node, list):
        return [_filled(item, values) for item in node]
    if not isinstance(node, dict):
        return node
    mapping = {}
    for written, item in node.items():
        if (key := written if written.isascii() else _filled(str(written), values)) in mapping:
            raise ValueError(f"the key {shown(key)} appears twice in one mapping")
        mapping[key] = item if type(item) is str and item.isascii() else _filled(item, values)
    return mapping
