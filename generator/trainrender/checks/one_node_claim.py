"""Warn of nodes that share a claim which not all of them can mount. Some then never start, and the rest wait."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath
from trainrender.kube import resources
from trainrender.kube.accelerators import TPU_CHIPS
from trainrender.kube.node_labels import HOSTNAME, allowed_values
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob

_MOST_GPUS = 8  # of all but a few kinds of machine
# A pod that chooses its machines by such words may get one with more GPUs, or with GPUs that count several times.
_MAY_HAVE_MORE = r"(?i)shar(?:ed|ing)|partition|slicing|\bmig\b|16g|gpu[.-](?:count|replicas)|kubernetes\.io/hostname"


class _Claim(NamedTuple):
    """A _Claim is a PersistentVolumeClaim that a job's pods mount."""

    name: str
    modes: object  # as they were written, and None if the input doesn't tell
    path: FieldPath  # of the JobSet's field that makes or names it


def check(plan: Plan) -> None:
    """Warn once for each claim. The JobSet's own claims count, and so do those of the input."""
    sharing: dict[str, list[tuple[ReplicatedJob, _Claim]]] = {}
    # A launcher or a parameter server runs beside the nodes, but a runtime's further trainer may run after them.
    for job in plan.nodes if plan.runtime and not plan.hostfile else plan.script_jobs:
        for claim in _mounted_claims(plan, job):
            sharing.setdefault(claim.name, []).append((job, claim))
    for name, uses in sharing.items():
        jobs, claim = list(dict.fromkeys(job for job, _ in uses if job.pods)), uses[0][1]
        if (pods := sum(job.pods for job in jobs)) < 2:
            continue
        if claim.modes == ["ReadWriteOncePod"]:
            message = f"the claim {name} is ReadWriteOncePod, but {pods} pods mount it"
        elif claim.modes == ["ReadWriteOnce"] and (reason := _why_apart(plan, jobs)):
            message = f"the claim {name} is ReadWriteOnce, so one machine can mount it, but its {pods} pods {reason}"
        else:
            continue
        plan.add_jobset_finding("one-node-claim", claim.path, message, "use a ReadWriteMany claim, or one node")


def _mounted_claims(plan: Plan, job: ReplicatedJob) -> Iterator[_Claim]:
    mounted = {mount["name"] for container in job.containers for mount in container.get("volumeMounts", ())}
    for index, policy in enumerate(plan.spec.get("volumeClaimPolicies", ())):
        for position, template in enumerate(policy.get("templates", ())):
            if (name := dig(template, "metadata", "name")) in mounted:
                modes = ("spec", "volumeClaimPolicies", index, "templates", position, "spec", "accessModes")
                yield _Claim(name, dig(plan.jobset, *modes), modes)
    for index, volume in enumerate(job.pod.get("volumes", ())):
        name = dig(volume, "persistentVolumeClaim", "claimName")
        if not name or volume["name"] not in mounted:
            continue
        if claim := plan.find_input("PersistentVolumeClaim", plan.namespace, name):
            path = plan.path(job, *POD, "volumes", index, "persistentVolumeClaim", "claimName")
            yield _Claim(name, dig(claim.data, "spec", "accessModes"), path)


def _why_apart(plan: Plan, jobs: list[ReplicatedJob]) -> str:
    """Say why these jobs' pods can't all run on one machine. Return nothing if they may."""
    gpus = sum(job.pods * resources.whole_gpus(job.final_resources) for job in jobs)
    choices = [(job.pod.get("nodeSelector"), dig(job.pod, "affinity", "nodeAffinity")) for job in jobs]
    if gpus > _MOST_GPUS and not re.search(_MAY_HAVE_MORE, str(choices)):
        return f"need {gpus} GPUs"
    hosts = [names for job in jobs if (names := allowed_values(job.pod, HOSTNAME))]
    if hosts and not set.intersection(*hosts):
        return "are pinned to different machines"
    if sum(job.pods for job in jobs if TPU_CHIPS in resources.requests(job.final_resources)) > 1:
        return "each need a TPU host"
    ports = [port for job in jobs for port in _host_ports(job) * min(job.pods, 2)]  # two pods show a clash
    if len(set(ports)) < len(ports):
        return "need the same port of their host"
    if any(_shuns(job, _labels(plan, other)) for job in jobs for other in jobs if other is not job or job.pods > 1):
        return "have a podAntiAffinity that keeps them apart"
    return ""


def _host_ports(job: ReplicatedJob) -> list[int]:
    field = "containerPort" if job.pod.get("hostNetwork") else "hostPort"
    ports = (port for container in job.pod["containers"] for port in container.get("ports", ()))
    return list({port[field] for port in ports if port.get(field)})


def _labels(plan: Plan, job: ReplicatedJob) -> Object:
    """Return the labels that all of the job's pods have, with those that JobSet adds."""
    added = {"jobset.sigs.k8s.io/jobset-name": plan.name, "jobset.sigs.k8s.io/replicatedjob-name": job.name}
    return job.pod_metadata("labels") | added


def _shuns(job: ReplicatedJob, labels: Object) -> bool:
    """Tell whether the job's pods surely refuse a machine that has a pod with these labels."""
    terms = dig(job.pod, "affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution") or ()
    return any(
        term["topologyKey"] == HOSTNAME
        and term.keys() == {"topologyKey", "labelSelector"}
        and _selects(term["labelSelector"], labels)
        for term in terms
    )


def _selects(selector: Object, labels: Object) -> bool:
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        each["operator"] == "In" and labels.get(each["key"]) in each.get("values", ())
        for each in selector.get("matchExpressions", ())
    )
