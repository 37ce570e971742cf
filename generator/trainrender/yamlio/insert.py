"""Add an annotation to objects in a user's file, and keep every character that is there."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import yaml

from trainrender.documents import clone, dig
from trainrender.findings import FieldPath
from trainrender.yamlio.editor import edited
from trainrender.yamlio.outline import Entry, Position, outline
from trainrender.yamlio.reader import read_values, with_plain_line_ends


def with_annotations(text: str, value: Any, key: str, annotations: Mapping[FieldPath, str]) -> str | None:
    """Return one document's text in which the object at each path has this annotation, or None if that can't be had.

    The key and the values must need no escaping.
    """
    if marker := re.match(r"\.\.\..*\n", text):  # which ends the document before, and can't start a text
        rest = with_annotations(text[marker.end() :], value, key, annotations)
        return rest and marker[0] + rest
    edit = partial(_annotate, key, annotations)
    edit(wanted := clone(value))
    with suppress(LookupError, yaml.YAMLError):
        entries, lines = dict(outline(with_plain_line_ends(text))), text.splitlines(keepends=True)
        for path in sorted(annotations, reverse=True):  # from the end, so that the other positions stay true
            _insert(lines, entries, (*path, "metadata"), key, annotations[path])
        values, faults = read_values(result := "".join(lines), "")
        if not faults and [each for each, _ in values] == [wanted]:  # an alias may tie them to other fields
            return result
    return edited(text, value, edit)


def _annotate(key: str, annotations: Mapping[FieldPath, str], root: Any) -> None:
    for path, value in annotations.items():
        metadata = dig(root, *path, "metadata")
        metadata["annotations"] = {**(metadata.get("annotations") or {}), key: value}


def _insert(lines: list[str], entries: Mapping[FieldPath, Entry], path: FieldPath, key: str, value: str) -> None:
    """Write the annotation into the metadata at this path. Raises LookupError."""
    annotations = entries.get((*path, "annotations"))
    mapping = annotations if annotations and annotations.inside else entries[path]
    if not mapping.inside:
        raise LookupError("the metadata is an alias")
    if not mapping.is_block:
        entry = f'"{key}": "{value}"'  # which is JSON too
        _insert_in_flow(lines, mapping.inside, entry if mapping is annotations else f'"annotations": {{{entry}}}')
        return
    entry, margin = f'{key}: "{value}"', " " * mapping.inside.column
    step = " " * (mapping.inside.column - mapping.start.column)
    if mapping is annotations:
        _insert_lines(lines, mapping.start.line + 1, margin + entry)
    elif annotations:  # a key with no value, as is left when its last annotation is removed
        _insert_lines(lines, annotations.start.line + 1, margin + step + entry)
    else:
        _insert_lines(lines, mapping.end, f"{margin}annotations:", margin + step + entry)


def _insert_in_flow(lines: list[str], first: Position, entry: str) -> None:
    before, after = lines[first.line][: first.column], lines[first.line][first.column :]
    comma = "" if after.startswith("}") else ","
    if before.strip():
        lines[first.line] = f"{before}{entry}{comma and ', '}{after}"
    else:
        _insert_lines(lines, first.line, before + entry + comma)


def _insert_lines(lines: list[str], number: int, *new: str) -> None:
    end = "\r\n" if lines[0].endswith("\r\n") else "\n"
    if not lines[number - 1].endswith(("\n", "\r")):
        lines[number - 1] += end
    lines[number:number] = [line + end for line in new]
