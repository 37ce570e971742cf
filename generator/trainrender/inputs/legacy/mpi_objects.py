"""Point an MPIJob's uses of mpi-operator's volumes, Secret and ConfigMap at ours, which hold the same keys."""

from trainrender.frameworks.steps import mpirun
from trainrender.inputs.legacy.pod_reads import Read, reads
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob

_SECRET_KEYS = frozenset(("ssh-privatekey", "ssh-publickey"))
_CONFIG_MAP_KEYS = frozenset(("hostfile", "discover_hosts.sh"))


def redirect_mounts(job: ReplicatedJob) -> None:
    """Rename each mount of a volume that the operator added to this job's pods, unless they have their own."""
    ours = {"ssh-auth": mpirun.KEY_VOLUME}
    if job.name == "launcher":
        ours["mpi-job-config"] = mpirun.HOSTFILE_VOLUME
    for volume in job.pod.get("volumes", ()):
        ours.pop(volume["name"], None)
    for container in job.containers:
        for mount in container.get("volumeMounts", ()):
            mount["name"] = ours.get(mount["name"], mount["name"])


def redirect_reads(plan: Plan, catalog: Catalog) -> None:
    """Rename each reference to `<job>-ssh` and `<job>-config`.

    The object is the user's own if the input has it, or if the pod asks for a key that the operator's lacks.
    """
    secret_name, configmap_name = mpirun.object_names(plan.name)
    for name in plan.written_names:
        secret, config_map = f"{name}-ssh", f"{name}-config"
        if not catalog.named("Secret", plan.namespace, secret):
            _redirect(plan, "secret", secret, secret_name, _SECRET_KEYS)
        if not catalog.named("ConfigMap", plan.namespace, config_map):
            _redirect(plan, "configMap", config_map, configmap_name, _CONFIG_MAP_KEYS)


def _redirect(plan: Plan, kind: str, old: str, new: str, keys: frozenset[str]) -> None:
    for job in plan.jobs:
        for read in reads(job.pod, kind):
            if read.name == old and read.keys <= keys:
                _rename(plan, job, read, new)


def _rename(plan: Plan, job: ReplicatedJob, read: Read, new: str) -> None:
    path = plan.path(job, *POD, *read.path)
    if read.selector.get("optional"):  # the pod starts without it, and a running JobSet can't be changed
        message = f"mpi-operator made {read.name}, and the pod will start without it"
        plan.add_jobset_finding("legacy-field", path, message, f"remove `optional`, and it gets {new}")
        return
    message = f"mpi-operator made {read.name}, so the pod gets {new} in its place"
    plan.add_jobset_finding("value-replaced", path, message, "if you make that object yourself, add it to the input")
    read.selector[str(read.path[-1])] = new
