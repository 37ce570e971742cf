"""Lay a config over the configs that it extends."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from trainrender.findings import Refusal, finding
from trainrender.options import Options
from trainrender.project import config
from trainrender.project.files import Files

_APPENDED = ("runtimes", "templates", "ignore", "allow_fields", "rules")
_DEEPEST = 32


def read_options(file: str, files: Files) -> Options:
    """Return the options of a config file, with all that it extends. Raises Refusal."""
    return config.combine(extend(config.from_file(file, files), file, files))


def extend(settings: config.Settings, file: str, files: Files) -> config.Settings:
    """Return the settings of this file laid over all that they extend. Raises Refusal."""
    if "extends" not in settings:
        return settings
    merged: config.Settings = {}
    for layer in _layers(settings, [file], set(), files):
        appended = {field: [*merged.get(field, ()), *layer[field]] for field in _APPENDED if field in layer}
        merged = _merge(merged, layer) | {field: list(dict.fromkeys(each)) for field, each in appended.items()}
    merged.pop("extends", None)
    return merged


def _layers(settings: config.Settings, chain: list[str], done: set[str], files: Files) -> Iterator[config.Settings]:
    """Yield each config after those that it extends, and once only. `chain` lists the files that led here."""
    for path in settings.get("extends", ()):
        real = files.real_path(path)
        if real in map(os.path.realpath, filter(files.allows, chain)):
            message = f"the configs extend each other in a cycle: {' -> '.join((*chain, path))}"
            raise Refusal(finding("invalid-config", message, "remove one `extends`", chain[-1]))
        if len(chain) > _DEEPEST:
            raise Refusal(finding("limit-exceeded", f"configs may extend each other {_DEEPEST} deep", file=chain[-1]))
        if real not in done:
            done.add(real)
            yield from _layers(config.from_file(path, files), [*chain, path], done, files)
    yield settings


def _merge(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Merge maps key by key, at any depth. All other values are replaced."""
    merged = dict(under)
    for key, value in over.items():
        are_maps = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merge(merged[key], value) if are_maps else value
    return merged
