"""Find where each value of a document stands in its text."""

from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

from yaml.events import CollectionEndEvent, CollectionStartEvent, MappingStartEvent, NodeEvent

from trainrender.findings import FieldPath
from trainrender.yamlio.loader import events


class Position(NamedTuple):
    """A Position is a line and a column, both counted from 0."""

    line: int
    column: int


class Entry(NamedTuple):
    """An Entry is the place of a key with its value, of an item of a list, or of the whole document."""

    start: Position
    end: int  # the line after its last, without the comments that follow it
    value_span: tuple[Position, Position]  # of a scalar: where its text starts and ends
    inside: Position | None  # in a mapping or list: its first entry, or else its closing bracket
    is_block: bool  # whether the entries of its value have lines of their own


def outline(text: str) -> Iterator[tuple[FieldPath, Entry]]:
    """Yield the entries of the first document, each after those inside it.

    The text is parsed only as far as the entries are asked for. Raises yaml.YAMLError.
    """
    next_event = events(text)
    if root := next((event for event in iter(next_event, None) if isinstance(event, NodeEvent)), None):
        yield from _walk(next_event, root, root, ())


def _walk(
    next_event: Callable[[], Any], key: Any, value: Any, path: FieldPath
) -> Generator[tuple[FieldPath, Entry], None, int]:
    """Yield the entries of one value, and return the line after its last."""
    end, inside = _line_after(value), None
    if isinstance(value, CollectionStartEvent):
        event, index = next_event(), 0
        inside = _position(event)
        while not isinstance(event, CollectionEndEvent):
            if isinstance(value, MappingStartEvent):
                end = yield from _walk(next_event, event, next_event(), (*path, getattr(event, "value", "")))
            else:
                end = yield from _walk(next_event, event, event, (*path, index))
            event, index = next_event(), index + 1
        end = _line_after(event) if value.flow_style else end  # a block's end is marked at whatever follows it
    yield (
        path,
        Entry(
            _position(key),
            end,
            (_position(value), Position(value.end_mark.line, value.end_mark.column)),
            inside,
            bool(inside and not value.flow_style),
        ),
    )
    return end


def _line_after(event: Any) -> int:
    return int(event.end_mark.line + (event.end_mark.column > 0))


def _position(event: Any) -> Position:
    return Position(event.start_mark.line, event.start_mark.column)
