"""Bring a validated TrainJob or runtime up to Trainer 2.3, with a warning for each older field."""

from collections.abc import Collection

from trainrender.documents import Document, Object, clone, dig
from trainrender.findings import Fault, Finding
from trainrender.inputs.trainjob import older_fields
from trainrender.inputs.trainjob.older_fields import JOB_PROCESSES, MIGRATE, MOVED_FIELDS, RUNTIME_PROCESSES
from trainrender.inputs.trainjob.schemas import TRAINJOB
from trainrender.kube.normalize import normalize


def upgrade_job(job: Document, runtime: Object, allowed: Collection[str]) -> tuple[Document, list[Finding]]:
    """Return the job with its older fields in their 2.3 form, and the warnings."""
    spec = job.data["spec"]
    word = spec.get("trainer", {}).get("numProcPerNode")
    if not isinstance(word, str) and spec.keys().isdisjoint(MOVED_FIELDS):
        return job, []
    message = "Trainer 2.3 has runtimePatches instead"
    faults = [Fault("older-api", ("spec", field), message, MIGRATE) for field in MOVED_FIELDS if field in spec]
    data = clone(job.data)
    moves = older_fields.move_to_patches(data["spec"])
    if isinstance(word, str):
        refused = older_fields.process_word_fault(word, JOB_PROCESSES, runtime)
        modern = None if refused else older_fields.modern_processes(spec["trainer"], runtime)
        older_fields.set_processes(data["spec"]["trainer"], modern)
        fix = "write the number" if modern == word else MIGRATE
        faults.append(refused or Fault("older-api", JOB_PROCESSES, f"Trainer 2.3 takes a number, not {word}", fix))
    return job.revised(normalize(data, TRAINJOB, allowed, overlay=True)[0], moves), list(map(job.locate, faults))


def without_workload_references(runtime: Document) -> tuple[Document, list[Finding]]:
    """Return the runtime without any workloadRef, and the warnings."""
    if not (paths := list(older_fields.workload_references(runtime.data))):
        return runtime, []
    data = clone(runtime.data)
    for path in paths:
        del dig(data, *path[:-1])[path[-1]]
    message, fix = "is left out, as JobSet 0.12 has no such field", "see whether schedulingGroup serves instead"
    return runtime.revised(data), [runtime.finding("older-api", path, message, fix) for path in paths]


def upgrade_runtime(runtime: Document) -> list[Finding]:
    """Upgrade a runtime's numProcPerNode in place, and return the warnings.

    A setting other than auto has no 2.3 form, so it stays for the torch framework to follow.
    """
    if (value := dig(runtime.data, *RUNTIME_PROCESSES)) is None:
        return []
    if isinstance(value, str) and (refused := older_fields.process_word_fault(value, RUNTIME_PROCESSES)):
        return [runtime.locate(refused)]
    fix = MIGRATE if value == "auto" else "move it to each TrainJob's spec.trainer"
    if value == "auto":
        older_fields.set_processes(runtime.data["spec"]["mlPolicy"]["torch"], None)
    return [runtime.finding("older-api", RUNTIME_PROCESSES, "Trainer 2.3 has no such field", fix)]
