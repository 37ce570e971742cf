"""From bytes or text to documents, in whatever form people save them."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from trainrender.documents import EXPAND_FIRST, Document, Object, Origin
from trainrender.findings import Finding, Refusal, finding, shown
from trainrender.yamlio.loader import MAX_ALIASED_NODES, MAX_DEPTH, TOO_DEEP, Loader, Parsed, Resolver
from trainrender.yamlio.origins import DocumentOrigin, ItemOrigin, Stream
from trainrender.yamlio.scalars import resolve

MAX_BYTES = 64 * 2**20
TOO_LARGE = "the input is larger than the limit of 64 MiB"
_MARKED_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def encoding_of(raw: bytes) -> str:
    """Windows PowerShell writes UTF-16. Without a byte order mark, the zero bytes give it away."""
    unmarked = "utf-16-be" if raw[:1] == b"\0" else "utf-16-le" if raw[1:2] == b"\0" else "utf-8"
    return next((name for mark, name in _MARKED_ENCODINGS if raw.startswith(mark)), unmarked)


def decode(raw: bytes, file: str) -> str:
    encoding = encoding_of(raw)
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        message = f"the text is not valid {encoding.upper()}"
        raise Refusal(finding("unreadable", message, "save the file as UTF-8", file, line)) from None


def read(text: str, file: str = "") -> tuple[list[Document], list[Finding]]:
    """The objects of a YAML stream or JSON, with each List unpacked."""
    documents: list[Document] = []
    values, findings = read_values(text, file)
    for value, origin in values:
        _collect(value, file, origin, documents, findings)
    return documents, findings


def read_values(
    text: str, file: str, resolve: Resolver = resolve
) -> tuple[list[tuple[Any, DocumentOrigin]], list[Finding]]:
    """The value of each document that has one, as far as the text can be read."""
    if len(text) > MAX_BYTES:
        return [], [finding("limit-exceeded", TOO_LARGE, file=file)]
    stream = Stream(with_plain_line_ends(text))
    values, findings = [], []
    try:
        if stream.text[:1000].lstrip()[:1] in ("{", "[") and (as_json := _json_values(stream.text, file)):
            return [(parsed.value, DocumentOrigin(stream, parsed, keeps_text=False)) for parsed in as_json], []
        loader = Loader(stream.text, file, resolve)
        findings = loader.findings
        for parsed in loader.documents():
            if parsed.value is not None:
                values.append((parsed.value, DocumentOrigin(stream, parsed)))
    except Refusal as refusal:
        findings += refusal.findings
    except (yaml.YAMLError, UnicodeError) as error:
        findings.append(_syntax_error(error, stream, file))
    return values, findings


def adopt(values: list[Any], file: str = "") -> tuple[list[Document], list[Finding]]:
    """The objects that a program hands us, copied as plain data."""
    documents: list[Document] = []
    findings: list[Finding] = []
    for value in values:
        try:
            _collect(plain_data(value, file), file, None, documents, findings)
        except Refusal as refusal:
            findings += refusal.findings
    return documents, findings


def plain_data(root: object, file: str = "") -> Any:
    """A copy that YAML can hold, within the limits that apply to YAML."""
    seen: set[int] = set()
    shared_nodes = 0

    def copy(value: Any, depth: int, shared: bool) -> Any:
        nonlocal shared_nodes
        shared_nodes += shared
        if depth > MAX_DEPTH or shared_nodes > MAX_ALIASED_NODES:
            too_many = f"aliases add more than the limit of {MAX_ALIASED_NODES:,} nodes"
            raise Refusal(finding("limit-exceeded", TOO_DEEP if depth > MAX_DEPTH else too_many, file=file))
        if isinstance(value, str):
            if not value.isascii() and re.search("[\ud800-\udfff]", value):
                raise Refusal(finding("unreadable", "a string holds half of a surrogate pair", file=file))
            return str.__str__(value)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int | float):
            if isinstance(value, int) and value.bit_length() > 1000:
                raise Refusal(finding("limit-exceeded", "a number is too large to write", file=file))
            return float(value) if isinstance(value, float) else int(value)
        if hasattr(value, "isoformat"):  # other YAML loaders make dates
            return value.isoformat()
        shared = shared or id(value) in seen
        seen.add(id(value))
        if hasattr(value, "items"):
            return {copy(str(key), depth, False): copy(item, depth + 1, shared) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [copy(item, depth + 1, shared) for item in value]
        raise Refusal(finding("wrong-type", f"YAML can't hold a value of type {type(value).__name__}", file=file))

    return copy(root, 0, False)


def _collect(value: Any, file: str, origin: Origin | None, documents: list[Document], findings: list[Finding]) -> None:
    if isinstance(value, dict) and not _is_list(value):
        documents.append(Document(value, file, origin))
    elif isinstance(value, dict):
        for index, item in enumerate(value["items"] or ()):
            item_origin = ItemOrigin(origin, index) if isinstance(origin, DocumentOrigin) else None
            _collect(item, file, item_origin, documents, findings)
    elif isinstance(value, list) and all(isinstance(item, dict) and "kind" in item for item in value):
        for item in value:  # as `jq .items` prints
            _collect(item, file, None, documents, findings)
    elif value is not None:
        message = f"expected a Kubernetes object, found {'a list' if isinstance(value, list) else 'a bare value'}"
        findings.append(finding("not-kubernetes", message, "", file, origin.line(()) if origin else None))


def _is_list(value: Object) -> bool:
    kind = value.get("kind")
    is_list_kind = isinstance(kind, str) and kind.endswith("List") and kind != "ResourceList"
    return is_list_kind and isinstance(value.get("items", ""), list | None)


def with_plain_line_ends(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\ufeff" in text:  # `cat` leaves each file's byte order mark at the start of a line
        text = text.lstrip("\ufeff").replace("\n\ufeff", "\n")
    return text if text.endswith("\n") else f"{text}\n"


def _json_values(text: str, file: str) -> list[Parsed]:
    """JSON has escapes that libyaml refuses, and may be several objects in a row. Empty if the text is not JSON."""

    def without_duplicates(pairs: list[tuple[str, Any]]) -> Object:
        if len(mapping := dict(pairs)) < len(pairs):
            raise ValueError  # the YAML loader names the line
        return mapping

    def values() -> Iterator[Parsed]:
        decoder = json.JSONDecoder(object_pairs_hook=without_duplicates, parse_constant=str)
        position = line = 0
        while start := re.compile(r"\S").search(text, position):
            value, end = decoder.raw_decode(text, start.start())
            last_line = line + text.count("\n", position, end)
            yield Parsed(
                plain_data(value, file), last_line - text.count("\n", start.start(), end), last_line + 1, True, False
            )
            position, line = end, last_line

    try:
        return list(values())
    except (ValueError, RecursionError):
        return []


def _syntax_error(error: Exception, stream: Stream, file: str) -> Finding:
    """Names the likely cause, but never quotes the line: it may belong to a Secret."""
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        odd = re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]", stream.text)
        line = stream.text.count("\n", 0, odd.start()) + 1 if odd else None
        character = f"the character {shown(odd[0])}" if odd else "a character of this text"
        return finding("yaml-syntax", f"YAML does not allow {character}", "remove it", file, line)
    if "nesting depth" in str(error.problem):  # libyaml looks ahead, so it may reach its own limit before we do ours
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
