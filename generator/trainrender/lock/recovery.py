"""Recover a plan from a job's finished objects, for the steps and reports that need one where nothing is rendered."""

import re
from collections.abc import Sequence
from types import MappingProxyType

from trainrender.documents import Document, Object, dig
from trainrender.findings.log import FindingLog
from trainrender.frameworks.steps.mpirun import OPEN_MPI, object_names
from trainrender.frameworks.steps.trainer import PORT
from trainrender.kube.accelerators import TPU_CHIPS, Accelerators
from trainrender.kube.normalize import normalize_leniently
from trainrender.kube.tpu import ACCELERATOR_LABEL, TOPOLOGY_LABEL, Slice
from trainrender.options import Options
from trainrender.plan.plan import JOBSET, Hostfile, Plan
from trainrender.plan.replicated_job import INITIALIZERS, POD, TRAINER, ReplicatedJob

# Each of these variables tells of its framework.
_SIGNS = MappingProxyType(
    {
        "PET_NPROC_PER_NODE": "torch",
        "JAX_NUM_PROCESSES": "jax",
        "NUM_PROCESSES": "jax",
        "DMLC_NUM_WORKER": "xgboost",
        "WORKER_ADDRS": "xgboost",
        "PADDLE_JOB_ID": "paddle",
        "TF_CONFIG": "tensorflow",
    }
)
_PORTS = (
    "PET_MASTER_PORT",
    "MASTER_PORT",
    "DMLC_TRACKER_PORT",
    "COORDINATOR_PORT",
    "PADDLE_MASTER",
    "PET_RDZV_ENDPOINT",
)


def normalized_jobset(jobset: Document) -> Object | None:
    """Return the JobSet normalized, or None if it lacks the shape that all of ours have."""
    data: Object | None = normalize_leniently(jobset.data, JOBSET)
    jobs = dig(data, "spec", "replicatedJobs")
    return data if jobset.name and jobs and all(dig(job, *POD, "containers") for job in jobs) else None


def recover_plan(
    job: Document,
    jobset: Object,
    objects: Sequence[Document],
    options: Options,
    log: FindingLog,
    accelerators: Accelerators | None = None,
) -> Plan:
    """Make the plan of a normalized JobSet. What a framework had recorded is read off its variables and hostfile.

    Its resource claims count only if `accelerators` knows them.
    """
    plan = Plan(job, jobset["metadata"]["name"], jobset["spec"], options, log)
    plan.jobset = jobset
    plan.namespace = jobset["metadata"].get("namespace", "")  # whatever the option has become since
    plan.count_devices_by(accelerators or Accelerators(options), {})
    plan.nodes = [each for each in plan.jobs if each.role not in INITIALIZERS]
    for each in plan.nodes:
        each.main_name = (each.main or each.pod["containers"][0])["name"]
    variables = {entry["name"]: entry.get("value", "") for each in plan.nodes for entry in each.main.get("env", ())}
    plan.framework = next((framework for sign, framework in _SIGNS.items() if sign in variables), "plain")
    plan.procs_per_node = _number(variables.get("PET_NPROC_PER_NODE", ""))
    if any(_mounts_secret(each, object_names(plan.name)[0]) for each in plan.jobs):
        _recover_hostfile(plan, objects, variables)
    else:
        plan.nodes = _training(plan) or plan.nodes
        plan.port = _port(plan, variables)
    plan.main_job = max(plan.nodes, key=lambda each: each.pods, default=None)
    if plan.main_job:
        plan.tpu = _slice(plan.main_job)
        if plan.framework != "jax":  # which has one process, whatever the devices
            plan.procs_per_node = plan.procs_per_node or plan.main_job.devices.processes
    plan.procs_per_node = plan.procs_per_node or 1
    return plan


def _training(plan: Plan) -> list[ReplicatedJob]:
    """Return the jobs that train, where some others only serve or watch them."""
    if plan.framework == "tensorflow":
        return [each for each in plan.nodes if each.name not in ("ps", "evaluator")]
    return plan.with_role(TRAINER)


def _port(plan: Plan, variables: Object) -> int | None:
    named = (_number(variables.get(name, "").rpartition(":")[2]) for name in _PORTS)
    declared = (port["containerPort"] for each in plan.nodes for port in each.main.get("ports", ()))
    return next(filter(None, (*named, PORT if plan.source.kind == "TrainJob" else None, *declared)), None)


def _slice(job: ReplicatedJob) -> Slice | None:
    labels = [dig(job.pod, "nodeSelector", label) for label in (ACCELERATOR_LABEL, TOPOLOGY_LABEL)]
    return Slice(*labels) if all(labels) and dig(job.final_resources, "limits", TPU_CHIPS) else None


def _recover_hostfile(plan: Plan, objects: Sequence[Document], variables: Object) -> None:
    secret_name, configmap_name = object_names(plan.name)
    data = next((made.data.get("data") for made in objects if made.name == configmap_name), None)
    text = str(dig(data, "hostfile") or "")
    implementation = (
        "MPICH" if "HYDRA_HOST_FILE" in variables else "Intel" if "I_MPI_PERHOST" in variables else OPEN_MPI
    )
    plan.hostfile = Hostfile(implementation, configmap_name, secret_name, bool(dig(data, "discover_hosts.sh")))
    plan.framework = "mpi"
    plan.nodes = [each for each in plan.nodes if f"{plan.name}-{each.name}-0-0" in text]
    if slots := re.search(r"(?: slots=|:)([0-9]+)\n", text):
        plan.procs_per_node = _number(slots[1])


def _mounts_secret(job: ReplicatedJob, name: str) -> bool:
    return any(dig(volume, "secret", "secretName") == name for volume in job.pod.get("volumes", ()))


def _number(text: str) -> int:
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else 0
