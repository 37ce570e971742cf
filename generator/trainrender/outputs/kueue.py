"""Check a JobSet for what Kueue 0.19 would refuse, and for what would go wrong once Kueue has admitted it."""

import re
from collections.abc import Iterator

from trainrender.documents import Object, dig
from trainrender.findings import Fault
from trainrender.findings.wording import shown
from trainrender.kube import kueue, names
from trainrender.outputs.gang import pod_groups
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD

_SHARED_FIELDS = ("nodeSelector", "tolerations")  # even a server-side apply replaces these whole
_MOST_POD_SETS = 18  # in a Workload, which has one for each replicated job


def check_for_kueue(plan: Plan) -> None:
    """Add a finding for each such field."""
    check_metadata_for_kueue(plan)
    if is_queued := kueue.is_queued(plan.jobset):
        _note_shared_fields(plan)
    _warn_of_objects_left_behind(plan)
    if any(key.startswith("kueue.x-k8s.io/podset-") for key in plan.pod_annotation_keys):
        from trainrender.outputs.kueue_topology import check_topologies

        check_topologies(plan, queued=is_queued)


def check_metadata_for_kueue(plan: Plan) -> None:
    """Check the JobSet's own labels and annotations, its `suspend`, and whether a queue can take it."""
    labels, annotations = (plan.jobset["metadata"].get(field, {}) for field in ("labels", "annotations"))
    for fault in (*_label_faults(labels, annotations), *_annotation_faults(annotations)):
        plan.add_jobset_finding(*fault)
    if kueue.QUEUE in labels and plan.spec.get("suspend"):
        message = "Kueue suspends the job itself, and each apply would suspend it again"
        plan.add_jobset_finding("kueue-suspend", ("spec", "suspend"), message, "remove suspend")
    if kueue.QUEUE in labels and len(plan.jobs) > _MOST_POD_SETS:
        message = f"Kueue never admits this job, as it has {len(plan.jobs)} replicated jobs"
        fix = f"it takes {_MOST_POD_SETS} at most, so make like jobs the replicas of one"
        plan.add_jobset_finding("kueue-pod-sets", ("metadata", "labels", kueue.QUEUE), message, fix)


def _label_faults(labels: Object, annotations: Object) -> Iterator[Fault]:
    for key, value in labels.items():
        path = ("metadata", "labels", key)
        if names.label_value(value):
            continue  # Kubernetes' own rule has reported it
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


def _note_shared_fields(plan: Plan) -> None:
    """Report the fields that Kueue writes too, so that applying the job again would undo Kueue's work."""
    job, key = next(((job, key) for job in plan.jobs for key in _SHARED_FIELDS if job.pod.get(key)), (None, ""))
    author = plan.runtime if plan.runtime and "runtimePatches" not in plan.source.data["spec"] else plan.source
    if job and plan.log.count("kueue-reapply", author, job.name, key) == 1:
        message = "once Kueue has added its flavor's entries to this, applying the running job again is refused"
        fix = "keep node selectors and tolerations in the ResourceFlavor, and choose nodes here with affinity"
        plan.add_jobset_finding("kueue-reapply", plan.path(job, *POD, key), message, fix)


def _warn_of_objects_left_behind(plan: Plan) -> None:
    """Warn if MultiKueue takes the JobSet to another cluster, away from the objects that its pods need."""
    needed = []
    if plan.hostfile:
        needed += [f"the Secret {plan.hostfile.secret_name}", f"the ConfigMap {plan.hostfile.configmap_name}"]
    needed += [f"the PodGroup {name}" for name in pod_groups(plan)]
    if not needed:
        return
    message = f"MultiKueue copies only the JobSet to the worker cluster, where the pods need {' and '.join(needed)}"
    fix = "apply the job's other objects to every worker cluster too, and then ignore this warning"
    if plan.spec.get("managedBy") == kueue.MULTIKUEUE:
        plan.add_jobset_finding("multikueue", ("spec", "managedBy"), message, fix)
    # A job's own managedBy is not carried over, but Kueue's webhook sets it again if the queue is MultiKueue's.
    for path in (("spec", "managedBy"), ("spec", "runPolicy", "managedBy")):
        if dig(plan.source.data, *path) == kueue.MULTIKUEUE:
            plan.add_job_finding("multikueue", path, message, fix)
