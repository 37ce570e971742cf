"""List the jobs for programs to read."""

import json
from collections.abc import Sequence

from trainrender.documents import Object, Trial, dig
from trainrender.outputs.inventory import RenderedJob


def list_jobs(jobs: Sequence[RenderedJob]) -> str:
    """Write the jobs as JSON, with each trial of a sweep as a job."""
    return json.dumps({"jobs": list(map(_job, jobs))}, indent=2) + "\n"


def _job(job: RenderedJob) -> Object:
    source, plan = job.source, job.plan
    return {
        "namespace": plan.namespace,
        "name": source.name if source.metadata.get("name") else plan.name,
        "jobset": plan.name,
        "kind": source.kind,
        "file": source.file,
        "runtime": dig(source.data, "spec", "runtimeRef", "name"),
        "sweep": source.sweep.name if isinstance(source, Trial) else None,
        "held_back": bool(job.held and job.held.is_behind),
        "suspended": bool(plan.spec.get("suspend")),
        "framework": plan.framework,
        "nodes": plan.node_count,
        "procs_per_node": plan.procs_per_node,
        "total_gpus": plan.total_gpus,
        "images": plan.images,
    }
