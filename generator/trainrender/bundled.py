"""Read the templates, runtimes and scaffold that ship with trainrender."""

import os

PLACE = "<bundled>"  # stands for the folder, where a finding names a bundled file

_PACKAGE = os.path.dirname(__file__)


def names(folder: str) -> list[str]:
    """List the files of a bundled folder."""
    return sorted(os.listdir(_path(folder)))


def read(folder: str, name: str) -> str:
    """Return the text of one bundled file."""
    with open(os.path.join(_path(folder), name), encoding="utf-8") as file:
        return file.read()


def runtime_names() -> list[str]:
    """List the names of the bundled runtimes."""
    return [name.removesuffix(".yaml") for name in names("runtimes") if name.endswith(".yaml")]


def _path(folder: str) -> str:
    """Find a bundled folder. A wheel has it inside the package, and a checkout at its root."""
    installed = os.path.join(_PACKAGE, folder)
    return installed if os.path.isdir(installed) else os.path.join(_PACKAGE, "..", "..", folder)
