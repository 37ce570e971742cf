"""Check what Kueue reads of a JobSet and that can change in place: its labels, annotations and `suspend`."""

import re
from collections.abc import Iterator

from trainrender.documents import Object
from trainrender.findings import Fault
from trainrender.findings.wording import shown
from trainrender.kube import kueue, names
from trainrender.plan.plan import Plan

_MOST_POD_SETS = 18  # in a Workload, which has one for each replicated job


def check(plan: Plan) -> None:
    """Report what Kueue would refuse, and a job that its queue can't take."""
    labels, annotations = (plan.jobset["metadata"].get(field, {}) for field in ("labels", "annotations"))
    for fault in (*_label_faults(labels, annotations), *_annotation_faults(annotations)):
        plan.add_jobset_finding(*fault)
    if kueue.QUEUE in labels and plan.spec.get("suspend"):
        message = "Kueue resumes the job when it admits it, and from then on an apply is refused or suspends it again"
        plan.add_jobset_finding("kueue-suspend", ("spec", "suspend"), message, "remove suspend")
    if kueue.QUEUE in labels and len(plan.jobs) > _MOST_POD_SETS:
        message = f"Kueue never admits this job, as it has {len(plan.jobs)} replicated jobs"
        fix = f"it takes {_MOST_POD_SETS} at most, so make like jobs the replicas of one"
        plan.add_jobset_finding("kueue-pod-sets", ("metadata", "labels", kueue.QUEUE), message, fix)


def _label_faults(labels: Object, annotations: Object) -> Iterator[Fault]:
    for key, value in labels.items():
        if not key.startswith(kueue.PREFIX) or names.label_value(value):
            continue  # Kubernetes' own rule reports a value that no label may have
        path = ("metadata", "labels", key)
        is_name = key == kueue.QUEUE or (key == kueue.PREBUILT_WORKLOAD and not annotations.get(key))
        if is_name and (problem := names.dns_subdomain(value)):
            yield Fault("invalid-name", path, f"Kueue refuses this: {problem}")
        if key == kueue.MAX_EXEC_TIME and not (re.fullmatch("[0-9]+", value) and 0 < int(value) < 2**63):
            message = f"Kueue takes only a whole number of seconds above 0, not {shown(value)}"
            yield Fault("invalid-value", path, message, 'for ten minutes, write "600"')


def _annotation_faults(annotations: Object) -> Iterator[Fault]:
    path = ("metadata", "annotations")
    if (workload := annotations.get(kueue.PREBUILT_WORKLOAD)) and (problem := names.dns_subdomain(workload)):
        yield Fault("invalid-name", (*path, kueue.PREBUILT_WORKLOAD), f"Kueue refuses this: {problem}")
    if annotations.get(kueue.ELASTIC_JOB) == "true":
        yield Fault("invalid-value", (*path, kueue.ELASTIC_JOB), "Kueue refuses this on a JobSet", "remove it")
    if annotations.get(kueue.GATED_BY, "").strip():
        gates = [gate.strip() for gate in annotations[kueue.GATED_BY].split(",")]
        if problem := next(filter(None, map(names.controller_name, gates)), ""):
            yield Fault("invalid-name", (*path, kueue.GATED_BY), f"Kueue refuses this: {problem}")
        elif len(set(gates)) < len(gates):
            yield Fault("duplicate-entry", (*path, kueue.GATED_BY), "Kueue refuses a gate that is named twice")
