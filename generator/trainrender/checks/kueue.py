"""Check a JobSet for what would go wrong once Kueue 0.19 has admitted it."""

from trainrender.documents import dig
from trainrender.findings import FieldPath
from trainrender.kube import kueue
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, TRAINER, ReplicatedJob


def check(plan: Plan) -> None:
    """Report the fields that Kueue writes too, and the objects that MultiKueue leaves behind."""
    if kueue.is_queued(plan.jobset):
        _note_shared_fields(plan)
    _warn_of_objects_left_behind(plan)


def _note_shared_fields(plan: Plan) -> None:
    """Report the fields that Kueue writes too, so that applying the job again would undo Kueue's work."""
    job, path = next(((job, path) for job in plan.jobs if (path := _shared_field(plan, job))), (None, ()))
    author = plan.runtime if plan.runtime and "runtimePatches" not in plan.source.data["spec"] else plan.source
    if job and plan.log.count("kueue-reapply", author, job.name, path) == 1:
        message = "once Kueue has added its flavor's entries to this, applying the running job again is refused"
        fix = "keep node selectors and tolerations in the ResourceFlavor, and choose nodes here with affinity"
        if path[1:]:  # the selector stays for the sake of the slice, whatever the user takes out of it
            message = "once Kueue has added its flavor's labels beside this, applying the running job again is refused"
            fix = "give the ResourceFlavor no node label that the pods lack"
        plan.add_jobset_finding("kueue-reapply", plan.path(job, *POD, *path), message, fix)


def _shared_field(plan: Plan, job: ReplicatedJob) -> FieldPath:
    """Return the first such field that the user has set in the job's pods. A TPU slice's selectors are ours."""
    if not (plan.tpu and job.role == TRAINER):
        return next(((field,) for field in kueue.FLAVOR_FIELDS if job.pod.get(field)), ())
    if job.pod.get("tolerations"):
        return ("tolerations",)
    return next((("nodeSelector", key) for key in job.pod.get("nodeSelector", ()) if key not in plan.tpu.selectors), ())


def _warn_of_objects_left_behind(plan: Plan) -> None:
    """Warn if MultiKueue takes the JobSet to another cluster, away from the objects that its pods need."""
    needed = []
    if plan.hostfile:
        needed += [f"the Secret {plan.hostfile.secret_name}", f"the ConfigMap {plan.hostfile.configmap_name}"]
    needed += [f"the PodGroup {name}" for name in plan.pod_groups]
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
