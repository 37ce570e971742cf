"""Find a job's runtime: in the input, then among --runtimes, then among the bundled ones."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from trainrender import bundled
from trainrender.documents import Document, dig
from trainrender.findings import Fault, Refusal
from trainrender.findings.log import FindingLog
from trainrender.findings.wording import nearest, shown
from trainrender.inputs.trainjob.runtime import Runtime, prepare
from trainrender.inputs.trainjob.schemas import CLUSTER_RUNTIME, GROUP, RUNTIME_KINDS
from trainrender.kube.accelerators import Accelerators
from trainrender.kube.names import KUSTOMIZE_HASH
from trainrender.options import Options
from trainrender.yamlio.reader import read

BUNDLED = bundled.PLACE

_REFERENCE = ("spec", "runtimeRef", "name")
_KUSTOMIZE = "internal.config.kubernetes.io/"
_MOST_SEARCHES = 20  # for a misspelt name. Each one goes through all the runtimes


class _Reference(NamedTuple):
    """A _Reference is all that decides which runtime a job gets, so the jobs that share one are resolved once."""

    kind: str
    name: str
    namespace: str
    affixes: tuple[tuple[str, ...], ...]  # that kustomize gave the job


def is_runtime(document: Document) -> bool:
    """Tell whether the document is a TrainingRuntime or a ClusterTrainingRuntime."""
    return document.kind in RUNTIME_KINDS and document.group == GROUP


def _kind_named_by_pods(document: Document) -> str:
    """Return the kind by which a pod may name this object, or nothing if no step looks such objects up."""
    if document.kind.endswith("Secret"):  # an ExternalSecret or a SealedSecret stands for the Secret of its name
        return "Secret"
    is_native_gang = (document.group, document.kind) == ("scheduling.k8s.io", "PodGroup")
    return document.kind if is_native_gang or document.kind in ("ConfigMap", "PersistentVolumeClaim") else ""


class Catalog:
    """A Catalog holds the runtimes and other objects that a run's jobs may name. It validates a runtime once."""

    def __init__(self, inputs: Sequence[Document], library: Sequence[Document], options: Options) -> None:
        self._levels = [[document for document in level if is_runtime(document)] for level in (inputs, library)]
        self._options = options
        self.accelerators = Accelerators(options, inputs)
        self._named = self._by_name([each for each in inputs if _kind_named_by_pods(each)])
        self._prepared: dict[Document, Runtime] = {}
        self._used: set[Document] = set()
        self._bundled: dict[str, Document] = {}
        self._found: dict[_Reference, Runtime | Fault] = {}
        self._matches: dict[_Reference, list[Document]] = {}
        self._hints: dict[str, str] = {}
        # For each level: by kind and by each name that a runtime has had, and then by namespace.
        self._indexes: list[dict[tuple[str, str], dict[str, list[Document]]]] = [{}, {}]
        for level, index in zip(self._levels, self._indexes, strict=True):
            for document in level:
                namespace = "" if document.kind == CLUSTER_RUNTIME else self._namespace(document)
                for name in dict.fromkeys((document.name, *document.former_names)):
                    index.setdefault((document.kind, name), {}).setdefault(namespace, []).append(document)

    def named(self, kind: str, namespace: str, name: str) -> Document | None:
        """Return the object of the input that a pod in this namespace means by this kind and name, if there is one."""
        return self._named.get((kind, namespace, name)) or self._named.get((kind, "", name))

    def prepared(self, document: Document) -> Runtime:
        """Return the runtime of this document, validated and upgraded."""
        if document not in self._prepared:
            self._prepared[document] = prepare(document, self._options.allow_fields)
        return self._prepared[document]

    def validate_unused(self, runtimes: Sequence[Document], log: FindingLog) -> None:
        """Validate those of the input's runtimes that no job has asked for, and tell of those that replace another."""
        unused = [self.prepared(document) for document in runtimes if document not in self._used]
        for runtime in unused:
            runtime.add_findings_to(log.ignoring(["deprecated-runtime"]))
        for document, name in ((runtime.document, name) for runtime in unused for name in self._bundled):
            if document.name.endswith(name) and document.kind == CLUSTER_RUNTIME:
                message = f"no job uses it, but one uses the bundled {name}, as if a prefix had renamed this one"
                log.add(document.finding("unused-runtime", ("metadata", "name"), message, "pass it with --runtimes"))
        for document in runtimes:
            if replaced := self._replaced_by(document):
                message = f"takes the place of {replaced} ({replaced.place}) for every job that names it"
                fix = "give it a name of its own; the config's allowKinds can keep runtimes out of the sources"
                log.add(document.finding("runtime-replaced", ("metadata", "name"), message, fix))

    def _replaced_by(self, runtime: Document) -> Document | None:
        """Return the unlike runtime of --runtimes that this one of the input hides, if there is one."""
        namespace = "" if runtime.kind == CLUSTER_RUNTIME else self._namespace(runtime)
        by_namespace = self._indexes[1].get((runtime.kind, runtime.name), {})
        hidden = (
            each for key, some in by_namespace.items() if not namespace or key in (namespace, "") for each in some
        )
        return next((each for each in hidden if each.data.get("spec") != runtime.data.get("spec")), None)

    def find(self, job: Document) -> Runtime:
        """Return the runtime that the job names. Raises Refusal if there is none, or several that differ."""
        reference = self._reference(job)
        if reference not in self._found:
            self._found[reference] = self._resolve(reference)
        if isinstance(found := self._found[reference], Fault):
            raise Refusal(job.locate(found))
        return found

    def candidates(self, job: Document) -> list[Document]:
        """Return the runtimes that the job may mean."""
        return self._candidates(self._reference(job))

    def _reference(self, job: Document) -> _Reference:
        kind = str(dig(job.data, "spec", "runtimeRef", "kind") or CLUSTER_RUNTIME)
        namespace = "" if kind == CLUSTER_RUNTIME else self._namespace(job)
        return _Reference(kind, str(dig(job.data, *_REFERENCE)), namespace, _affixes(job))

    def _resolve(self, reference: _Reference) -> Runtime | Fault:
        if not (matches := self._candidates(reference) or self._bundled_match(reference)):
            message = f"there is no {reference.kind} {shown(reference.name)}"
            return Fault("runtime-not-found", _REFERENCE, message, self._hint(reference))
        first, *others = matches
        runtime = self.prepared(first)
        for other in others:
            same_scope = first.kind == CLUSTER_RUNTIME or self._namespace(first) == self._namespace(other)
            if not same_scope or self.prepared(other).document.data.get("spec") != runtime.document.data.get("spec"):
                message = f"could mean {first} ({first.place}) or {other} ({other.place})"
                fix = "they differ, so remove one or rename it" if same_scope else "give the job a namespace"
                return Fault("runtime-ambiguous", _REFERENCE, message, fix)
        self._used.update(matches)
        return runtime

    def _candidates(self, reference: _Reference) -> list[Document]:
        """Return the best matches at the first level that has any. An unset namespace on either side matches any."""
        if reference not in self._matches:
            self._matches[reference] = []
            for index in self._indexes:
                by_namespace = index.get((reference.kind, reference.name), {})
                found = by_namespace.get(reference.namespace) or by_namespace.get("")
                if found := found or [
                    each for some in by_namespace.values() if not reference.namespace for each in some
                ]:
                    self._matches[reference] = _closest(found, reference)
                    break
        return self._matches[reference]

    def _by_name(self, objects: Sequence[Document]) -> dict[tuple[str, str, str], Document]:
        """Index objects by kind, namespace and name, and by their names before kustomize, as jobs use those."""
        former = {
            (_kind_named_by_pods(each), self._namespace(each), name): each
            for each in objects
            for name in (*each.former_names, re.sub(rf"{KUSTOMIZE_HASH}\Z", "", each.name))
        }
        return former | {(_kind_named_by_pods(each), self._namespace(each), each.name): each for each in objects}

    def _namespace(self, document: Document) -> str:
        return document.namespace or self._options.namespace or ""

    @cached_property
    def _bundled_names(self) -> list[str]:
        return bundled.runtime_names() if self._options.bundled_runtimes else []

    def _bundled_match(self, reference: _Reference) -> list[Document]:
        name = reference.name
        if reference.kind != CLUSTER_RUNTIME or name not in self._bundled_names:
            return []
        if name not in self._bundled:
            self._bundled[name] = read(bundled.read("runtimes", f"{name}.yaml"), f"{BUNDLED}/{name}.yaml")[0][0]
        return [self._bundled[name]]

    def _hint(self, reference: _Reference) -> str:
        name = reference.name
        for index, kind in product(self._indexes, RUNTIME_KINDS):
            if (namespaces := index.get((kind, name))) and kind == reference.kind:
                return f"one is in the namespace {next(iter(namespaces))}, but it must be in the job's"
            if namespaces:
                return f"did you mean `kind: {kind}`?"
        if name in self._bundled_names:
            return f"did you mean `kind: {CLUSTER_RUNTIME}`?"
        if name not in self._hints and len(self._hints) < _MOST_SEARCHES:
            meant = nearest(name, [*(each.name for level in self._levels for each in level), *self._bundled_names])
            self._hints[name] = f"did you mean {meant}?" if meant else ""
        return self._hints.get(name) or "add it to the input, or pass its file with --runtimes"


def _renames(document: Document, record: str) -> tuple[str, ...]:
    listed = document.annotation(_KUSTOMIZE + record)
    return tuple(filter(None, listed.split(","))) if listed else ()


def _affixes(document: Document) -> tuple[tuple[str, ...], ...]:
    return _renames(document, "prefixes"), _renames(document, "suffixes")


def _closest(found: list[Document], reference: _Reference) -> list[Document]:
    """Choose among runtimes that have or once had this name.

    kustomize's namePrefix renames a runtime but not the references to it, so we look for one renamed like the job.
    """
    current = [document for document in found if document.name == reference.name]
    return current or [document for document in found if _affixes(document) == reference.affixes] or found
