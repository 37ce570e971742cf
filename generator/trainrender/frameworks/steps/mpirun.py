"""Give mpirun what it needs: an SSH key on every pod, and a hostfile on the launcher."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from trainrender.documents import Document, Object, dig
from trainrender.frameworks.steps import containers
from trainrender.kube.env import variable
from trainrender.kube.merge import upsert
from trainrender.kube.schema import choice
from trainrender.plan.plan import Hostfile, Plan
from trainrender.plan.replicated_job import ReplicatedJob

OPEN_MPI = "OpenMPI"
IMPLEMENTATION = choice((OPEN_MPI, "MPICH", "Intel", ""), default=OPEN_MPI)
ROOT_SSH_FOLDER = "/root/.ssh"
KEY_VOLUME = "mpi-ssh-auth"
HOSTFILE_VOLUME = "mpi-hostfile"

_FOLDER = "/etc/mpi"
HOSTFILE = f"{_FOLDER}/hostfile"
_SSH_ARGS = "-o ConnectionAttempts=10"
# Only a failure to resolve or connect starts with "ssh: ", so this needs no key. A bare hostname is skipped.
_AWAIT_WORKERS = f"""\
grep '^[a-z][^ :]*[.]' {HOSTFILE} | while IFS=': ' read -r host _; do
  while [ "$tries" -gt 0 ] && ssh -n -o BatchMode=yes -o ConnectTimeout=5 "$host" true 2>&1 | grep '^ssh: '; do
    tries=$((tries - 1))
    sleep 2
  done
done
"""


class Setup(NamedTuple):
    """A Setup says which MPI a job uses, and where its SSH key is mounted."""

    implementation: str
    ssh_folder: str
    as_operator: bool = False  # with mpi-operator's key modes, search domain and discover_hosts.sh


def setup(settings: Object, as_operator: bool = False) -> Setup:
    """Read the setup from a runtime's mpi policy or an MPIJob's spec, which use the same names."""
    return Setup(
        settings.get("mpiImplementation") or OPEN_MPI, settings.get("sshAuthMountPath") or ROOT_SSH_FOLDER, as_operator
    )


def variables(implementation: str, slots: int) -> Object:
    """Return the launcher's variables, which a user may not set."""
    if implementation == "MPICH":  # Hydra doesn't read mpi-operator's HYDRA_LAUNCH_EXTRA_ARGS
        return {"HYDRA_HOST_FILE": HOSTFILE, "HYDRA_LAUNCHER_EXTRA_ARGS": _SSH_ARGS}
    if implementation == "Intel":
        return {
            "I_MPI_HYDRA_HOST_FILE": HOSTFILE,
            "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS": _SSH_ARGS,
            "I_MPI_PERHOST": slots,
        }
    return {
        "OMPI_MCA_orte_default_hostfile": HOSTFILE,
        "OMPI_MCA_orte_keep_fqdn_hostnames": "true",
        "OMPI_MCA_orte_set_default_slots": slots,
        "OMPI_MCA_plm_rsh_args": _SSH_ARGS,
    }


def object_names(jobset_name: str) -> tuple[str, str]:
    """Return the names of the job's Secret and ConfigMap."""
    return f"{jobset_name}-mpi-ssh-auth", f"{jobset_name}-mpi-hostfile"


def connect(plan: Plan, launcher: ReplicatedJob | None, workers: ReplicatedJob | None, setup: Setup) -> None:
    """Mount the key and the hostfile. The plan's nodes and processes per node are the hostfile's hosts and slots."""
    secret_name, configmap_name = object_names(plan.name)
    plan.hostfile = Hostfile(setup.implementation, configmap_name, secret_name, discover_hosts=setup.as_operator)
    jobs = list(filter(None, (launcher, workers)))
    for job in jobs:
        _mount_key(plan, job, secret_name, setup)
    if launcher:
        _prepare_launcher(plan, launcher, configmap_name, setup)
    if setup.implementation != OPEN_MPI or (setup.as_operator and plan.namespace):
        _add_search_domain(plan, jobs, setup.implementation)
    if not plan.nodes:
        message = "the hostfile is empty: there are no workers, and the launcher is not one"
        plan.add_jobset_finding(
            "empty-hostfile", ("spec", "replicatedJobs"), message, "add workers, or run the launcher as a node"
        )


def await_workers(launcher: ReplicatedJob, tries: int) -> None:
    """Add an init container that waits for the workers' sshd. After this many failures, mpirun may try."""
    mounts = [{"name": HOSTFILE_VOLUME, "mountPath": _FOLDER}]
    containers.add_wait(launcher, f"tries={tries}\n{_AWAIT_WORKERS}", volumeMounts=mounts)


def has_key(plan: Plan) -> bool:
    """Tell whether any pod of a recovered plan mounts the SSH Secret that `connect` names."""
    volumes = (volume for job in plan.jobs for volume in job.pod.get("volumes", ()))
    return any(dig(volume, "secret", "secretName") == object_names(plan.name)[0] for volume in volumes)


def recover(
    plan: Plan, objects: Sequence[Document], jobs: Sequence[ReplicatedJob], workers: ReplicatedJob | None
) -> None:
    """Record on a recovered plan what `connect` had. The nodes are the workers, and the launcher if it is listed."""
    secret_name, configmap_name = object_names(plan.name)
    data = next((made.data.get("data") for made in objects if made.name == configmap_name), None)
    text, launcher = str(dig(data, "hostfile") or ""), plan.job("launcher")
    own = launcher.variables.keys() if launcher else set()
    implementation = next((name for name in ("MPICH", "Intel") if own >= variables(name, 1).keys()), OPEN_MPI)
    plan.hostfile = Hostfile(implementation, configmap_name, secret_name, bool(dig(data, "discover_hosts.sh")))
    is_listed = f"{plan.name}-launcher-0-0" in text
    plan.nodes = [job for job in jobs if job is workers or (job is launcher and is_listed)]
    if launcher:
        launcher.listed_by_hostname = implementation != OPEN_MPI
    if slots := re.search(r"(?: slots=|:)([0-9]{1,9})\n", text):
        plan.procs_per_node = int(slots[1])


def _prepare_launcher(plan: Plan, launcher: ReplicatedJob, configmap_name: str, setup: Setup) -> None:
    if setup.ssh_folder.rstrip("/") == _FOLDER:
        plan.add_job_finding(
            "conflicting-fields", (), f"sshAuthMountPath can't be {_FOLDER}, where the hostfile is mounted"
        )
    modes = {"hostfile": 0o444, "discover_hosts.sh": 0o555} if setup.as_operator else {"hostfile": 0o444}
    items = [{"key": name, "path": name, "mode": mode} for name, mode in modes.items()]
    _mount(plan, launcher, _FOLDER, {"name": HOSTFILE_VOLUME, "configMap": {"name": configmap_name, "items": items}})

    own = variables(setup.implementation, plan.procs_per_node)
    containers.set_env(plan, launcher, launcher.main, [variable(name, value) for name, value in own.items()])
    if setup.implementation != OPEN_MPI:
        launcher.listed_by_hostname = True  # only so does Hydra know itself, and need no sshd on the launcher
        await_workers(launcher, tries=900)  # Hydra waits for ever if ssh can't reach one, holding the job's GPUs
        return
    # Open MPI 5 ignores those, and would run every rank on the launcher. It has no twin of keep_fqdn_hostnames
    # here, because with one a launcher that is in the hostfile fails to recognise itself.
    version_5 = [
        variable("PRTE_MCA_prte_default_hostfile", HOSTFILE),
        variable("PRTE_MCA_prte_set_default_slots", plan.procs_per_node),
        variable("PRTE_MCA_plm_ssh_args", _SSH_ARGS),
    ]
    containers.set_default_env(launcher.main, version_5)


def _add_search_domain(plan: Plan, jobs: list[ReplicatedJob], implementation: str) -> None:
    """Let the pods find each other by bare hostname, as MPICH and Intel MPI workers do with the launcher."""
    if not plan.namespace:
        message = f"{implementation} needs a DNS search domain, which holds the namespace"
        plan.add_job_finding("missing-field", ("metadata", "namespace"), message, "set it, or pass --namespace")
        return
    domain = f"{plan.subdomain}.{plan.namespace}.svc.{plan.options.cluster_domain}"
    for job in jobs:
        searches = job.pod.setdefault("dnsConfig", {}).setdefault("searches", [])
        if domain not in searches:
            searches.append(domain)


def _mount(plan: Plan, job: ReplicatedJob, folder: str, volume: Object) -> None:
    for index, mount in enumerate(job.main.get("volumeMounts", ())):
        if mount["mountPath"] == folder and mount["name"] != volume["name"]:
            path = plan.container_path(job, job.main, "volumeMounts", index)
            plan.add_jobset_finding(
                "field-unused", path, f"is replaced, as {volume['name']} is mounted at {folder}", "remove it"
            )
    upsert(job.pod, "volumes", [volume])
    upsert(job.main, "volumeMounts", [{"name": volume["name"], "mountPath": folder}])


def _mount_key(plan: Plan, job: ReplicatedJob, secret_name: str, setup: Setup) -> None:
    items = [
        {"key": "ssh-privatekey", "path": "id_rsa", "mode": _key_mode(job, setup)},
        {"key": "ssh-publickey", "path": "id_rsa.pub", "mode": 0o644},
        {"key": "ssh-publickey", "path": "authorized_keys", "mode": 0o644},
    ]
    secret = {"secretName": secret_name, "defaultMode": 0o400, "items": items}
    _mount(plan, job, setup.ssh_folder, {"name": KEY_VOLUME, "secret": secret})


def _key_mode(job: ReplicatedJob, setup: Setup) -> int:
    """Return the private key's mode. It belongs to root, and ssh refuses its own user's key if others can read it.

    An MPIJob with no runAsUser is taken to run as root if the key is under /root/.
    """
    security = job.security_context(job.main)
    user = security.get("runAsUser")
    if not setup.as_operator:
        return 0o600 if user == 0 else 0o640
    if user == 0 or (user is None and setup.ssh_folder.startswith("/root/")):
        return 0o600
    return 0o640 if "fsGroup" in security else 0o644
