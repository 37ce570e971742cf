"""Read an annotation that stands for a runtime patch."""

from collections.abc import Collection

from trainrender.documents import Document, Object
from trainrender.findings import Refusal
from trainrender.kube.schema import ANYTHING, Schema, record
from trainrender.kube.validate import validate
from trainrender.plan.features import Feature
from trainrender.plan.patching import nodes_and_launcher
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob
from trainrender.yamlio.embedded import value_of, with_parsed_annotation


def written_mapping(holder: Document | None, key: str) -> Object:
    """Return the holder's annotation as it was written, with its nulls, or nothing if it is no mapping."""
    value = value_of(holder.annotation(key)) if holder else None
    return value if isinstance(value, dict) else {}


def read_annotation(
    plan: Plan, holder: Document | None, key: str, schema: Schema, example: str, barred: Collection[str] = ()
) -> tuple[Document, Object]:
    """Return the document that findings about the holder's annotation go to, and its value, less any faulty part.

    The example is one line of the annotation. The barred fields are Kubernetes' own, which only a runtime may set.
    """
    if not (holder and holder.annotation(key)):
        return plan.source, {}
    metadata = record(name=ANYTHING, namespace=ANYTHING, annotations=record(**{key: schema}))
    whole = record(apiVersion=ANYTHING, kind=ANYTHING, metadata=metadata)
    try:
        author, faults = validate(with_parsed_annotation(holder, key), whole, plan.options.allow_fields, overlay=True)
    except Refusal as refusal:
        author, faults = holder.revised({}), list(refusal.findings)
    for fault in faults:
        if not (fault.fix or written_mapping(holder, key)):
            fault = fault._replace(fix=f"put | after the annotation's name, and then lines like `{example}`")
        elif fault.code == "unknown-field" and fault.path.rpartition(".")[2] in barred:
            fault = fault._replace(message="a runtime patch may not set this", fix="put it in the runtime's template")
        plan.log.add(fault)
    return author, author.annotations.get(key) or {}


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
