"""Tell what a change does to jobs beyond their own verdicts."""

from collections.abc import Iterator, Sequence

from trainrender.documents import Document
from trainrender.findings import Fault, Finding
from trainrender.findings.wording import first_of
from trainrender.gate.deployed import DeployedJob, Side
from trainrender.gate.verdicts import JobChange, ObjectChange, identity
from trainrender.house.allowed_kinds import refuse_other_kinds
from trainrender.inputs.annotations import ignored_codes
from trainrender.kube.references import find_references, is_referable
from trainrender.reports.diff.comparison import IN_PLACE, NEW, REMOVED, RESTARTED, Difference

_OUR_KINDS = ("JobSet", "ConfigMap", "Secret", "PodGroup")


def find_consequences(side: Side, jobs: Sequence[JobChange], objects: Sequence[ObjectChange]) -> Iterator[Finding]:
    """Yield the findings for one project's new side, given the changes of all projects."""
    own = [each.diff for each in objects if each.side is side]
    started = [each for each in jobs if each.new and each.new.side is side]
    removed = [each.object for each in own if each.verdict == REMOVED]
    removed += [made for each in jobs if each.old for made in each.old.supporting]  # unless they are still there
    edited = [each.object for each in own if each.verdict == IN_PLACE and _edits_config(each.object, each.differences)]
    anew = {each.new for each in started if each.diff.verdict in (NEW, RESTARTED)}

    present = {identity(made) for made in (*side.others, *(made for job in side.jobs for made in job.supporting))}
    for document, users in _users([each for each in removed if identity(each) not in present], side.jobs):
        message = f"names the {document.kind} {document.name}, which this change removes"
        yield from _about(users, Fault("still-used", (), message, "keep it until the job is removed too"))
    for document, users in _users(edited, [job for job in side.jobs if job not in anew]):
        message = f"reads the ConfigMap {document.name}, which changes under it"
        yield from _about(users, Fault("config-edited", (), message, "a running pod may see the new data"))
    yield from _changed_namespaces(started, jobs)
    yield from _smuggled_kinds(side, started)


def _edits_config(document: Document, differences: Sequence[Difference]) -> bool:
    return document.kind == "ConfigMap" and any(not each.path.startswith("metadata") for each in differences)


def _users(documents: Sequence[Document], jobs: Sequence[DeployedJob]) -> list[tuple[Document, list[DeployedJob]]]:
    """List each of the objects that some of the jobs name, with those jobs. No namespace stands for any."""
    by_name: dict[tuple[str, str], list[Document]] = {}
    for document in filter(is_referable, documents):
        by_name.setdefault((document.kind, document.name), []).append(document)
    users: dict[Document, dict[DeployedJob, None]] = {}
    for job in jobs if by_name else ():
        for reference in find_references(job.jobset.data):
            for document in by_name.get((reference.kind, reference.name), ()):
                if document.namespace in ("", job.jobset.namespace) or not job.jobset.namespace:
                    users.setdefault(document, {})[job] = None
    return [(document, list(some)) for document, some in users.items()]


def _about(jobs: Sequence[DeployedJob], fault: Fault) -> Iterator[Finding]:
    """Yield one finding for all of these jobs, at the first that doesn't ignore it."""
    heeding = [job for job in jobs if fault.code not in ignored_codes(job.source)]
    if heeding:
        others = f" (as with {first_of([job.name for job in heeding[1:]], 5)})" if heeding[1:] else ""
        yield heeding[0].source.locate(fault._replace(message=fault.message + others))


def _changed_namespaces(started: Sequence[JobChange], jobs: Sequence[JobChange]) -> Iterator[Finding]:
    left = {each.diff.jobset.name: each.diff.jobset.namespace for each in jobs if each.diff.verdict == REMOVED}
    for diff, _, job in started:
        if job and diff.verdict == NEW and diff.jobset.name in left:
            message = f"leaves the namespace {left[diff.jobset.name] or 'that it was applied to'}, so it trains again"
            yield job.source.finding("namespace-changed", ("metadata", "namespace"), message, "let it finish first")


def _smuggled_kinds(side: Side, started: Sequence[JobChange]) -> Iterator[Finding]:
    """Hold to `allowKinds` the objects that a job gains and that no render of this run vouches for."""
    rendered = (job for job in side.jobs if job.rendered and not (job.rendered.held and job.rendered.held.is_behind))
    vouched = {*_OUR_KINDS, *(made.kind for job in rendered for made in job.supporting)}
    for _, old, new in started:
        known = vouched | {made.kind for made in (old.supporting if old else ())}
        gained = [made for made in (new.supporting if new else ()) if made.kind not in known]
        yield from refuse_other_kinds(gained, side.options)
