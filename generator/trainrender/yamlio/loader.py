"""Build values from libyaml's events, with Go's scalars and no silent duplicate keys.

CSafeLoader takes twice as long.
"""

import binascii
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import yaml
from yaml.events import (
    AliasEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from trainrender.documents import EXPAND_FIRST, YES, Object, YesOrNo, dig
from trainrender.findings import Finding, Refusal, finding
from trainrender.findings.wording import shown
from trainrender.yamlio.scalars import resolve

MAX_DEPTH = 100
MAX_ALIASED_NODES = 1_000_000  # in one file
MAX_ALIASED_NODES_IN_A_RUN = 4_000_000
TOO_DEEP = f"nesting is deeper than the limit of {MAX_DEPTH}"
_DATA_FIELDS = frozenset(("data", "stringData"))
_TAG = "tag:yaml.org,2002:"
_TAGGED_TYPES = {"int": int, "float": (int, float), "bool": bool, "null": type(None)}

Resolver = Callable[[str], object]  # what an unquoted scalar means


class Parsed(NamedTuple):
    """A Parsed is the value of one document, with its place in the stream."""

    value: Any
    start: int  # the lines that it spans, from 0, with the comments above it
    end: int
    standalone: bool  # no directive is needed to read those lines
    aliased: bool
    item_marks: Sequence[Any] = ()  # libyaml's marks for each item of a block `items`, and for what follows the last


class AliasBudget:
    """An AliasBudget counts the nodes that aliases add in all the files of one run."""

    def __init__(self) -> None:
        self._spent = 0

    @property
    def is_spent(self) -> bool:
        """Tell whether the run is past its limit."""
        return self._spent > MAX_ALIASED_NODES_IN_A_RUN

    def spend(self, nodes: int, in_this_file: int) -> str:
        """Count these nodes, and say which limit is passed, if any."""
        if in_this_file > MAX_ALIASED_NODES:
            return f"aliases add more than the limit of {MAX_ALIASED_NODES:,} nodes"
        self._spent += nodes
        limit = f"{MAX_ALIASED_NODES_IN_A_RUN:,} nodes for a run"
        return f"aliases here and in the earlier input add more than the limit of {limit}" if self.is_spent else ""


def events(text: str) -> Callable[[], Any]:
    """Return a function that gives the text's next event, and None after the last."""
    return getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text).get_event


def is_plain(text: str) -> bool:
    """Tell whether the text is free of what YAML readers disagree on."""
    text = text.removeprefix("\ufeff")
    try:
        odd = any(getattr(e, "tag", None) or getattr(e, "value", None) == "<<" for e in iter(events(text), None))
    except yaml.YAMLError:
        return False
    return not odd and "\ufeff" not in text


class Loader:
    """A Loader reads one stream. An alias shares its anchor's value, so callers copy before they change anything."""

    def __init__(
        self, text: str, file: str = "", resolve: Resolver = resolve, budget: AliasBudget | None = None
    ) -> None:
        self._budget = budget or AliasBudget()
        self._resolve = resolve
        self.findings: list[Finding] = []
        self._file = file
        self._next = events(text)
        self._anchors: dict[str, Any] = {}
        self._sizes: dict[int, tuple[int, int, object]] = {}
        self._aliased_nodes = 0
        self._parents: list[str] = []  # the keys that lead to the value being read
        self._item_marks: dict[int, list[Any]] = {}  # by the id of the list

    def documents(self) -> Iterator[Parsed]:
        """Yield each document. Raises yaml.YAMLError or Refusal where reading can't go on."""
        start = 0
        while event := self._next():
            if type(event) is DocumentStartEvent:
                self._anchors.clear()
                self._item_marks.clear()
                before = self._aliased_nodes
                value = self._value(self._next(), 0)
                end = self._next().start_mark.line
                marks = self._item_marks.get(id(dig(value, "items")), ())
                yield Parsed(value, start, end, not (event.version or event.tags), self._aliased_nodes > before, marks)
                start = end

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is ScalarEvent:
            value = self._tagged(event) if event.tag else event.value if event.style else self._resolve(event.value)
        elif kind is AliasEvent:
            return self._alias(event, depth)
        elif depth >= MAX_DEPTH:
            raise self._refusal(event, "limit-exceeded", TOO_DEEP)
        elif kind is SequenceStartEvent:
            value = self._sequence(event, depth + 1)
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _sequence(self, start: Any, depth: int) -> list[Any]:
        items, marks = [], []
        while type(event := self._next()) is not SequenceEndEvent:
            items.append(self._value(event, depth))
            marks.append(event.start_mark)
        if depth == 2 and not start.flow_style:  # it is a field of the document, so it may be a List's items
            self._item_marks[id(items)] = [*marks, event.start_mark]
        return items

    def _mapping(self, depth: int) -> Object:
        mapping: Object = {}
        merge_key = None
        next_event, resolve = self._next, self._resolve
        while type(event := next_event()) is not MappingEndEvent:
            key = event.value if type(event) is ScalarEvent and not event.anchor else self._unusual_key(event, depth)
            if key in mapping:
                self._refuse_duplicate(event, key, mapping[key])
            if key == "<<" and type(event) is ScalarEvent and not event.style:
                merge_key = event
            event = next_event()
            if type(event) is ScalarEvent and not (event.tag or event.anchor):  # most values, so they save a call
                mapping[key] = event.value if event.style else resolve(event.value)
            else:
                self._parents.append(key)
                mapping[key] = self._value(event, depth)
                self._parents.pop()
        return self._merged(mapping, merge_key) if merge_key else mapping

    def _refuse_duplicate(self, event: Any, key: str, first_value: object) -> None:
        """Name the key, unless it may be a piece of a Secret's value, whose commas or braces were left unquoted."""
        is_entry = first_value is not None and _DATA_FIELDS.isdisjoint(self._parents[:-1])
        name = f"the key {shown(key)}" if is_entry or _DATA_FIELDS.isdisjoint(self._parents) else "a key"
        fix = "remove one, or put a line of --- between two objects"
        self.findings += self._refusal(event, "duplicate-key", f"{name} appears twice in one mapping", fix).findings

    def _merged(self, mapping: Object, event: Any) -> Object:
        sources = mapping.pop("<<")
        for source in sources if isinstance(sources, list) else [sources]:
            if not isinstance(source, dict):
                raise self._refusal(event, "yaml-syntax", "<< takes a mapping or a list of mappings")
            for key, value in source.items():
                mapping.setdefault(key, value)
        return mapping

    def _unusual_key(self, event: Any, depth: int) -> str:
        if type(event) is MappingStartEvent and event.flow_style:
            raise self._refusal(
                event,
                "unexpanded-placeholder",
                "{{ }} is an unexpanded template",
                f"{EXPAND_FIRST}; in a templated runtime, quote it",
            )
        key = self._value(event, depth)
        if type(event) is ScalarEvent:
            return str(event.value)
        if not isinstance(key, str):
            raise self._refusal(event, "yaml-syntax", f"a key must be text, not {shown(key)}")
        return str(key)

    def _tagged(self, event: Any) -> object:
        tag = event.tag.removeprefix(_TAG)
        if tag in ("str", "merge", "timestamp", "value", "!"):
            return event.value
        if tag == "binary":
            with suppress(ValueError):
                return binascii.a2b_base64(event.value).decode(errors="replace")
        if tag not in _TAGGED_TYPES:
            raise self._refusal(event, "yaml-syntax", "this YAML tag is not supported", "quote text that starts with !")
        value = resolve(event.value)
        value = value in YES if isinstance(value, YesOrNo) else value
        if not isinstance(value, _TAGGED_TYPES[tag]):  # type: ignore[arg-type]
            raise self._refusal(event, "yaml-syntax", f"the value does not fit its tag !!{tag}")
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            # The name is not shown: it may be an unquoted password.
            message = "this alias has no finished anchor before it in its document"
            raise self._refusal(event, "yaml-syntax", message, "quote text that starts with *")
        value = self._anchors[event.anchor]
        nodes, height = self._size(value)
        self._aliased_nodes += nodes
        if message := self._budget.spend(nodes, self._aliased_nodes):
            raise self._refusal(event, "limit-exceeded", message)
        if depth + height > MAX_DEPTH:
            raise self._refusal(event, "limit-exceeded", TOO_DEEP)
        return value

    def _size(self, value: Any) -> tuple[int, int]:
        """Count a value's nodes and its height. Long text counts as several, or a few aliases could fill the memory."""
        if not isinstance(value, dict | list):
            return 1 + (len(value) // 64 if isinstance(value, str) else 0), 0
        if id(value) not in self._sizes:
            parts = [self._size(part) for part in ([*value, *value.values()] if isinstance(value, dict) else value)]
            nodes, height = sum(part[0] for part in parts), max((part[1] for part in parts), default=0)
            self._sizes[id(value)] = nodes + 1, height + 1, value  # holding the value keeps its id unique
        return self._sizes[id(value)][:2]

    def _refusal(self, event: Any, code: str, message: str, fix: str = "") -> Refusal:
        return Refusal(finding(code, message, fix, self._file, event.start_mark.line + 1))
