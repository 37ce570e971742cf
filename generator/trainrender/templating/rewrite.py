"""Change a template, before it is compiled, so that all that it outputs goes through the sandbox's filters."""

import re
from typing import Any

import jinja2
from jinja2 import nodes

from trainrender.templating.draft import LINE_MARK

_CAPTURES = (nodes.Macro, nodes.AssignBlock, nodes.CallBlock, nodes.FilterBlock)


def keep_line_ends(source: str) -> str:
    """Keep the end of a line that has both a tag and text, such as `a: {% if x %}1{% endif %}`.

    Only a tag that is alone on its line should take the line with it, but Jinja would drop both.
    """

    def keep(line: re.Match[str]) -> str:
        others = re.sub(r"\{%.*?%\}|\{#.*?#\}", "", line[0]).strip()
        shared = others and not others.endswith(("%}", "#}")) and not re.search(r"\{%-? *raw *%\}$", line[0])
        return f"{line[0][:-2]}+{line[0][-2:]}" if shared else line[0]

    return re.sub(r"(?m)^.*[^-+\n][%#]\}$", keep, source)


def rewritten(body: list[Any], name: str, captured: bool) -> list[Any]:
    """Send what each expression gives through `_output`. Text that a macro or block captures is one value."""
    statements: list[Any] = []
    for node in body:
        if isinstance(node, nodes.Block | nodes.Extends) or getattr(node, "recursive", False):
            raise jinja2.TemplateSyntaxError(
                "blocks, extends and recursive loops are not supported", node.lineno, name, name
            )
        if isinstance(node, nodes.Include) and captured:
            raise jinja2.TemplateSyntaxError(
                "include can't be used in a macro or captured block", node.lineno, name, name
            )
        if isinstance(node, nodes.Import | nodes.FromImport | nodes.Include):
            node.with_context = True  # or Jinja keeps the module, and with it state from one job for the next
        if isinstance(node, nodes.Output):
            node.nodes = [_output(part, captured) for part in node.nodes]
        for field in ("body", "elif_", "else_"):
            if hasattr(node, field):
                setattr(node, field, rewritten(getattr(node, field), name, captured or isinstance(node, _CAPTURES)))
        if isinstance(node, nodes.CallBlock | nodes.FilterBlock) and not captured:
            capture = nodes.AssignBlock(nodes.Name("_captured", "store"), None, [node])
            output = nodes.Output([_filter(nodes.Name("_captured", "load"), "_output")])
            statements += [capture.set_lineno(node.lineno), output.set_lineno(node.lineno)]
        else:
            statements.append(node)
    return statements


def _output(part: Any, captured: bool) -> Any:
    if not isinstance(part, nodes.TemplateData):
        return _filter(part, "_text" if captured else "_output")
    if captured or "\n" not in part.data:
        return part
    *lines, rest = part.data.split("\n")
    marked = "".join(f"{line}{LINE_MARK.format(number)}\n" for number, line in enumerate(lines, part.lineno)) + rest
    return _filter(nodes.Const(marked, lineno=part.lineno), "_line", nodes.Const(part.data))


def _filter(node: Any, name: str, *arguments: Any) -> Any:
    return nodes.Filter(node, name, list(arguments), [], None, None, lineno=node.lineno)


def check_concatenations(tree: nodes.Template) -> None:
    """Let `~` join only plain data. It would spell out any object, with its address in memory."""
    for node in list(tree.find_all(nodes.Concat)):
        node.nodes = [_filter(part, "_data") for part in node.nodes]
