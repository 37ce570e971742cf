"""Find a job's runtime: in the input, then among --runtimes, then among the bundled ones."""

from collections.abc import Sequence
from functools import cached_property

from trainrender import bundled
from trainrender.documents import Document, dig
from trainrender.findings import FindingLog, Refusal, did_you_mean, shown
from trainrender.inputs.trainjob.runtime import Runtime, prepare
from trainrender.inputs.trainjob.schemas import CLUSTER_RUNTIME, GROUP, RUNTIME_KINDS
from trainrender.options import Options
from trainrender.yamlio.reader import read

BUNDLED = "<bundled>"

_REFERENCE = ("spec", "runtimeRef", "name")
_KUSTOMIZE = "internal.config.kubernetes.io/"
PREVIOUS_NAMES = f"{_KUSTOMIZE}previousNames"


def is_runtime(document: Document) -> bool:
    """Tell whether the document is a TrainingRuntime or a ClusterTrainingRuntime."""
    return document.kind in RUNTIME_KINDS and document.group == GROUP


class Catalog:
    """A Catalog holds the runtimes and ConfigMaps that a run's jobs may name. It validates each runtime once."""

    def __init__(self, inputs: Sequence[Document], library: Sequence[Document], options: Options) -> None:
        self._levels = [[document for document in level if is_runtime(document)] for level in (inputs, library)]
        self._options = options
        self._config_maps = {(self._namespace(each), each.name): each for each in inputs if each.kind == "ConfigMap"}
        self._prepared: dict[Document, Runtime] = {}
        self._used: set[Document] = set()
        self._bundled: dict[str, Document] = {}
        self._by_name: list[dict[str, list[Document]]] = [{}, {}]
        for level, by_name in zip(self._levels, self._by_name, strict=True):
            for document in level:
                for name in dict.fromkeys((document.name, *_renames(document, "previousNames"))):
                    by_name.setdefault(name, []).append(document)

    def config_map(self, namespace: str, name: str) -> Document | None:
        """Return the ConfigMap of the input that a job in this namespace reads by this name, if there is one."""
        return self._config_maps.get((namespace, name)) or self._config_maps.get(("", name))

    def prepared(self, document: Document) -> Runtime:
        """Return the runtime of this document, validated and upgraded."""
        if document not in self._prepared:
            self._prepared[document] = prepare(document, self._options.allow_fields)
        return self._prepared[document]

    def validate_unused(self, runtimes: Sequence[Document], log: FindingLog) -> None:
        """Validate those of these runtimes that no job has asked for."""
        unused = [self.prepared(document) for document in runtimes if document not in self._used]
        for runtime in unused:
            runtime.add_findings_to(log.ignoring(["deprecated-runtime"]))
        for document, name in ((runtime.document, name) for runtime in unused for name in self._bundled):
            if document.name.endswith(name) and document.kind == CLUSTER_RUNTIME:
                message = f"no job uses it, but one uses the bundled {name}, as if a prefix had renamed this one"
                log.add(document.finding("unused-runtime", ("metadata", "name"), message, "pass it with --runtimes"))

    def find(self, job: Document) -> Runtime:
        """Return the runtime that the job names. Raises Refusal if there is none, or several that differ."""
        first, *others = self.candidates(job) or [self._fall_back(job)]
        runtime = self.prepared(first)
        for other in others:
            same_scope = first.kind == CLUSTER_RUNTIME or self._namespace(first) == self._namespace(other)
            if not same_scope or self.prepared(other).document.data.get("spec") != runtime.document.data.get("spec"):
                message = f"could mean {first} ({first.place}) or {other} ({other.place})"
                fix = "they differ, so remove one or rename it" if same_scope else "give the job a namespace"
                raise Refusal(job.finding("runtime-ambiguous", _REFERENCE, message, fix))
        self._used.update((first, *others))
        return runtime

    def candidates(self, job: Document) -> list[Document]:
        """Return the best matches at the first level that has any."""
        name, kind = _reference(job)
        for by_name in self._by_name:
            found = [document for document in by_name.get(name, ()) if document.kind == kind]
            if kind != CLUSTER_RUNTIME:
                namespace = self._namespace(job)
                exact = [document for document in found if self._namespace(document) == namespace]
                found = exact or [document for document in found if not namespace or not self._namespace(document)]
            if found:
                return _closest(found, job, name)
        return []

    def _namespace(self, document: Document) -> str:
        return document.namespace or self._options.namespace or ""

    @cached_property
    def _bundled_names(self) -> list[str]:
        return bundled.runtime_names() if self._options.bundled_runtimes else []

    def _fall_back(self, job: Document) -> Document:
        name, kind = _reference(job)
        if kind != CLUSTER_RUNTIME or name not in self._bundled_names:
            raise Refusal(
                job.finding("runtime-not-found", _REFERENCE, f"there is no {kind} {shown(name)}", self._hint(job))
            )
        if name not in self._bundled:
            self._bundled[name] = read(bundled.read("runtimes", f"{name}.yaml"), f"{BUNDLED}/{name}.yaml")[0][0]
        return self._bundled[name]

    def _hint(self, job: Document) -> str:
        name, kind = _reference(job)
        known = [document for level in self._levels for document in level]
        for document in known:
            if document.name == name and document.kind == kind:
                return f"one is in the namespace {self._namespace(document)}, but it must be in the job's"
            if document.name == name:
                return f"did you mean `kind: {document.kind}`?"
        if name in self._bundled_names:
            return f"did you mean `kind: {CLUSTER_RUNTIME}`?"
        guess = did_you_mean(name, [*(document.name for document in known), *self._bundled_names])
        return guess if guess.endswith("?") else "add it to the input, or pass its file with --runtimes"


def _reference(job: Document) -> tuple[str, str]:
    return str(dig(job.data, *_REFERENCE)), str(dig(job.data, "spec", "runtimeRef", "kind") or CLUSTER_RUNTIME)


def _renames(document: Document, record: str) -> list[str]:
    return [part for part in document.annotation(_KUSTOMIZE + record).split(",") if part]


def _closest(found: list[Document], job: Document, name: str) -> list[Document]:
    """Choose among runtimes that have or once had this name.

    kustomize's namePrefix renames a runtime but not the references to it, so we look for one renamed like the job.
    """
    if current := [document for document in found if document.name == name]:
        return current
    alike = [
        document
        for document in found
        if all(_renames(document, r) == _renames(job, r) for r in ("prefixes", "suffixes"))
    ]
    return alike or found
