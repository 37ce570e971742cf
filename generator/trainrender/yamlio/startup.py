"""Import PyYAML without compiling its regular expressions.

They belong to its pure-Python parser, which we don't use, and would take a quarter of a one-job run.
"""

import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any


class _Deferred:
    """Stands for a pattern, and compiles it if it is used after all, as where PyYAML was built without libyaml."""

    def __init__(self, compile_now: Callable[[], re.Pattern[Any]]) -> None:
        self._compile_now = compile_now

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(self._compile_now(), name))
        return found


def import_pyyaml() -> None:
    """For the command alone: a program that imports us may want PyYAML's real patterns."""
    original = re.compile

    def defer(*arguments: Any, **keywords: Any) -> Any:
        compile_now = partial(original, *arguments, **keywords)
        caller = sys._getframe(1).f_globals.get("__name__", "")
        return _Deferred(compile_now) if caller.startswith("yaml.") else compile_now()

    re.compile = defer
    try:
        import yaml  # noqa: F401
    finally:
        re.compile = original
