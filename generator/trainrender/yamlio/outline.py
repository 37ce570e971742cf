"""Find where each value of a document stands in its text. This is the one walk over libyaml's marks."""

from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

from yaml.events import CollectionEndEvent, CollectionStartEvent, MappingStartEvent, NodeEvent

from trainrender.findings import FieldPath
from trainrender.yamlio.loader import MAX_DEPTH, events


class Position(NamedTuple):
    """A Position is a line and a column, both counted from 0."""

    line: int
    column: int


class Entry(NamedTuple):
    """An Entry is the place of a key with its value, of an item of a list, or of the whole document."""

    start: Position
    end: int  # the line after its last, without the comments that follow it
    inside: Position | None  # in a mapping or list: its first entry, or else its closing bracket
    is_block: bool  # whether the entries of its value have lines of their own


def outline(text: str, depth: int = MAX_DEPTH) -> Iterator[tuple[FieldPath, Entry]]:
    """Yield the entries of the first document down to this depth, each after those inside it.

    The text is parsed only as far as the entries are asked for. Raises yaml.YAMLError.
    """
    next_event = events(text)
    if root := next((event for event in iter(next_event, None) if isinstance(event, NodeEvent)), None):
        yield from _walk(next_event, root, root, (), depth)


def _walk(
    next_event: Callable[[], Any], key: Any, value: Any, path: FieldPath, depth: int
) -> Generator[tuple[FieldPath, Entry], None, Any]:
    """Yield the entries of one value, and return the last event that has any of its text."""
    last, inside = value, None
    if isinstance(value, CollectionStartEvent):
        event, index = next_event(), 0
        inside = _position(event)
        while not isinstance(event, CollectionEndEvent):
            if len(path) == depth:
                last = _skip(next_event, event)
            elif isinstance(value, MappingStartEvent):
                last = yield from _walk(next_event, event, next_event(), (*path, getattr(event, "value", "")), depth)
            else:
                last = yield from _walk(next_event, event, event, (*path, index), depth)
            event, index = next_event(), index + 1
        last = event if value.flow_style else last
    end = last.end_mark.line + (last.end_mark.column > 0)
    yield path, Entry(_position(key), end, inside, bool(inside and not value.flow_style))
    return last


def _skip(next_event: Callable[[], Any], event: Any) -> Any:
    """Read to the end of the value that starts with this event, and return the last event that has any of its text."""
    last, in_brackets = event, []
    while True:
        if isinstance(event, CollectionStartEvent):
            in_brackets.append(event.flow_style)
        elif not isinstance(event, CollectionEndEvent) or in_brackets.pop():  # a block's end has no text
            last = event
        if not in_brackets:
            return last
        event = next_event()


def _position(event: Any) -> Position:
    return Position(event.start_mark.line, event.start_mark.column)
