"""Refuse the objects whose kinds a team has not allowed in its repository."""

from collections.abc import Iterable, Iterator

from trainrender.documents import TOOL_GROUPS, Document
from trainrender.findings import Finding
from trainrender.inputs.annotations import SKIP, is_on
from trainrender.inputs.kinds import KINDS
from trainrender.inputs.trainjob.catalog import is_runtime
from trainrender.options import Options


def refuse_other_kinds(documents: Iterable[Document], options: Options) -> Iterator[Finding]:
    """Yield an error for each of these objects that `allowKinds` doesn't list, if that is set."""
    for document in documents:
        if not is_allowed(document, options):
            place = "under the config's `runtimes`" if is_runtime(document) else "outside this project"
            fix = f"keep it {place}, or have {document.kind} added to allowKinds"
            yield document.finding("kind-refused", ("kind",), "the config doesn't allow this kind here", fix)


def is_allowed(document: Document, options: Options) -> bool:
    """Tell whether the repository may hold this object. What is only for local tools never reaches a cluster."""
    if options.allow_kinds is None or document.group in (*TOOL_GROUPS, "trainrender"):
        return True
    is_skipped_job = options.allow_skip and document.kind in KINDS and is_on(document, SKIP)
    return is_skipped_job or document.kind in options.allow_kinds
