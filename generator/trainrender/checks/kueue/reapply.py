"""Tell of the pod fields that Kueue writes too, so that applying the job again would undo Kueue's work."""

from trainrender.findings import FieldPath
from trainrender.kube import kueue
from trainrender.kube.accelerators import TPU_LABEL, TPU_TOPOLOGY_LABEL
from trainrender.plan.features import TPU
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, TRAINER, ReplicatedJob


def check(plan: Plan) -> None:
    """Add a note at the first such field of a queued job."""
    for job in plan.jobs:
        if path := _shared_field(plan, job):
            _note(plan, job, path)
            return


def _note(plan: Plan, job: ReplicatedJob, path: FieldPath) -> None:
    """Add the note, unless another job has had it for the same field of the same runtime."""
    author = plan.runtime if plan.runtime and "runtimePatches" not in plan.source.data["spec"] else plan.source
    if plan.log.count("kueue-reapply", author, job.name, path) > 1:
        return
    advice, slices = _advice(job, path), plan.feature(TPU)
    if slices and job.role == TRAINER and path == ("nodeSelector",):  # it is ours, and stands in no file
        plan.add_finding(slices.document, "kueue-reapply", slices.path, *advice)
    else:
        plan.add_jobset_finding("kueue-reapply", plan.path(job, *POD, *path), *advice)


def _advice(job: ReplicatedJob, path: FieldPath) -> tuple[str, str]:
    """Word the note. A TPU's pods keep a selector for the sake of the slice, whatever the user takes out of it."""
    selector = job.pod.get("nodeSelector", {})
    message = "once Kueue has added its flavor's entries to this, applying the running job again is refused"
    if TPU_LABEL not in selector:
        return message, "keep node selectors and tolerations in the ResourceFlavor, and choose nodes here with affinity"
    if path == ("tolerations",):
        return message, "keep tolerations in the ResourceFlavor, and give it no node label that the pods lack"
    message = "once Kueue has added its flavor's labels to the nodeSelector, applying the running job again is refused"
    if TPU_TOPOLOGY_LABEL not in selector:
        return message, f"have the pods select each of those labels, such as the whole pool's {TPU_TOPOLOGY_LABEL}"
    return message, "give the ResourceFlavor no node label that the pods lack"


def _shared_field(plan: Plan, job: ReplicatedJob) -> FieldPath:
    """Return the first such field that the user has set in the job's pods. A TPU slice's selectors are ours."""
    if not (plan.tpu and job.role == TRAINER):
        return next(((field,) for field in kueue.FLAVOR_FIELDS if job.pod.get(field)), ())
    if job.pod.get("tolerations"):
        return ("tolerations",)
    selector = job.pod.get("nodeSelector", {})
    if TPU_TOPOLOGY_LABEL not in selector:  # a sub-slice leaves it out, and the flavor is likely to add it
        return ("nodeSelector",)
    return next((("nodeSelector", key) for key in selector if key not in plan.tpu.selectors), ())
