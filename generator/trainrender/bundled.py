"""The templates and runtimes that ship with trainrender."""

import os

_PACKAGE = os.path.dirname(__file__)


def names(folder: str) -> list[str]:
    return sorted(os.listdir(_path(folder)))


def read(folder: str, name: str) -> str:
    with open(os.path.join(_path(folder), name), encoding="utf-8") as file:
        return file.read()


def runtime_names() -> list[str]:
    return [name.removesuffix(".yaml") for name in names("runtimes") if name.endswith(".yaml")]


def _path(folder: str) -> str:
    """A wheel has the folders inside the package; a checkout has them at its root."""
    installed = os.path.join(_PACKAGE, folder)
    return installed if os.path.isdir(installed) else os.path.join(_PACKAGE, "..", "..", folder)
