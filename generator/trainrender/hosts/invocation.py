"""Everything that one run is asked to do, and what every host does with it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from trainrender import pipeline
from trainrender.documents import Document
from trainrender.findings import Finding, Refusal, has_errors, settle
from trainrender.hosts import config
from trainrender.hosts.files import Files
from trainrender.hosts.seed import load_seed
from trainrender.hosts.templates import load_templates
from trainrender.objects.keys import Keys
from trainrender.options import Options
from trainrender.pipeline import Rendering, Supplies

if TYPE_CHECKING:
    from trainrender.hosts.resourcelist import ResourceList


class Invocation:
    """The documents and options of one run. Nothing here raises on bad input: it ends up in the findings."""

    def __init__(self, documents: list[Document], files: Files) -> None:
        self.files = files
        self.documents = documents
        self.options = Options()
        self.resource_list: ResourceList | None = None
        self._failed = False
        self._configs: list[Document] = []
        self._warnings: list[Finding] = []
        try:
            self._unwrap()
        except Refusal as refusal:
            self._fail(refusal)

    def configure(self, config_path: str | None, *layers: Mapping[str, Any]) -> None:
        """From the functionConfig, then the config file, then the layers."""
        configs = []
        try:
            if self.resource_list and self.resource_list.config:
                function_config = self.resource_list.config
                configs.append(config.from_document(function_config, os.path.dirname(function_config.file)))
            if config_path:
                document = config.only_document(self.files.strict_documents(config_path), config_path)
                configs.append(config.from_document(document, os.path.dirname(config_path)))
        except Refusal as refusal:
            self._fail(refusal)
        self.options = config.combine(*configs, *layers)
        for found in self._configs:
            if not config_path and os.path.basename(found.file) == config.FILE:
                fix = f"pass --config {found.file}"
                self._warnings.append(found.finding("unused-config", (), "is not applied", fix))
        if self.options.inputs == "auto" and self._is_package:  # kpt deletes the file of a dropped item
            self.options = self.options._replace(inputs="keep")

    def render(self, keys: Keys | None = None, seed: bytes | str | None = None) -> Rendering:
        """With the keys that the options ask for, unless others are given."""
        if self._failed:
            return Rendering(self.files.findings)
        try:
            templates = load_templates(self.options.templates, self.files)
            supplies = Supplies(self.files.documents(self.options.runtimes), templates, keys or self._keys(seed))
        except Refusal as refusal:
            return Rendering([*self.files.findings, *refusal.findings])
        with closing(templates):
            rendering = pipeline.run(self.documents, self.options, supplies)
        if has_errors(self.files.findings):
            return Rendering([*self.files.findings, *_certain(rendering.findings)])
        findings = settle(self._warnings, self.options.ignore, self.options.strict) + rendering.findings
        return Rendering(findings) if has_errors(findings) else rendering._replace(findings=findings)

    @property
    def _is_package(self) -> bool:
        return bool(self.resource_list and self.resource_list.is_package)

    def _keys(self, seed: bytes | str | None) -> Keys:
        mode = self.options.ssh_keys
        return Keys(mode, load_seed(seed) if mode in ("auto", "derived") else None, into_package=self._is_package)

    def _unwrap(self) -> None:
        for document in self.documents:
            if document.kind == "ResourceList" and len(self.documents) > 1:
                raise Refusal(document.finding("not-kubernetes", (), "a ResourceList must be the only input"))
            if document.kind == "ResourceList":
                from trainrender.hosts.resourcelist import ResourceList

                self.resource_list = ResourceList(document)
        if self.resource_list:
            self.documents = self.resource_list.own_items
            self.resource_list.check_input()
        else:  # no cluster knows our own config
            self._configs = [document for document in self.documents if config.is_config(document)]
            self.documents = [document for document in self.documents if not config.is_config(document)]

    def _fail(self, refusal: Refusal) -> None:
        self.files.findings += refusal.findings
        self._failed = True


def _certain(findings: Sequence[Finding]) -> list[Finding]:
    """A runtime that seems to be missing may be in the part that could not be read."""
    return [found for found in findings if found.code != "runtime-not-found"]
