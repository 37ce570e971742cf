"""Sort one side of a comparison into its jobs and its other objects."""

from collections.abc import Sequence
from typing import NamedTuple

from trainrender.documents import Document
from trainrender.findings.log import FindingLog
from trainrender.inputs.name_hash import before_hash
from trainrender.lock.recovery import recover_plan
from trainrender.lock.stored import StoredJob, group_by_source
from trainrender.options import Options
from trainrender.outputs.inventory import RenderedJob
from trainrender.pipeline import Rendering
from trainrender.plan.features import SWEEP


class Side(NamedTuple):
    """A Side is the old or the new state of things."""

    jobs: Sequence[RenderedJob]
    others: Sequence[Document]


def side_of(rendering: Rendering) -> Side:
    """Return the rendered jobs, together with those that were in the input as finished JobSets."""
    jobs, others = list(rendering.jobs), dict.fromkeys(rendering.passed_through)
    for (namespace, source), objects in group_by_source(others).items():
        stored = StoredJob(objects, namespace)
        if jobset := stored.normalized:
            metadata = {"name": _source_name(stored.jobset), "namespace": namespace}
            job = Document({"apiVersion": "", "kind": source.partition("/")[0], "metadata": metadata, "spec": {}})
            plan = recover_plan(job, jobset, objects, Options(), FindingLog(), rendering.accelerators)
            jobs.append(RenderedJob(job, plan, [*stored.ssh_secrets, *stored.keyless_objects], stored.ssh_secrets))
            for made in objects:
                del others[made]
    return Side(jobs, list(others))


def old_side_of(rendering: Rendering, new: Side) -> Side:
    """Return the old side, with the stored outputs of the jobs whose source only the new side has.

    Such a job is deployed all the same, as when its source is generated and git ignores it.
    """
    old = side_of(rendering)
    if not (rendering.unclaimed and (lacking := _names(new.jobs) - _names(old.jobs))):
        return old
    stored = side_of(Rendering(rendering.unclaimed, accelerators=rendering.accelerators))
    return old._replace(jobs=[*old.jobs, *(job for job in stored.jobs if _names([job]) & lacking)])


def unhashed(job: RenderedJob) -> tuple[str, str]:
    """Return the namespace and name that a job keeps when its hash changes."""
    return job.plan.namespace, job.source.name.removesuffix("-")


def _names(jobs: Sequence[RenderedJob]) -> set[tuple[str, str]]:
    return {name for job in jobs for name in (unhashed(job), (job.plan.namespace, job.plan.name))}


def _source_name(jobset: Document) -> str:
    """Take the hash off a JobSet's name. In an output folder, a name without one is also the name of its file."""
    is_trial = jobset.name.rpartition("-")[0] == jobset.labels.get(SWEEP)
    has_no_hash = is_trial or jobset.file.endswith(f"/{jobset.name}.yaml")
    stem = before_hash(jobset.name)
    return stem[:-1] if stem.endswith("-") and not has_no_hash else jobset.name
