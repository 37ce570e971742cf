"""Set Jinja up to be strict, repeatable and value-safe."""

import binascii
import json
import sys
from collections.abc import ItemsView, Iterator, KeysView, Mapping, MutableMapping, Sized, ValuesView
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from trainrender.documents import Object
from trainrender.findings import Refusal, finding
from trainrender.templating.names import YAML_SUFFIX, resolve_key
from trainrender.templating.rewrite import check_concatenations, keep_line_ends, rewritten
from trainrender.templating.slots import SLOT, Draft, as_text
from trainrender.templating.stopped import stopped

_LARGEST_NUMBER_BITS = 4096


class PastLimit(Exception):
    """PastLimit is raised inside a template that has passed a limit."""


class Sandbox(ImmutableSandboxedEnvironment):
    """A Sandbox compiles each template once. One whose name ends in .yaml.j2 gives slots, and any other gives text."""

    intercepted_binops = frozenset(("*", "**"))

    def __init__(self, sources: Mapping[str, str]) -> None:
        super().__init__(
            loader=jinja2.DictLoader(sources),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            optimized=False,
            auto_reload=False,
            cache_size=-1,
        )
        self._sources = sources
        self._values: list[Any] = []
        self._structured = False
        self._room = sys.maxsize
        self._inline: dict[str, jinja2.Template] = {}
        del self.filters["random"], self.globals["lipsum"]  # the same input must give the same bytes
        self.filters |= {
            "b64encode": _b64encode,
            "shellquote": _shellquote,
            "_output": self._output,
            "_text": _text,
            "_data": _data,
            "string": _text,
            "_line": self._line,
        }

    def draft(self, name: str, context: Object, source: str | None = None, room: int = sys.maxsize) -> Draft:
        """Render the named template, or else the source, in at most `room` characters. Raises Refusal."""
        self._values, self._structured, self._room = [], name.endswith(YAML_SUFFIX), room
        try:
            if source is not None and source not in self._inline:
                self._inline[source] = self.from_string(source)
            text = (self.get_template(name) if source is None else self._inline[source]).render(context)
            if room < sys.maxsize and len(text) + len(json.dumps(self._values)) > room:
                raise PastLimit("gives too much text")
            return Draft(text, self._values)
        except Exception as error:  # a template can raise whatever Python can
            raise self._refusal(error, name) from None

    def get_template(self, name: Any, parent: str | None = None, globals: Any = None) -> jinja2.Template:
        """Load a template. One that a runtime's string imports has no parent, and is looked up all the same."""
        return super().get_template(name, parent or "", globals)

    def join_path(self, template: str, parent: str) -> str:
        """Find the template that another one names: in that one's own folder, or else in the last that has it."""
        return resolve_key(self._sources, template, parent)

    def make_globals(self, d: MutableMapping[str, Any] | None) -> Object:
        """Return the globals as a dict. Jinja copies them for every render, which is slow for its ChainMap."""
        return {**self.globals, **(d or {})}

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        """Refuse a product or power that is too large. One can take minutes, and no signal interrupts it."""
        sizes = [
            abs(side) if isinstance(side, int) else len(side) if isinstance(side, Sized) else 0
            for side in (left, right)
        ]
        if isinstance(left, int) and isinstance(right, int):
            too_large = left.bit_length() * (right if operator == "**" else 1) > _LARGEST_NUMBER_BITS
        else:
            too_large = sizes[0] * sizes[1] > self._room
        if too_large:
            raise PastLimit("makes a value that is too large")
        return super().call_binop(context, operator, left, right)

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Prefer a key to a method, so that `values.items` is the user's key if there is one."""
        return obj[attribute] if type(obj) is dict and attribute in obj else super().getattr(obj, attribute)

    def compile(self, source: Any, name: Any = None, filename: Any = None, *args: Any, **kwargs: Any) -> Any:
        """Compile a template with its output sent through our filters."""
        tree = self.parse(keep_line_ends(source), name, name)
        tree.body = rewritten(tree.body, name, captured=False)
        check_concatenations(tree)
        tree.set_environment(self)
        return super().compile(tree, name, name, *args, **kwargs)

    @jinja2.pass_context  # so that Jinja never calls it at compile time
    def _output(self, context: Any, value: Any) -> str:
        if not self._structured:
            return _text(value)
        self._values.append(_data(value))
        return SLOT.format(len(self._values) - 1)

    @jinja2.pass_context
    def _line(self, context: Any, marked: str, plain: str) -> str:
        return marked if self._structured else plain

    def _refusal(self, error: Exception, name: str) -> Refusal:
        import traceback

        line: int | None = 1
        if isinstance(error, jinja2.TemplateSyntaxError):
            name, line = error.name or name, error.lineno
        for frame, number in traceback.walk_tb(error.__traceback__):
            if frame.f_code.co_filename in self._sources:
                name, line = frame.f_code.co_filename, number
        if isinstance(error, jinja2.TemplateNotFound):
            message = f"there is no template {error.name!r} in the templates folder"
        elif isinstance(error, PastLimit | MemoryError | RecursionError):
            reasons: dict[type, str] = {MemoryError: "needs too much memory", RecursionError: "recurses too deep"}
            return stopped(reasons.get(type(error), str(error)), name, line)
        else:
            message = getattr(error, "message", None) or str(error) or type(error).__name__
        return Refusal(finding("template", message[:300], "", name, line))


def _data(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode().decode()
    if isinstance(value, jinja2.Undefined):
        return str(value)  # raises, unless it comes from an inline `if` with no `else`
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, dict):
        return {_text(key): _data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | Iterator | KeysView | ValuesView | ItemsView):
        return [_data(item) for item in value]
    raise TypeError(f"a {type(value).__name__} is not a value that YAML can hold")


def _text(value: Any) -> str:
    return str(value) if type(value) is int or (type(value) is str and value.isascii()) else as_text(_data(value))


def _b64encode(value: Any) -> str:
    return binascii.b2a_base64(_text(value).encode(), newline=False).decode()


def _shellquote(value: Any) -> str:
    """Quote a value as one word for a shell. Kubernetes expands $(NAME) first, so that is escaped as well."""
    return "'" + _text(value).replace("'", "'\\''").replace("$", "$$") + "'"
