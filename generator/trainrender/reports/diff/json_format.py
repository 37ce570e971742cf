"""Write a comparison for programs to read."""

import json
from collections.abc import Sequence

from trainrender.documents import Object
from trainrender.reports.diff.comparison import RESTARTED, Comparison, Difference, JobDiff, ObjectDiff


def as_json(comparison: Comparison) -> str:
    """Write the count of each verdict, and each job and other object that differs."""
    jobs, objects = list(map(_job, comparison.jobs)), list(map(_object, comparison.objects))
    return json.dumps({"summary": comparison.counts, "jobs": jobs, "objects": objects}, indent=2, default=str) + "\n"


def _job(diff: JobDiff) -> Object:
    jobset, differences = diff.jobset, list(diff.differences)
    if diff.old_jobset and diff.verdict == RESTARTED:
        differences.insert(0, Difference(jobset, "metadata.name", diff.old_jobset.name, jobset.name))
    fields = {"namespace": jobset.namespace, "name": diff.name, "verdict": diff.verdict}
    remarks = {"rerun": diff.is_rerun, "caveat": diff.caveat, "retired": diff.is_retired}
    return fields | {"changes": _changes(differences)} | {key: value for key, value in remarks.items() if value}


def _object(diff: ObjectDiff) -> Object:
    fields = {"kind": diff.object.kind, "namespace": diff.object.namespace, "name": diff.object.name}
    return fields | {"verdict": diff.verdict, "changes": _changes(diff.differences)}


def _changes(differences: Sequence[Difference]) -> list[Object]:
    return [{"object": str(each.object), "path": each.path, "old": each.old, "new": each.new} for each in differences]
