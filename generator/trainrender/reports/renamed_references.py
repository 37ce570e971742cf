"""Find the references that `kustomize build` left behind when it renamed their objects.

Its output doesn't say what an object was called, so this goes by the look of the names, and only warns.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from trainrender.documents import SOURCE, Document
from trainrender.kube.names import KUSTOMIZE_HASH
from trainrender.kube.references import CLUSTER_SCOPED, Reference, find_references, is_referable
from trainrender.outputs.inventory import RenderedJob

_HASH = rf"{KUSTOMIZE_HASH}\Z"
_MAX_NAME = 253
_IN_EVERY_NAMESPACE = (("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt"))
_OF_MPI_OPERATOR = (("Secret", "ssh"), ("ConfigMap", "config"))  # each kind, and what its name adds to the job's
_FIX = (
    "list this field in a nameReference under kustomize's `configurations:`, "
    "or run trainrender as a transformer with its configurations.yaml"
)

_Key = tuple[str, str, str]  # kind, namespace and name
_ByAffixes = dict[tuple[str, str], Document]  # by prefix and suffix


def warn_of_renamed_references(jobs: Sequence[RenderedJob], documents: Sequence[Document], default: str) -> None:
    """Warn where a JobSet names an object that is missing, while one that no job names looks like it renamed.

    Add a note where it may be the job that was renamed. `default` is the namespace of an object that has none.
    """
    objects = {
        (document.kind, _namespace(document, default), document.name): document
        for document in documents
        if is_referable(document) and SOURCE not in document.annotations
    }
    jobs = [job for job in jobs if objects or job.source.kind == "MPIJob"]
    references = [(job, reference) for job in jobs for reference in _outside_references(job)]
    named = {key for job, reference in references for key in _keys(job, reference)}
    lookalikes = _index_lookalikes({key: objects[key] for key in objects if key not in named}, named)
    for job, reference in references:
        keys = _keys(job, reference)
        if any(key in objects for key in keys):
            continue
        if renamed := next(
            filter(None, (_choose(lookalikes.get(key, {}), job.plan.written_name) for key in keys)), None
        ):
            message = (
                f"names the {reference.kind} {reference.name}, which is not in the input, "
                f"but {renamed.name} is, as if kustomize had renamed it"
            )
            job.plan.add_jobset_finding("renamed-reference", reference.path, message, _FIX)
        elif job.source.kind == "MPIJob" and _is_piped(job.source):
            _note_renamed_job(job, reference)


def _note_renamed_job(job: RenderedJob, reference: Reference) -> None:
    """Add a note if mpi-operator would have made this object for the job, by its name less a prefix or suffix."""
    owner, _, ending = reference.name.rpartition("-")
    name = job.plan.written_name
    is_former_name = any(name == prefix + owner + suffix for prefix, suffix in _affixes(name) if prefix or suffix)
    if (reference.kind, ending) in _OF_MPI_OPERATOR and is_former_name:
        message = f"names the {reference.kind} {reference.name}, which nothing makes if kustomize has renamed the job"
        fix = f"if you mean mpi-operator's, write {name}-{ending}, or run trainrender as a transformer"
        job.plan.add_jobset_finding("renamed-job", reference.path, message, fix)


def _namespace(document: Document, default: str) -> str:
    return "" if document.kind in CLUSTER_SCOPED else document.namespace or default


def _outside_references(job: RenderedJob) -> Iterator[Reference]:
    present = {*_IN_EVERY_NAMESPACE, *((output.kind, output.name) for output in job.objects)}
    return (found for found in find_references(job.plan.jobset) if (found.kind, found.name) not in present)


def _keys(job: RenderedJob, reference: Reference) -> list[_Key]:
    """List what a reference may mean. An object with no namespace goes wherever the job is applied."""
    return [(reference.kind, namespace, reference.name) for namespace in (job.plan.namespace, "")]


def _index_lookalikes(objects: dict[_Key, Document], named: Collection[_Key]) -> dict[_Key, _ByAffixes]:
    """Index the objects by each of the named that is a run of whole words in their name, its hash aside."""
    index: dict[_Key, _ByAffixes] = {}
    for (kind, namespace, name), document in objects.items():
        stem = re.sub(_HASH, "", name[:_MAX_NAME])
        for prefix, suffix in _affixes(stem):
            if (key := (kind, namespace, stem[len(prefix) : len(stem) - len(suffix)])) in named:
                index.setdefault(key, {}).setdefault((prefix, suffix), document)
    return index


def _affixes(name: str) -> Iterator[tuple[str, str]]:
    """Yield each prefix and suffix that the name may have been given, none at all included."""
    words = list(re.finditer(r"[^-.]+", name))
    for index, first in enumerate(words):
        for last in words[index:]:
            yield name[: first.start()], name[last.end() :]


def _choose(lookalikes: _ByAffixes, job_name: str) -> Document | None:
    """Return one whose prefix and suffix the job has too. In a pipe any will do, as a base may have its own."""
    if not lookalikes:
        return None
    if alike := next((lookalikes[affixes] for affixes in _affixes(job_name) if affixes in lookalikes), None):
        return alike
    first = next(iter(lookalikes.values()))
    return first if _is_piped(first) or re.search(_HASH, first.name) else None


def _is_piped(document: Document) -> bool:
    """Tell whether the object came from no file, as in files written by hand `hf-token` is no sign of `token`."""
    return not document.file or document.file.startswith("<")
