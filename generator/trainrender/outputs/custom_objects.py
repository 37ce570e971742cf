"""Check an object that a user's template made. Its kind may be any, so only what all objects share is checked."""

from trainrender.documents import Document
from trainrender.findings import Refusal
from trainrender.kube import names
from trainrender.kube.admission.faults import Faults
from trainrender.kube.schema import STRING, record, ref
from trainrender.kube.validate import validate

_HEADER = record("apiVersion", "kind", "metadata", apiVersion=STRING, kind=STRING, metadata=ref("ObjectMeta"))


def validate_object(document: Document, namespace: str) -> Document:
    """Return the object with normalized metadata. Raises Refusal."""
    written = {key: document.data.get(key) for key in _HEADER["properties"]}
    header, findings = validate(document.revised(written), _HEADER, allowed=())
    faults, metadata = Faults(), header.data["metadata"]
    name = metadata.get("name", "")
    if header.group.startswith("rbac."):
        name = name.replace(":", "-")
    faults.check_name(names.dns_subdomain(name), ("metadata", "name"))
    if "items" in document.data:
        faults.add("template", ("items",), "a list of objects is not allowed", "put --- between them")
    faults.check_metadata(metadata, ("metadata",))
    if header.namespace not in ("", namespace):
        faults.add("template", ("metadata", "namespace"), "must be the job's own", "leave it out")
    if header.group.endswith("kubeflow.org") and header.kind.endswith(("Job", "TrainingRuntime")):
        faults.add("template", ("kind",), "a template can't make a job or runtime")
    if findings or faults:
        raise Refusal(*findings, *map(document.locate, faults))
    return document.revised(document.data | header.data)


def check_name(documents: list[Document], kind: str, name: str) -> None:
    """Raise Refusal if there are objects of this kind, and none of them has the name."""
    alike = [document for document in documents if document.kind == kind]
    if alike and all(document.name != name for document in alike):
        raise Refusal(alike[0].finding("template", ("metadata", "name"), f"must be {name}, which the JobSet refers to"))
