"""Speak the KRM function protocol, in which a ResourceList comes in and a ResourceList goes out."""

import posixpath
from collections.abc import Sequence
from functools import cached_property

from trainrender.documents import LOCAL_CONFIG, SOURCE, Document, Object, is_tool_annotation
from trainrender.findings import Finding, Refusal
from trainrender.findings.log import FindingLog
from trainrender.findings.wording import printable
from trainrender.options import Options
from trainrender.outputs.inventory import Inventory
from trainrender.pipeline import Rendering
from trainrender.yamlio.annotate import annotated
from trainrender.yamlio.origins import DocumentOrigin, ItemOrigin
from trainrender.yamlio.writer import write, write_items

PACKAGE_PATH = "internal.config.kubernetes.io/package-path"


class ResourceList:
    """A ResourceList holds the items and the config that kustomize or kpt sent. Making one raises Refusal."""

    def __init__(self, document: Document) -> None:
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
                # The caller has rewritten the text, so its lines are not those of the user's file.
                item.origin = ItemOrigin(document.origin, index, has_lines=False)

    @property
    def is_package(self) -> bool:
        """Tell whether the caller may write our answer over the user's files, as kpt does and kustomize doesn't."""
        return not any("kustomize.config.k8s.io/id" in item.annotations for item in self.items)

    @cached_property
    def own_items(self) -> list[Document]:
        """Return the items, less those of each kpt subpackage that runs trainrender with a config of its own."""
        kptfiles = [item for item in self.items if item.kind == "Kptfile"]
        root = min((item.annotation(PACKAGE_PATH) for item in kptfiles), key=len, default="")
        running = {
            posixpath.dirname(_place(item)) for item in kptfiles if "trainrender" in str(item.data.get("pipeline"))
        }
        folders = tuple(f"{folder}/" for folder in running - {root})
        return [item for item in self.items if not _place(item).startswith(folders)] if folders else self.items

    def check_input(self) -> None:
        """Raise Refusal if the only item is our config, which is all that kustomize shows a generator."""
        if self.config and [(str(item), item.file) for item in self.items] == [(str(self.config), "")]:
            message = "was given no objects to render, as under kustomize's `generators:` or with no `resources:`"
            raise Refusal(self.config.finding("no-input", (), message, "list it under `transformers:`"))

    def updated_items(self, rendering: Rendering, options: Options, log: FindingLog) -> list[Document]:
        """Return the items that replace the given ones after a good run."""
        before, after = Inventory(self.own_items, options), Inventory(rendering.documents, options)
        passed_through = set(rendering.passed_through)
        items = []
        for document in rendering.documents:
            if document in rendering.consumed:
                document = _marked_local(document, log)
            elif document not in passed_through and (earlier := before.earlier(document)):
                document = _in_place_of(earlier, document)
            items.append(document)
        for gone in (item for item in self.own_items if SOURCE in item.annotations and not after.earlier(item)):
            log.add(gone.finding("pruned", (), f"removed, as {gone.annotation(SOURCE)} is gone or no longer makes it"))
        own = set(self.own_items)
        return items + [item for item in self.items if item not in own]

    def answer(self, items: Sequence[Document], findings: Sequence[Finding]) -> str:
        """Write the ResourceList that goes back to the caller."""
        head = write({"apiVersion": self._api_version, "kind": "ResourceList"})
        body = f"items:\n{write_items(items)}" if items else "items: []\n"
        return head + body + (write({"results": [_result(found) for found in findings]}) if findings else "")


def _item(data: Object) -> Document:
    item = Document(data)
    item.file = item.annotation("internal.config.kubernetes.io/path") or item.annotation("config.kubernetes.io/path")
    return item


def _place(item: Document) -> str:
    """Return the path of an item's file.

    `kpt fn render` gives it within its own package, and `kpt fn eval` within the outermost.
    """
    return posixpath.join(item.annotation(PACKAGE_PATH), item.file)


def _marked_local(source: Document, log: FindingLog) -> Document:
    """Mark a source as not for the cluster, unless that would cost it its comments."""
    marked = annotated(source, LOCAL_CONFIG, "true")
    if source.origin and source.origin.text() and not (marked.origin and marked.origin.text()):
        message = "can't be marked as local-config, as its metadata is shared through a YAML alias"
        log.add(source.finding("not-marked", ("metadata",), message, f'annotate it {LOCAL_CONFIG}: "true"'))
        return source
    return marked


def _in_place_of(earlier: Document, output: Document) -> Document:
    """Give an output the bookkeeping of the one that it replaces, so that it stays in the same file."""
    bookkeeping = {key: value for key, value in earlier.annotations.items() if is_tool_annotation(key)}
    data = {**output.data, "metadata": {**output.data["metadata"], "annotations": output.annotations | bookkeeping}}
    return earlier if data == earlier.data else Document(data)


def _result(found: Finding) -> Object:
    result: Object = {"severity": found.severity, "message": printable(found.advice), "tags": {"code": found.code}}
    if found.kind:
        reference = {
            "apiVersion": found.api_version,
            "kind": found.kind,
            "name": found.name,
            "namespace": found.namespace,
        }
        result["resourceRef"] = {key: printable(value) for key, value in reference.items() if value}
    if found.path:
        result["field"] = {"path": printable(found.path)}
    if found.file:
        result["file"] = {"path": found.file}
    return result
