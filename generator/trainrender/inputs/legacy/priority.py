"""Carry a legacy job's priority to Kueue and to Volcano, which each read it in their own way."""

from collections.abc import Iterable

from trainrender.documents import dig
from trainrender.kube import kueue
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob
from trainrender.plan.tracing import Overlay

_PATH = ("spec", "runPolicy", "schedulingPolicy", "priorityClass")
_ROLE_ORDER = ("launcher", "chief", "master", "ps", "worker", "evaluator")  # in which Kueue and mpi-operator look


def pod_group_class(plan: Plan) -> str | None:
    """Return the class that the operator gave a Volcano PodGroup. Only mpi-operator falls back on the pods' classes."""
    return _job_class(plan) if plan.framework == "mpi" else dig(plan.source.data, *_PATH)


def pass_to_kueue(plan: Plan) -> None:
    """Let Kueue find in the JobSet the PriorityClass that it found in the legacy job, or warn that it won't.

    In a JobSet it takes the first class among the pods. Its label is no way to pass one, as that names a
    WorkloadPriorityClass, which is another kind of object.
    """
    wanted, found = _job_class(plan), _first_class(plan.jobs)
    if wanted == found or plan.labels.get(kueue.PRIORITY_CLASS):
        return
    first = plan.jobs[0]
    if dig(plan.source.data, *_PATH) and not first.pod.get("priorityClassName"):
        for job in (job for job in plan.jobs if not job.pod.get("priorityClassName")):
            job.pod["priorityClassName"] = wanted
            job.pod.pop("priority", None)  # the API server refuses a number that is not the class's
            plan.overlays.append(Overlay(plan.source, _PATH, job.target(*POD, "priorityClassName")))
        return
    deciding = next(job for job in plan.jobs if job.pod.get("priorityClassName"))
    plan.add_jobset_finding(
        "legacy-field",
        plan.path(deciding, *POD, "priorityClassName"),
        f"Kueue takes a JobSet's priority from the first pods that have one, so it gets {found} and not {wanted}",
        f"set {wanted} here, or name a WorkloadPriorityClass in the job's label {kueue.PRIORITY_CLASS}",
    )


def _job_class(plan: Plan) -> str | None:
    by_role = sorted(plan.jobs, key=lambda job: _ROLE_ORDER.index(job.origin))
    return dig(plan.source.data, *_PATH) or _first_class(by_role)


def _first_class(jobs: Iterable[ReplicatedJob]) -> str | None:
    return next(filter(None, (job.pod.get("priorityClassName") for job in jobs)), None)
