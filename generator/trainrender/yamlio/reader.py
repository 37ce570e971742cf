"""Read documents from bytes or text, in whatever form people save them."""

import json
from itertools import takewhile
from typing import Any

import yaml

from trainrender.documents import Document, Object, Origin
from trainrender.findings import Finding, Refusal, finding
from trainrender.yamlio.loader import AliasBudget, Loader, Resolver
from trainrender.yamlio.origins import DocumentOrigin, ItemOrigin, Stream
from trainrender.yamlio.plain import json_values, plain_data
from trainrender.yamlio.scalars import resolve

MAX_BYTES = 64 * 2**20
TOO_LARGE = "the input is larger than the limit of 64 MiB"


def encoding_of(raw: bytes) -> str:
    """Name the encoding of a file. YAML has the same rules for that as JSON."""
    return json.detect_encoding(raw)


def decode(raw: bytes, file: str) -> str:
    """Return the text of a file. Raises Refusal."""
    try:
        return raw.decode(encoding_of(raw))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = f"the text is not valid {error.encoding.upper()}"
        raise Refusal(finding("unreadable", message, "save the file as UTF-8", file, line)) from None


def read(text: str, file: str = "", budget: AliasBudget | None = None) -> tuple[list[Document], list[Finding]]:
    """Return the objects of a YAML stream or of JSON, with each List unpacked, and the findings."""
    documents: list[Document] = []
    values, findings = read_values(text, file, budget=budget)
    for value, origin in values:
        _collect(value, file, origin, documents, findings)
    return documents, findings


def read_values(
    text: str, file: str, resolve: Resolver = resolve, budget: AliasBudget | None = None
) -> tuple[list[tuple[Any, DocumentOrigin]], list[Finding]]:
    """Return the value of each document that has one, as far as the text can be read, and the findings."""
    if len(text) > MAX_BYTES:
        return [], [finding("limit-exceeded", TOO_LARGE, file=file)]
    stream = Stream(with_plain_line_ends(text))
    values, findings = [], []
    try:
        if stream.text[:1000].lstrip()[:1] in ("{", "[") and (as_json := json_values(stream.text, file)):
            return [(parsed.value, DocumentOrigin(stream, parsed, keeps_text=False)) for parsed in as_json], []
        loader = Loader(stream.text, file, resolve, budget)
        findings = loader.findings
        for parsed in loader.documents():
            if parsed.value is not None:
                values.append((parsed.value, DocumentOrigin(stream, parsed)))
    except Refusal as refusal:
        findings += refusal.findings
    except (yaml.YAMLError, UnicodeError) as error:
        findings.append(_syntax_error(error, stream, file))
    return values, findings


def read_as_written(text: str, budget: AliasBudget) -> list[Any]:
    """Return the value of each document, with every scalar left as its text. Raises Refusal."""
    stream = Stream(with_plain_line_ends(text))
    try:
        loader = Loader(stream.text, "", str, budget)
        values = [parsed.value for parsed in loader.documents()]
    except (yaml.YAMLError, UnicodeError) as error:
        raise Refusal(_syntax_error(error, stream, "")) from None
    if loader.findings:
        raise Refusal(*loader.findings)
    return values


def from_objects(values: list[Any], file: str = "") -> tuple[list[Document], list[Finding]]:
    """Copy the objects that a program hands us into documents, and return them with the findings."""
    documents: list[Document] = []
    findings: list[Finding] = []
    budget = AliasBudget()
    for value in takewhile(lambda _: not budget.is_spent, values):
        try:
            _collect(plain_data(value, file, budget), file, None, documents, findings)
        except Refusal as refusal:
            findings += refusal.findings
    return documents, findings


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
    """Return the text with \\n after every line, and without byte order marks."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\ufeff" in text:  # `cat` leaves each file's byte order mark at the start of a line
        text = text.lstrip("\ufeff").replace("\n\ufeff", "\n")
    return text if text.endswith("\n") else f"{text}\n"


def _syntax_error(error: yaml.YAMLError | UnicodeError, stream: Stream, file: str) -> Finding:
    from trainrender.yamlio.diagnosis import syntax_error

    return syntax_error(error, stream, file)
