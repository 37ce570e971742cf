"""Read an annotation that stands for a runtime patch."""

from typing import Any

from trainrender.documents import Document
from trainrender.findings import Refusal
from trainrender.kube.schema import ANYTHING, Schema, record
from trainrender.kube.validate import validate
from trainrender.plan.features import Feature
from trainrender.plan.patching import nodes_and_launcher
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob
from trainrender.yamlio.embedded import with_parsed_annotation


def read_annotation(plan: Plan, holder: Document | None, key: str, schema: Schema) -> tuple[Document, Any]:
    """Return the document that findings about the holder's annotation go to, and its value, less any faulty part."""
    if not (holder and holder.annotation(key)):
        return plan.source, None
    metadata = record(name=ANYTHING, namespace=ANYTHING, annotations=record(**{key: schema}))
    whole = record(apiVersion=ANYTHING, kind=ANYTHING, metadata=metadata)
    try:
        author, faults = validate(with_parsed_annotation(holder, key), whole, plan.options.allow_fields, overlay=True)
    except Refusal as refusal:
        author, faults = holder.revised({}), list(refusal.findings)
    plan.log.add(*faults)
    return author, author.annotations.get(key)


def receiving_jobs(plan: Plan, feature: Feature) -> list[ReplicatedJob]:
    """Return the jobs that a job's own annotation patches, and say why if there are none."""
    if feature.document is not plan.source:
        return []  # the runtime's has been applied as a default
    if not plan.runtime:
        message = f"is for TrainJobs, as a {plan.source.kind} has its own pod templates"
        field = next((field for field in plan.source.data["spec"] if field.endswith("ReplicaSpecs")), "")
        plan.add_job_finding("not-supported", feature.path, message, f"write it under spec.{field}.<role>.template")
        return []
    if not (jobs := nodes_and_launcher(plan)):
        plan.add_job_finding("field-unused", feature.path, "has no effect, as the runtime has no trainer job")
    return jobs
