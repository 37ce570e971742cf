"""Work out what the calling tool asks for, and run the pipeline on it. Whatever renders starts here."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from trainrender.documents import SOURCE, Document
from trainrender.findings import Finding, Refusal, UsageError, has_errors
from trainrender.findings.log import FindingLog
from trainrender.inputs.annotations import ignored_codes
from trainrender.inputs.classify import is_job, is_retired
from trainrender.inputs.trainjob.catalog import Catalog, is_runtime
from trainrender.keys import Destination, Keys, KeySettings
from trainrender.options import LockRequest
from trainrender.pipeline import Pipeline, Rendering, RunContext, Tracker
from trainrender.plan.features import FILES
from trainrender.project import config
from trainrender.project.extends import extend
from trainrender.project.files import Files
from trainrender.project.seed import load_seed
from trainrender.project.sources import Sources, load_sources
from trainrender.project.templates import load_rules, load_templates
from trainrender.templating.templates import Templates

if TYPE_CHECKING:
    from trainrender.house.rules import Rules
    from trainrender.integrations.resourcelist import ResourceList
    from trainrender.lock.stored import Store


class Request(NamedTuple):
    """A Request is what the caller asks for.

    The options come from the defaults, then a ResourceList's functionConfig, the config file and the overrides.
    """

    config_file: str | None = None
    overrides: Sequence[config.Settings] = ()
    project: str | None = None  # the folder that is the source unless the options name others
    sources: Sources | None = None  # if the caller has read them already
    lock: LockRequest = LockRequest()
    defaults: Sequence[config.Settings] = ()
    is_whole: bool = True  # whether it has all the jobs that `lock` may ask for
    track: Tracker = iter  # which sees each job as its turn comes
    renders_at_once: bool = False  # whether it is rendered as soon as it is read, so that its sandboxes may start first
    defers_rules: bool = False  # whether the caller runs them itself, on the jobs that it chooses
    check_folder: str = ""  # if only the checks of this folder are wanted


class Invocation:
    """An Invocation holds the documents, options and findings of one run. The options never change once it is made.

    Bad input raises nothing here, and ends up in the findings. Options that make no sense raise UsageError.
    """

    def __init__(self, request: Request, files: Files) -> None:
        self.request = request
        self.files = files
        self.log = files.log
        self.sources = request.sources or Sources()
        self.resource_list: ResourceList | None = None
        self.is_refused = False  # whether the config or the input is so faulty that no job is looked at

        layers = self._read_layers()
        self.options = config.combine(*request.defaults, *layers)
        if request.renders_at_once:
            self._start_sandboxes()
        self._read_sources()
        if self.resource_list:
            self._take_function_config(self.resource_list, layers)
            self.documents: Sequence[Document] = self.resource_list.own_items  # which keeps its config among them
        else:
            self.documents = [document for document in self.sources.documents if not config.is_config(document)]
        if self.is_refused and request.project and not files.is_confined:
            self._blame_checkout()

    @property
    def findings(self) -> list[Finding]:
        """Return the findings so far, as the user should see them."""
        return self.log.to_report(self.options.ignore, self.options.strict)

    @property
    def failed(self) -> bool:
        """Tell whether there is an error, so that nothing may be printed or written."""
        return has_errors(self.findings)

    def render(
        self, keys: KeySettings | None = None, seed: bytes | str | None = None, store: "Store | None" = None
    ) -> Rendering:
        """Run the pipeline, for a stream unless the keys' settings say otherwise.

        A caller that goes on to write the output folder passes the store that it read there. With any error the result
        is empty.
        """
        if self.is_refused:
            return Rendering()
        keys = keys or KeySettings()
        try:
            context = self._load_context(keys, seed, store or self.load_store())
        except Refusal as refusal:
            self.log.add(*refusal.findings)
            return Rendering()
        if all_was_read := not self.failed:
            self._warn_of_unused_configs()
        self.ship_files(self.documents)
        with closing(context):
            sandboxes = [each for each in (self._templates, self.rules) if each]
            for sandbox in sandboxes:
                sandbox.start()
            rendering = Pipeline(self.documents, context).render_all(self.log, self.request.track)
            self.log.add(*(fault for sandbox in sandboxes for fault in sandbox.faults()))
        is_placed = keys.destination in (Destination.ARGO_CD, Destination.HELM)  # they give every object a namespace
        if (self.options.namespace or self.options.output_dir) and not is_placed:
            from trainrender.outputs.namespaces import note_missing_namespaces

            note_missing_namespaces(rendering.jobs, rendering.passed_through, self.log)
        self._warn_of_renames(rendering)
        self._check_kinds(rendering)
        if rendering.trials:
            from trainrender.inputs.sweep.shared_findings import merge_shared

            merge_shared(rendering.trials, self.log)
        if not all_was_read:
            self.log.discard("runtime-not-found")  # it may be in the part that could not be read
        elif self.request.lock.update and self.request.is_whole:
            from trainrender.lock.updates import unmatched_errors

            self.log.add(*unmatched_errors(self.request.lock.update, rendering.updated))
        return Rendering() if self.failed else rendering

    def dry_run(self) -> Rendering:
        """Run the pipeline as `render` does, but with no seed. The SSH Secrets that come out are not for use."""
        return self.render(KeySettings(dry_run=True))

    def ship_files(self, documents: Sequence[Document]) -> None:
        """Give each job among the documents the files that it names, and log what is wrong with them."""
        jobs = [each for each in documents if FILES in each.annotations and (is_job(each) or is_retired(each))]
        if jobs:
            from trainrender.project.shipping import Shipper

            shipper = Shipper(self.files, self.request.config_file, trusts_file_names=not self.resource_list)
            for job in jobs:
                log = self.log.ignoring(ignored_codes(job)) if is_job(job) else FindingLog()  # a retired job needs none
                shipper.ship(job, log)

    def load_catalog(self) -> Catalog:
        """Read the runtimes that the options name, and return them together with those of the input."""
        return Catalog(self.documents, self.files.documents(self.options.runtimes), self.options)

    def load_store(self) -> "Store | None":
        """Read the earlier outputs, if the lock is on. Raises Refusal."""
        if not self.options.lock:
            if self.request.lock.update or self.request.lock.adopt:
                raise UsageError("--update and --adopt need the lock: pass --lock, or set `lock: true` in the config")
            return None

        from trainrender.lock.stored import package_store
        from trainrender.project.output_folder.store import read_store

        if self.options.output_dir:
            is_project = bool(self.request.project)
            return read_store(self.options.output_dir, self.sources.inputs, self.files, is_project=is_project)
        if self._is_package or self.sources.has_kptfile:
            return package_store(self.documents, is_written=self._is_package)
        raise UsageError("the lock needs the earlier outputs: pass --output-dir DIR, or set `outputDir` in the config")

    @property
    def _is_package(self) -> bool:
        return bool(self.resource_list and self.resource_list.is_package)

    @cached_property
    def _templates(self) -> Templates:
        return load_templates(self.options.templates, self.files)

    @cached_property
    def rules(self) -> "Rules | None":
        """Load the team's rules, if it has any. Raises Refusal."""
        return load_rules(self.options.rules, self.files, os.path.dirname(self.request.config_file or ""))

    def _start_sandboxes(self) -> None:
        """Let the processes for templates and rules start while the sources are read.

        A functionConfig is not known yet, but it can't overrule folders that are already named.
        """
        with suppress(Refusal):  # `render` meets it again, and reports it
            if self.options.templates:
                self._templates.start()
            if self.options.rules and self.rules:
                self.rules.start()

    @contextmanager
    def _step(self) -> Iterator[None]:
        """Log a Refusal instead of raising it, so that a ResourceList still gets its answer."""
        try:
            yield
        except Refusal as refusal:
            self.log.add(*refusal.findings)
            self.is_refused = True

    def _blame_checkout(self) -> None:
        """Name the cause if a project can't be read because its checkout is incomplete."""
        from trainrender.project.git.gaps import Gaps

        self.log.add(*Gaps(self.files.places).errors())

    def _read_layers(self) -> list[config.Settings]:
        """Return the settings of the config file, and then the overrides."""
        layers = []
        with self._step():
            if file := self.request.config_file:
                layers.append(extend(config.from_file(file, self.files), file, self.files))
        with self._step():
            layers += [extend(settings, "<parameters>", self.files) for settings in self.request.overrides]
        return layers

    def _read_sources(self) -> None:
        if self.request.sources is None and not (self.is_refused and self.request.project):
            if self.options.output_dir:
                self.files.leave_out(self.options.output_dir)
            with self._step():
                self.sources = load_sources(self.options, self.files, self.request.project)
        with self._step():
            self.resource_list = _find_resource_list(self.sources.documents)
            if self.resource_list:
                self.resource_list.check_input()

    def _take_function_config(self, resource_list: "ResourceList", layers: Sequence[config.Settings]) -> None:
        with self._step():
            if document := resource_list.config:
                own = extend(config.from_document(document, os.path.dirname(document.file)), document.file, self.files)
                self.options = config.combine(*self.request.defaults, own, *layers)
        if self.options.inputs == "auto" and resource_list.is_package:  # kpt deletes the file of a dropped item
            self.options = self.options._replace(inputs="keep")

    def _load_context(self, keys: KeySettings, seed: bytes | str | None, store: "Store | None") -> RunContext:
        templates, catalog = self._templates, self.load_catalog()
        made_keys = Keys(self.options.ssh_keys, keys._replace(into_package=self._is_package), lambda: load_seed(seed))
        context = RunContext(self.options, catalog, templates, made_keys)
        rules = self.rules  # which must load, whoever runs them
        context.rules = None if self.request.defers_rules else rules
        context.store, context.lock_request = store, self.request.lock
        context.check_folder = self.request.check_folder
        if self.sources.former_names:
            context.follow_renames = self.sources.former_names.mend
        return context

    def _warn_of_renames(self, rendering: Rendering) -> None:
        """Warn of references to what kustomize has renamed, where neither we nor kustomize itself will mend them."""
        are_mended = self.sources.former_names or (self.resource_list and not self._is_package)
        has_other_objects = len(self.documents) > len(rendering.consumed)
        if not are_mended and (has_other_objects or any(job.source.kind == "MPIJob" for job in rendering.jobs)):
            from trainrender.reports.renamed_references import warn_of_renamed_references

            afresh = [job for job in rendering.jobs if not job.held]
            warn_of_renamed_references(afresh, self.documents, self.options.namespace or "")

    def _check_kinds(self, rendering: Rendering) -> None:
        """Hold the sources to `allowKinds`. A function's own config and the outputs of earlier runs are not theirs."""
        if self.options.allow_kinds is not None:
            from trainrender.house.allowed_kinds import refuse_other_kinds

            own = str(self.resource_list and self.resource_list.config)
            passing = [
                each
                for each in rendering.passed_through
                if not (each in rendering.consumed or each in rendering.shared or str(each) == own)
            ]
            if self._is_package:
                passing = [each for each in passing if SOURCE not in each.annotations]
            self.log.add(*refuse_other_kinds([*filter(is_runtime, rendering.consumed), *passing], self.options))

    def _warn_of_unused_configs(self) -> None:
        for unused in filter(config.is_config, () if self.request.config_file else self.sources.documents):
            if os.path.basename(unused.file) == config.FILE:
                self.log.add(unused.finding("unused-config", (), "is not applied", f"pass --config {unused.file}"))


def _find_resource_list(documents: Sequence[Document]) -> "ResourceList | None":
    """Return the input as a ResourceList, if it is one. Raises Refusal."""
    if not (found := next((document for document in documents if document.kind == "ResourceList"), None)):
        return None
    if len(documents) > 1:
        raise Refusal(found.finding("not-kubernetes", (), "a ResourceList must be the only input"))

    from trainrender.integrations.resourcelist import ResourceList

    return ResourceList(found)
