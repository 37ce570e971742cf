"""Work out what the calling tool asks for, and run the pipeline on it. Every command and the API start here."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from trainrender.documents import Document
from trainrender.findings import Finding, Refusal, has_errors
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.options import Options
from trainrender.outputs.keys import Keys, KeySettings
from trainrender.pipeline import Pipeline, Rendering, RunContext
from trainrender.project import config
from trainrender.project.files import Files
from trainrender.project.seed import load_seed
from trainrender.project.templates import load_templates

if TYPE_CHECKING:
    from trainrender.integrations.resourcelist import ResourceList
    from trainrender.project.kustomize.former_names import FormerNames


class Invocation:
    """An Invocation holds the documents, options and findings of one run.

    Nothing here raises on bad input: it ends up in the findings. The options come from a ResourceList's functionConfig,
    then the config file, then the layers, and are never changed afterwards. Documents that `kustomize.build` gave come
    with their former names.
    """

    def __init__(
        self,
        documents: list[Document],
        files: Files,
        config_path: str | None,
        *layers: Mapping[str, Any],
        former_names: "FormerNames | None" = None,
    ) -> None:
        self.files = files
        self.log = files.log
        self.resource_list: ResourceList | None = None
        self._config_path = config_path
        self._former_names = former_names
        self._refused = False
        with self._step():
            self.resource_list = _find_resource_list(documents)
            if self.resource_list:
                self.resource_list.check_input()
        self.options = self._resolve_options(layers)
        if self.resource_list:
            self.documents, self._configs = self.resource_list.own_items, []
        else:  # no cluster knows our own config
            self.documents = [document for document in documents if not config.is_config(document)]
            self._configs = [document for document in documents if config.is_config(document)]

    @property
    def findings(self) -> list[Finding]:
        """Return the findings so far, as the user should see them."""
        return self.log.to_report(self.options.ignore, self.options.strict)

    @property
    def failed(self) -> bool:
        """Tell whether there is an error, so that nothing may be printed or written."""
        return has_errors(self.findings)

    def render(self, keys: KeySettings | None = None, seed: bytes | str | None = None) -> Rendering:
        """Run the pipeline, with the keys that the options ask for unless others are given.

        With any error the result is empty.
        """
        if self._refused:
            return Rendering()
        try:
            context = self._load_context(keys or KeySettings(self.options.ssh_keys), seed)
        except Refusal as refusal:
            self.log.add(*refusal.findings)
            return Rendering()
        if all_was_read := not self.failed:
            self._warn_of_unused_configs()
        with closing(context.templates):
            rendering = Pipeline(self.documents, context).render_all(self.log)
        self._follow_renames(rendering)
        if not all_was_read:
            self.log.discard("runtime-not-found")  # it may be in the part that could not be read
        return Rendering() if self.failed else rendering

    def dry_run(self) -> Rendering:
        """Run the pipeline as `render` does, but with no seed. The SSH Secrets that come out are not for use."""
        return self.render(KeySettings(self.options.ssh_keys, dry_run=True))

    def load_catalog(self) -> Catalog:
        """Read the runtimes that the options name, and return them together with those of the input."""
        return Catalog(self.documents, self.files.documents(self.options.runtimes), self.options)

    @property
    def _is_package(self) -> bool:
        return bool(self.resource_list and self.resource_list.is_package)

    @contextmanager
    def _step(self) -> Iterator[None]:
        """Log a Refusal instead of raising it, so that a ResourceList still gets its answer."""
        try:
            yield
        except Refusal as refusal:
            self.log.add(*refusal.findings)
            self._refused = True

    def _resolve_options(self, layers: tuple[Mapping[str, Any], ...]) -> Options:
        configs = []
        with self._step():
            if self.resource_list and (function_config := self.resource_list.config):
                configs.append(config.from_document(function_config, os.path.dirname(function_config.file)))
            if self._config_path:
                configs.append(config.from_file(self._config_path, self.files))
        options = config.combine(*configs, *layers)
        # kpt deletes the file of a dropped item.
        return options._replace(inputs="keep") if options.inputs == "auto" and self._is_package else options

    def _load_context(self, keys: KeySettings, seed: bytes | str | None) -> RunContext:
        templates, catalog = load_templates(self.options.templates, self.files), self.load_catalog()
        loaded_seed = load_seed(seed) if keys.mode in ("auto", "derived") and not keys.dry_run else None
        return RunContext(
            self.options, catalog, templates, Keys(keys._replace(into_package=self._is_package), loaded_seed)
        )

    def _follow_renames(self, rendering: Rendering) -> None:
        """Mend the references to what kustomize has renamed, or warn of them where we did not run it ourselves."""
        is_in_kustomize = self.resource_list and not self._is_package  # which mends references after we have run
        if self._former_names:
            for job in rendering.jobs:
                self._former_names.mend(job)
        elif len(self.documents) > len(rendering.consumed) and not is_in_kustomize:
            from trainrender.reports.renamed_references import warn_of_renamed_references

            warn_of_renamed_references(rendering.jobs, self.documents, self.options.namespace or "")

    def _warn_of_unused_configs(self) -> None:
        for unused in self._configs:
            if not self._config_path and os.path.basename(unused.file) == config.FILE:
                self.log.add(unused.finding("unused-config", (), "is not applied", f"pass --config {unused.file}"))


def _find_resource_list(documents: list[Document]) -> "ResourceList | None":
    """Return the input as a ResourceList, if it is one. Raises Refusal."""
    if not (found := next((document for document in documents if document.kind == "ResourceList"), None)):
        return None
    if len(documents) > 1:
        raise Refusal(found.finding("not-kubernetes", (), "a ResourceList must be the only input"))

    from trainrender.integrations.resourcelist import ResourceList

    return ResourceList(found)
