"""Ask kustomize what each object was called before it was renamed.

kustomize keeps that in annotations, which it removes before it prints. So a second build, of an overlay in a temporary
folder, copies them to where they stay. Only the first is rendered, as an overlay loses `sortOptions` and the like.
"""

import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from trainrender.documents import Document, dig
from trainrender.inputs.kinds import API_VERSIONS
from trainrender.inputs.trainjob.catalog import is_runtime
from trainrender.kube.references import is_referable
from trainrender.project.kustomize.audit import Audit
from trainrender.project.kustomize.program import Program

_BOOKS = "internal.config.kubernetes.io/"
_METADATA, _SPEC = "earlierMetadata", "earlierSpec"  # as they are before hashes are added and references are mended


class History(NamedTuple):
    """A History is what kustomize did to the name of one object."""

    document: Document
    names: list[str]  # the oldest first, and the present one last
    prefixes: list[str]  # the outermost overlay's first
    suffixes: list[str]
    mended: set[str]  # the names that kustomize wrote into a job or runtime, because `configurations` told it to


def read_histories(documents: list[Document], audit: Audit, program: Program) -> list[History]:
    """Return the history of each job, each runtime and each object that they may name. Raises Refusal."""
    sources = [document for document in documents if document.kind in API_VERSIONS or is_runtime(document)]
    named = [document for document in documents if is_referable(document)]
    # A legacy job may name what its operator made for it, which is called after the job.
    has_legacy_job = any(source.group == "kubeflow.org" for source in sources)
    names_matter = has_legacy_job or (named and (sources or audit.generated_secrets))
    if not names_matter or any("spec" not in source.data for source in sources):
        return []  # without its spec, a source fails the run
    patches = [_copy("/metadata", _METADATA, [*sources, *named])]
    patches += [_copy("/spec", _SPEC, sources)] if sources else []
    overlay = {"components" if audit.is_component else "resources": ["app"], "transformers": patches}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "app").symlink_to(audit.folder)
        Path(folder, "kustomization.yaml").write_text(json.dumps(overlay))
        copies = {_identity(copy): copy for copy in program.build(folder)}
    return [_history(document, copies.get(_identity(document), document)) for document in (*sources, *named)]


def _copy(path: str, field: str, documents: Iterable[Document]) -> str:
    """Write a plugin that copies a part of every object of these kinds. Unlike `patches`, it adds no former name."""
    kinds = sorted({document.kind for document in documents})
    return json.dumps(
        {
            "apiVersion": "builtin",
            "kind": "PatchJson6902Transformer",
            "metadata": {"name": field.lower()},
            "target": {"kind": "|".join(kinds), "name": ".*"},
            "jsonOp": json.dumps([{"op": "copy", "from": path, "path": f"/{field}"}]),
        }
    )


def _identity(document: Document) -> tuple[str, ...]:
    return document.group, document.kind, document.namespace, document.name


def _history(document: Document, copy: Document) -> History:
    earlier = Document({"metadata": copy.data.get(_METADATA)})
    names, prefixes, suffixes = (
        [part for part in earlier.annotation(_BOOKS + record).split(",") if part]
        for record in ("previousNames", "prefixes", "suffixes")
    )
    mended = set(_changes(copy.data.get(_SPEC), copy.data.get("spec")))
    return History(document, [*names, earlier.name, document.name], prefixes[::-1], suffixes[::-1], mended)


def _changes(before: object, after: object) -> Iterator[str]:
    """Yield each string that has taken the place of another."""
    if isinstance(before, dict):
        for key, value in before.items():
            yield from _changes(value, dig(after, key))
    elif isinstance(before, list):
        for index, value in enumerate(before):
            yield from _changes(value, dig(after, index))
    elif isinstance(before, str) and isinstance(after, str) and before != after:
        yield after
