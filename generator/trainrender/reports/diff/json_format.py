"""Write a comparison for programs to read."""

import json

from trainrender.documents import Object
from trainrender.reports.diff.comparison import RESTARTED, Comparison, Difference, JobDiff


def as_json(comparison: Comparison) -> str:
    """Write the count of each verdict, and each job that differs."""
    report = {"summary": comparison.counts, "jobs": [_job(each) for each in comparison.jobs]}
    return json.dumps(report, indent=2, default=str) + "\n"


def _job(diff: JobDiff) -> Object:
    job, differences = diff.job, list(diff.differences)
    if diff.old and diff.verdict == RESTARTED:
        differences.insert(0, Difference(job.jobset, "metadata.name", diff.old.plan.name, job.plan.name))
    changes = [
        {"object": str(each.object), "path": each.path, "old": each.old, "new": each.new} for each in differences
    ]
    return {"namespace": job.plan.namespace, "name": diff.name, "verdict": diff.verdict, "changes": changes}
