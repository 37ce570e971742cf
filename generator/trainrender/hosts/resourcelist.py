"""The KRM function protocol: a ResourceList in, and a ResourceList out."""

import posixpath
from collections.abc import Sequence
from functools import cached_property

from trainrender.documents import LOCAL_CONFIG, SOURCE, Document, Object, is_tool_annotation
from trainrender.findings import Finding, Refusal, has_errors, settle
from trainrender.inventory import Inventory
from trainrender.options import Options
from trainrender.pipeline import Rendering
from trainrender.yamlio.annotate import annotated
from trainrender.yamlio.origins import DocumentOrigin, ItemOrigin
from trainrender.yamlio.writer import write, write_items

PACKAGE_PATH = "internal.config.kubernetes.io/package-path"


class ResourceList:
    def __init__(self, document: Document) -> None:
        """Raises Refusal."""
        items, config = document.data.get("items") or [], document.data.get("functionConfig")
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise Refusal(document.finding("wrong-type", ("items",), "must be a list of objects"))
        if config and not isinstance(config, dict):
            raise Refusal(document.finding("wrong-type", ("functionConfig",), "must be an object"))
        self._api_version = document.api_version or "config.kubernetes.io/v1"
        self.config = _item(config) if config else None
        self.items = [_item(item) for item in items]
        if isinstance(document.origin, DocumentOrigin):
            for index, item in enumerate(self.items):
                # The host has rewritten the text, so its lines are not those of the user's file.
                item.origin = ItemOrigin(document.origin, index, has_lines=False)

    @property
    def is_package(self) -> bool:
        """Whether the host may write our answer over the user's files, as kpt does. kustomize is known not to."""
        return not any("kustomize.config.k8s.io/id" in item.annotations for item in self.items)

    @cached_property
    def own_items(self) -> list[Document]:
        """Less those of each kpt subpackage that runs trainrender itself, as it has a config of its own."""
        kptfiles = [item for item in self.items if item.kind == "Kptfile"]
        root = min((item.annotation(PACKAGE_PATH) for item in kptfiles), key=len, default="")
        running = {
            posixpath.dirname(_place(item)) for item in kptfiles if "trainrender" in str(item.data.get("pipeline"))
        }
        folders = tuple(f"{folder}/" for folder in running - {root})
        return [item for item in self.items if not _place(item).startswith(folders)] if folders else self.items

    def check_input(self) -> None:
        """kustomize shows a generator nothing but its own config. Raises Refusal."""
        if self.config and [(str(item), item.file) for item in self.items] == [(str(self.config), "")]:
            message = "was given no objects to render, as under kustomize's `generators:` or with no `resources:`"
            raise Refusal(self.config.finding("no-input", (), message, "list it under `transformers:`"))

    def updated(self, rendering: Rendering, options: Options) -> tuple[list[Document], list[Finding]]:
        """The items to answer with, and all the findings. With any error, the items are those that we were given."""
        if has_errors(rendering.findings):
            return self.items, rendering.findings
        before, after = Inventory(self.own_items, options), Inventory(rendering.documents, options)
        passed_through = set(rendering.passed_through)
        items, findings = [], list(rendering.findings)
        for document in rendering.documents:
            if document in rendering.consumed:
                document = _marked(document, findings)
            elif document not in passed_through and (earlier := before.earlier(document)):
                document = _in_place_of(earlier, document)
            items.append(document)
        for gone in (item for item in self.own_items if SOURCE in item.annotations and not after.earlier(item)):
            findings.append(
                gone.finding("pruned", (), f"removed, as {gone.annotation(SOURCE)} is gone or no longer makes it")
            )
        findings = settle(findings, options.ignore, options.strict)
        if has_errors(findings):
            return self.items, findings
        own = set(self.own_items)
        return items + [item for item in self.items if item not in own], findings

    def answer(self, items: Sequence[Document], findings: Sequence[Finding]) -> str:
        head = write({"apiVersion": self._api_version, "kind": "ResourceList"})
        body = f"items:\n{write_items(items)}" if items else "items: []\n"
        return head + body + (write({"results": [_result(found) for found in findings]}) if findings else "")


def _item(data: Object) -> Document:
    item = Document(data)
    item.file = item.annotation("internal.config.kubernetes.io/path") or item.annotation("config.kubernetes.io/path")
    return item


def _place(item: Document) -> str:
    """`kpt fn render` gives a file's path within its own package, and `kpt fn eval` within the outermost."""
    return posixpath.join(item.annotation(PACKAGE_PATH), item.file)


def _marked(source: Document, findings: list[Finding]) -> Document:
    """As not for the cluster. A source's comments are worth more than the mark."""
    marked = annotated(source, LOCAL_CONFIG, "true")
    if source.origin and source.origin.text() and not (marked.origin and marked.origin.text()):
        message = "can't be marked as local-config, as its metadata is shared through a YAML alias"
        findings.append(source.finding("not-marked", ("metadata",), message, f'annotate it {LOCAL_CONFIG}: "true"'))
        return source
    return marked


def _in_place_of(earlier: Document, output: Document) -> Document:
    """The output stays in the file of the one that it replaces."""
    bookkeeping = {key: value for key, value in earlier.annotations.items() if is_tool_annotation(key)}
    data = {**output.data, "metadata": {**output.data["metadata"], "annotations": output.annotations | bookkeeping}}
    return earlier if data == earlier.data else Document(data)


def _result(found: Finding) -> Object:
    result: Object = {"severity": found.severity, "message": found.advice, "tags": {"code": found.code}}
    if found.kind:
        reference = {
            "apiVersion": found.api_version,
            "kind": found.kind,
            "name": found.name,
            "namespace": found.namespace,
        }
        result["resourceRef"] = {key: value for key, value in reference.items() if value}
    if found.path:
        result["field"] = {"path": found.path}
    if found.file:
        result["file"] = {"path": found.file}
    return result
