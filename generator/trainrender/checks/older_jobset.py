"""Refuse what the cluster's JobSet version lacks, at the job, runtime, template or feature that asked for it."""

from trainrender import bundled
from trainrender.documents import Document, dig
from trainrender.findings import FieldPath
from trainrender.kube.jobset_versions import ADDITIONS, lacking
from trainrender.plan.plan import Plan

# The subject of the message and the fix, for each kind of addition.
_WORDS = {
    "field": ("the field {}", "remove it"),
    "value": ("the value {}", "choose another"),
    "list": ("more than one entry in {}", "let each job wait only for the one before it"),
    "omission": ("a pod condition without its {}", 'write status: "True"'),
}
# The policies that split the trainer into several jobs, so that whatever waited for it waits for each part.
_SPLITS: dict[str, FieldPath] = {"torch": ("torch", "elasticPolicy"), "paddle": ("paddle",)}


def check(plan: Plan) -> None:
    """Add an error for each field or value that is too new."""
    version = plan.options.jobset_version
    for name, path in lacking(version, plan.spec):
        addition = ADDITIONS[name]
        subject, fix = _WORDS[addition.kind]
        message = f"{subject.format(name)} needs JobSet {addition.version}, and the cluster has {version}"
        document, source = plan.trace(path)
        if name == "dependsOn" and plan.runtime and (part := _split_job(plan, path, document)):
            document, source = plan.runtime, ("spec", "mlPolicy", *_SPLITS[plan.framework])
            waiting = dig(plan.jobset, *path[:-1], "name")
            message = f"{source[-1]} splits the job {part}, so {waiting} waits for each part, but {message}"
            fix = f"don't let {waiting} wait for {part}"
        if document.file.startswith(bundled.PLACE):  # the user can't edit it
            message, fix = f"in the bundled runtime {document.name}, {message}", "use an edited copy of the runtime"
            document, source = plan.source, ("spec", "runtimeRef", "name")
        plan.log.add(document.finding("jobset-version", source, message, f"{fix}, or upgrade JobSet"))
        plan.refused_fields.add(path)


def _split_job(plan: Plan, path: FieldPath, author: Document) -> str | None:
    """Name the one job that a dependsOn was written for, if all its entries are parts that a policy made of it."""
    origins = {job.origin if (job := plan.job(entry["name"])) else None for entry in dig(plan.jobset, *path)}
    is_ours = len(origins) == 1 and plan.framework in _SPLITS and author in (plan.runtime, plan.source)
    return origins.pop() if is_ours else None
