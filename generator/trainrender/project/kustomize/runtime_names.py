"""Let a job find a runtime that kustomize has renamed."""

from trainrender.documents import PREVIOUS_NAMES, Document
from trainrender.findings import Refusal, finding
from trainrender.inputs.trainjob.catalog import is_runtime
from trainrender.yamlio.annotate import annotated


def with_written_names(documents: list[Document], written: set[str]) -> list[Document]:
    """Annotate each renamed runtime with the name that it was written under. Raises Refusal.

    A prefix renames a runtime but not the references to it, and a plain build doesn't say what it was called.
    """
    built = {document.name for document in documents if is_runtime(document)}
    if built <= written and len(built) == len(written):
        return documents
    fitting = {name: {old for old in written if old in name} for name in built}
    certain = {old for names in fitting.values() if len(names) == 1 for old in names}
    former = {name: sorted(names if len(names) == 1 else names - certain) for name, names in fitting.items()}
    for name in sorted(built):
        if fitting[name] and (len(former[name]) != 1 or (name in written and former[name] != [name])):
            message = f"the runtime {name} may have been {' or '.join(sorted(fitting[name]))} before it was renamed"
            raise Refusal(finding("kustomization", message, "pass the runtimes with the config key `runtimes` instead"))
    renamed = {name: names[0] for name, names in former.items() if names}
    return [
        annotated(document, PREVIOUS_NAMES, renamed[document.name])
        if is_runtime(document) and document.name in renamed
        else document
        for document in documents
    ]
