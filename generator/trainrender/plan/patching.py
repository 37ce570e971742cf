"""Patch the pods of a replicated job, as far as Trainer lets a job do that."""

from trainrender.documents import Document, Object, dig
from trainrender.findings import FieldPath
from trainrender.findings.wording import did_you_mean, shown
from trainrender.kube.merge import merge
from trainrender.kube.schema import LONG, STRING_MAP, array, record, ref, text
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import INITIALIZERS, MAIN_CONTAINER, POD, TRAINER, ReplicatedJob

_CONTAINER_PATCH = record(
    "name",
    name=text(253, 1),
    env=array(ref("EnvVar"), "name", maxItems=128),
    securityContext=ref("SecurityContext"),
    volumeMounts=array(ref("VolumeMount"), "name", maxItems=128),
)
POD_PATCH = record(
    affinity=ref("Affinity"),
    containers=array(_CONTAINER_PATCH, "name", maxItems=64),
    imagePullSecrets=array(ref("LocalObjectReference"), "name", maxItems=64),
    initContainers=array(_CONTAINER_PATCH, "name", maxItems=64),
    nodeSelector=STRING_MAP,
    schedulingGates=array(ref("PodSchedulingGate"), "name", maxItems=16),
    securityContext=ref("PodSecurityContext"),
    serviceAccountName=text(253),
    terminationGracePeriodSeconds={**LONG, "minimum": 0},
    tolerations=array(ref("Toleration"), maxItems=128),
    volumes=array(ref("Volume"), "name", maxItems=128),
)
_ENV_FIELDS = {
    MAIN_CONTAINER: "spec.trainer.env",
    **{name: f"spec.initializer.{name.partition('-')[0]}.env" for name in INITIALIZERS},
}


def nodes_and_launcher(plan: Plan) -> list[ReplicatedJob]:
    """Return the runtime's jobs that will train, with an MPI launcher, before the framework has laid them out."""
    of_mpi = ("launcher", "node") if plan.ml_policy == "mpi" else ()
    return [job for job in plan.jobs if job.role == TRAINER or job.name in of_mpi]


def patch_pod(plan: Plan, job: ReplicatedJob, pod: Object, author: Document, path: FieldPath) -> bool:
    """Merge a patch of its pod's spec into the job, as `patch_job` does."""
    return patch_job(plan, job, {"template": {"spec": {"template": {"spec": pod}}}}, author, path)


def patch_job(plan: Plan, job: ReplicatedJob, patch: Object, author: Document, path: FieldPath) -> bool:
    """Merge a patch into the job, and tell whether it could be. The author has the pod's part of it at the path."""
    pod = dig(patch, *POD) or {}
    if not _containers_exist(plan, job, pod, author, path):
        return False
    if "tolerations" in pod and (
        lost := [old for old in job.pod.get("tolerations", ()) if old not in pod["tolerations"]]
    ):
        keys = ", ".join(toleration.get("key", "every taint") for toleration in lost)
        message = f"replaces the whole list, so the job {job.name} no longer tolerates {keys}"
        plan.add_finding(author, "tolerations-replaced", (*path, "tolerations"), message, "repeat the ones to keep")
    merge(job.data, patch)
    if job.pod.get("serviceAccountName") == "":
        del job.pod["serviceAccountName"]
    return True


def _containers_exist(plan: Plan, job: ReplicatedJob, pod: Object, author: Document, path: FieldPath) -> bool:
    exist = True
    for field, noun in (("containers", "container"), ("initContainers", "init container")):
        known = [container["name"] for container in job.pod.get(field, ())]
        for index, container in enumerate(pod.get(field, ())):
            name = container["name"]
            if name not in known:
                exist, message = False, f"the runtime's job {job.name} has no {noun} {shown(name)}"
                plan.add_finding(
                    author, "unknown-reference", (*path, field, index, "name"), message, did_you_mean(name, known)
                )
            elif field == "containers" and name in _ENV_FIELDS and "env" in container:
                message = f"a patch may not set env on the container {name}"
                plan.add_finding(
                    author, "reserved-env", (*path, field, index, "env"), message, f"use {_ENV_FIELDS[name]}"
                )
    return exist
