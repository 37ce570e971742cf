"""Set Jinja up to be strict, repeatable and value-safe."""

import json
import sys
from collections.abc import Callable, Mapping, MutableMapping, Sized
from typing import Any

import jinja2
from jinja2.meta import find_referenced_templates
from jinja2.sandbox import ImmutableSandboxedEnvironment

from trainrender.documents import Object
from trainrender.findings import Refusal, finding
from trainrender.templating import filters
from trainrender.templating.draft import SLOT, Draft
from trainrender.templating.names import YAML_SUFFIX, resolve_key
from trainrender.templating.rewrite import check_concatenations, keep_line_ends, rewritten
from trainrender.templating.stopped import stopped

_LARGEST_NUMBER_BITS = 4096


class PastLimit(Exception):
    """PastLimit is raised inside a template that has passed a limit."""


class Sandbox(ImmutableSandboxedEnvironment):
    """A Sandbox compiles each template once. One whose name ends in .yaml.j2 gives slots, and any other gives text.

    A sandbox for rules has no slots. The values of a rule's draft are its calls of `deny` and `warn`.
    """

    intercepted_binops = frozenset(("*", "**"))

    def __init__(self, sources: Mapping[str, str], for_rules: bool = False) -> None:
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
        self._for_rules = for_rules
        self._values: list[Any] = []
        self._structured = False
        self._room = sys.maxsize
        self._loaded: dict[tuple[str, str | None], jinja2.Template] = {}  # by name and parent
        self._inline: dict[str, jinja2.Template] = {}
        del self.filters["random"], self.globals["lipsum"]  # the same input must give the same bytes
        self.filters |= {
            "b64encode": filters.b64encode,
            "shellquote": filters.shellquote,
            "regex_replace": filters.regex_replace,
            "quantity": filters.quantity,
            "_output": self._output,
            "_text": filters.text,
            "_data": filters.data,
            "string": filters.text,
            "_line": self._line,
        }
        self.tests["matches"] = filters.matches
        if for_rules:
            self.globals |= {"deny": self._objector("error"), "warn": self._objector("warning")}

    def draft(self, name: str, context: Object, source: str | None = None, room: int = sys.maxsize) -> Draft:
        """Render the named template, or else the source, in at most `room` characters. Raises Refusal."""
        self._values, self._structured, self._room = [], name.endswith(YAML_SUFFIX) and not self._for_rules, room
        try:
            if source is not None and source not in self._inline:
                self._inline[source] = self.from_string(source)
            text = (self.get_template(name) if source is None else self._inline[source]).render(context)
            if room < sys.maxsize and len(text) + len(json.dumps(self._values)) > room:
                raise PastLimit("gives too much text")
            return Draft(text, self._values)
        except Exception as error:  # a template can raise whatever Python can
            raise self._refusal(error, name) from None

    def imports(self, name: str) -> Draft:
        """Compile the template and run none of it. The draft's values name all that it imports. Raises Refusal."""
        try:
            self.get_template(name)
            return Draft("", list(find_referenced_templates(self.parse(self._sources[name]))))
        except Exception as error:  # such as Python's own, for blocks that are nested too deep
            raise self._refusal(error, name) from None

    def get_template(self, name: Any, parent: str | None = None, globals: Any = None) -> jinja2.Template:
        """Load a template. One that a runtime's string imports has no parent, and is looked up all the same."""
        if (name, parent) not in self._loaded:
            self._loaded[name, parent] = super().get_template(name, parent or "", globals)
        return self._loaded[name, parent]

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
            return filters.text(value)
        self._values.append(filters.data(value))
        return SLOT.format(len(self._values) - 1)

    @jinja2.pass_context
    def _line(self, context: Any, marked: str, plain: str) -> str:
        return marked if self._structured else plain

    def _objector(self, severity: str) -> Callable[..., str]:
        def deny_or_warn(message: Any, field: Any = "", fix: Any = "") -> str:
            self._values.append([severity, *map(filters.text, (message, field, fix))])
            return ""

        return deny_or_warn

    def _refusal(self, error: Exception, name: str) -> Refusal:
        import traceback

        line: int | None = 1
        if isinstance(error, jinja2.TemplateSyntaxError):
            name, line = error.name or name, error.lineno
        for frame, number in traceback.walk_tb(error.__traceback__):
            if frame.f_code.co_filename in self._sources:
                name, line = frame.f_code.co_filename, number
        if isinstance(error, jinja2.TemplateNotFound):
            message = f"there is no template {error.name!r} in the {'rules' if self._for_rules else 'templates'} folder"
        elif isinstance(error, PastLimit | MemoryError | RecursionError):
            reasons: dict[type, str] = {MemoryError: "needs too much memory", RecursionError: "recurses too deep"}
            return stopped(reasons.get(type(error), str(error)), name, line)
        else:
            message = getattr(error, "message", None) or str(error) or type(error).__name__
        return Refusal(finding("template", message[:300], "", name, line))
