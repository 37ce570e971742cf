"""Say why a text is not YAML."""

import re
from typing import Any

import yaml

from trainrender.documents import EXPAND_FIRST
from trainrender.findings import Finding, finding
from trainrender.findings.wording import shown
from trainrender.yamlio.loader import MAX_DEPTH, TOO_DEEP
from trainrender.yamlio.origins import Stream


def syntax_error(error: Exception, stream: Stream, file: str) -> Finding:
    """Name the likely cause of an error, but never quote the line, as it may belong to a Secret."""
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        odd = re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]", stream.text)
        line = stream.text.count("\n", 0, odd.start()) + 1 if odd else None
        character = f"the character {shown(odd[0])}" if odd else "a character of this text"
        return finding("yaml-syntax", f"YAML does not allow {character}", "remove it", file, line)
    if _open_brackets(stream, error.problem_mark) > MAX_DEPTH:  # libyaml looks ahead, and reached its own limit first
        return finding("limit-exceeded", TOO_DEEP, "", file, error.problem_mark.line + 1)
    numbers = [mark.line for mark in (error.problem_mark, error.context_mark) if mark]
    for number in (*numbers, max(numbers[0] - 1, 0)):  # a line that isn't a key is noticed on the next
        text = "".join(stream.lines[number : number + 1])
        if re.match(r"[ -]*\t", text):
            return finding("yaml-syntax", "a tab is used for indentation", "use spaces", file, number + 1)
        if re.match(r" *\xa0|[^#]*(?::\xa0|\xa0:)", text):
            return finding("yaml-syntax", "a no-break space stands for a space", "use plain spaces", file, number + 1)
        if re.search(r"\{\{|\{%|\$\{", text):
            return finding(
                "unexpanded-placeholder", "this line holds an unexpanded template", EXPAND_FIRST, file, number + 1
            )
        if text.startswith("```"):
            return finding("yaml-syntax", "a Markdown fence was pasted in", "remove it", file, number + 1)
        if text.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            return finding("yaml-syntax", "a merge conflict is unresolved", "", file, number + 1)
    context = f" ({error.context} from line {numbers[-1] + 1})" if error.context and len(numbers) > 1 else ""
    return finding("yaml-syntax", f"not valid YAML: {error.problem}{context}", "", file, numbers[0] + 1)


def _open_brackets(stream: Stream, mark: Any) -> int:
    """Count the brackets that are opened on the mark's line and still open at the mark."""
    before = "".join(stream.lines[mark.line : mark.line + 1])[: mark.column]
    return sum(map(before.count, "[{")) - sum(map(before.count, "]}"))
