"""List the pods that run here, with the fields that JobSet and the Job controller would give them."""

import uuid
from collections.abc import Iterator
from typing import NamedTuple

from trainrender.documents import Object
from trainrender.findings import Finding
from trainrender.frameworks.steps.containers import AWAIT_WORKERS
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

LOOPBACK = "127.0.0.1"


class Pod(NamedTuple):
    """A Pod is one pod of a replicated job."""

    hostname: str
    job: ReplicatedJob
    replica: int  # which of the replicated job's Jobs it belongs to
    position: int  # its completion index there
    data: Object  # all that a fieldRef may read


def running_jobs(plan: Plan) -> list[ReplicatedJob]:
    """Return the jobs that run here. mpirun starts an MPI job's ranks itself, so the workers' sshd is not needed."""
    return [job for job in plan.script_jobs if not (plan.hostfile and job in plan.nodes and job.name != "launcher")]


def list_pods(plan: Plan) -> list[Pod]:
    """Return the pods that run here, in the order of the JobSet."""
    pods, earlier_jobs, running = [], 0, running_jobs(plan)
    for job in plan.jobs:
        for replica in range(job.replicas) if job in running else ():
            pods += [_pod(plan, job, replica, position, earlier_jobs + replica) for position in range(job.count)]
        earlier_jobs += job.replicas
    return pods


def note_left_out(plan: Plan) -> Iterator[Finding]:
    """Name the jobs and containers that don't run here. Those that only serve the cluster's network need no word."""
    names = [f"the job {job.name}" for job in plan.jobs if job not in plan.script_jobs]
    for job in running_jobs(plan):
        others = (each["name"] for each in job.containers if each is not job.main)
        names += [f"the container {name}" for name in others if name != AWAIT_WORKERS]
    if names:
        message = f"only the training containers run here, without {', '.join(dict.fromkeys(names))}"
        yield plan.source.finding("left-out", (), message, "--mount can stand in for what they would prepare")


def _pod(plan: Plan, job: ReplicatedJob, replica: int, position: int, global_index: int) -> Pod:
    job_name = f"{plan.name}-{job.name}-{replica}"
    hostname = f"{job_name}-{position}"
    of_jobset = {
        "jobset-name": plan.name,
        "replicatedjob-name": job.name,
        "replicatedjob-replicas": job.replicas,
        "global-replicas": sum(each.replicas for each in plan.jobs),
        "job-index": replica,
        "job-global-index": global_index,
        "restart-attempt": 0,
    }
    if coordinator := plan.spec.get("coordinator"):
        place = f"{coordinator['replicatedJob']}-{coordinator.get('jobIndex', 0)}-{coordinator.get('podIndex', 0)}"
        of_jobset["coordinator"] = f"{plan.name}-{place}.{plan.subdomain}"
    added = {f"jobset.sigs.k8s.io/{key}": str(value) for key, value in of_jobset.items()}
    added["batch.kubernetes.io/job-completion-index"] = str(position)
    named = dict.fromkeys(("job-name", "batch.kubernetes.io/job-name"), job_name)
    metadata = {
        "name": f"{hostname}-local",  # where a cluster has five random characters
        "namespace": plan.namespace or "default",
        "uid": str(uuid.uuid5(uuid.NAMESPACE_DNS, hostname)),
        "labels": job.pod_metadata("labels") | added | named,
        "annotations": job.pod_metadata("annotations") | added,
    }
    spec = {"serviceAccountName": "default", **job.pod, "nodeName": "localhost"}
    status = dict.fromkeys(("podIP", "podIPs", "hostIP", "hostIPs"), LOOPBACK)
    return Pod(hostname, job, replica, position, {"metadata": metadata, "spec": spec, "status": status})
