"""Find rendered JobSets that a later step has renamed. They apply, but their pods can't find each other."""

from collections.abc import Iterator, Sequence

from trainrender.documents import SOURCE, Document, dig
from trainrender.findings import Finding
from trainrender.plan.replicated_job import POD

_FIX = "run trainrender in the last overlay, after namePrefix, nameSuffix and namespace"


def find_renamed_outputs(documents: Sequence[Document]) -> Iterator[Finding]:
    """Yield an error for each JobSet whose name or namespace is not the one that it was rendered for."""
    for jobset in (document for document in documents if document.kind == "JobSet" and document.annotation(SOURCE)):
        name = jobset.annotation(SOURCE).partition("/")[2]
        if jobset.name != name:
            message = f"was rendered as {name} and renamed afterwards, so its addresses and volumes are wrong"
            yield jobset.finding("renamed-output", ("metadata", "name"), message, _FIX)
        elif jobset.namespace and (namespaces := _searched_namespaces(jobset)) and jobset.namespace not in namespaces:
            message = (
                f"was rendered for the namespace {namespaces[0]} and moved afterwards, so its search domain is wrong"
            )
            yield jobset.finding("renamed-output", ("metadata", "namespace"), message, _FIX)


def _searched_namespaces(jobset: Document) -> list[str]:
    subdomain = dig(jobset.data, "spec", "network", "subdomain") or jobset.name
    jobs = dig(jobset.data, "spec", "replicatedJobs")
    searches = (dig(job, *POD, "dnsConfig", "searches") for job in (jobs if isinstance(jobs, list) else ()))
    domains = (str(domain).split(".") for listed in searches if isinstance(listed, list) for domain in listed)
    return [labels[1] for labels in domains if labels[0] == subdomain and labels[2:3] == ["svc"]]
