"""What mpirun needs: an SSH key on every pod, and a hostfile on the launcher."""

from __future__ import annotations

from trainrender.documents import Object
from trainrender.kube.env import variable
from trainrender.kube.merge import upsert
from trainrender.plan import POD, Hostfile, Job, Plan
from trainrender.policies import trainer

ROOT_SSH_FOLDER = "/root/.ssh"
OPEN_MPI_VARIABLES = (
    "OMPI_MCA_orte_default_hostfile",
    "OMPI_MCA_orte_keep_fqdn_hostnames",
    "OMPI_MCA_orte_set_default_slots",
    "OMPI_MCA_plm_rsh_args",
)

_HOSTFILE = "/etc/mpi/hostfile"
_SSH_ARGS = "-o ConnectionAttempts=10"


def connect(plan: Plan, launcher: Job | None, workers: Job | None, implementation: str, ssh_folder: str | None) -> None:
    """The plan's nodes and processes per node are the hostfile's hosts and slots."""
    hostfile = plan.hostfile = Hostfile(implementation, f"{plan.name}-mpi-hostfile", f"{plan.name}-mpi-ssh-auth")
    if launcher and ssh_folder and ssh_folder.rstrip("/") == "/etc/mpi":
        plan.report("conflicting-fields", (), "sshAuthMountPath can't be /etc/mpi, where the hostfile is mounted")
    for job in filter(None, (launcher, workers)):
        _mount_key(plan, job, hostfile.secret_name, ssh_folder or ROOT_SSH_FOLDER)
    if launcher:
        items = [{"key": "hostfile", "path": "hostfile", "mode": 0o444}]
        _mount(
            launcher,
            "/etc/mpi",
            {"name": "mpi-hostfile", "configMap": {"name": hostfile.configmap_name, "items": items}},
        )
        _set_variables(plan, launcher)
    if not plan.nodes:
        message = "the hostfile is empty: there are no workers, and the launcher is not one"
        plan.blame("empty-hostfile", ("spec", "replicatedJobs"), message, "add workers, or run the launcher as a node")


def _set_variables(plan: Plan, launcher: Job) -> None:
    values = (_HOSTFILE, "true", plan.procs_per_node, _SSH_ARGS)
    trainer.inject(plan, launcher, launcher.main, list(map(variable, OPEN_MPI_VARIABLES, values)))
    # Open MPI 5 ignores those, and would run every rank on the launcher. It has no twin of keep_fqdn_hostnames
    # here, because with one a launcher that is in the hostfile fails to recognise itself.
    version_5 = [
        variable("PRTE_MCA_prte_default_hostfile", _HOSTFILE),
        variable("PRTE_MCA_prte_set_default_slots", plan.procs_per_node),
        variable("PRTE_MCA_plm_ssh_args", _SSH_ARGS),
    ]
    trainer.offer(launcher.main, version_5)


def _mount(job: Job, folder: str, volume: Object) -> None:
    upsert(job.pod, "volumes", [volume])
    upsert(job.main, "volumeMounts", [{"name": volume["name"], "mountPath": folder}])


def _mount_key(plan: Plan, job: Job, secret_name: str, folder: str) -> None:
    security = {**job.pod.get("securityContext", {}), **job.main.get("securityContext", {})}
    # The files belong to root, and ssh refuses a key of its own user's that others can read.
    mode = 0o600 if security.get("runAsUser") == 0 else 0o640
    items = [
        {"key": "ssh-privatekey", "path": "id_rsa", "mode": mode},
        {"key": "ssh-publickey", "path": "id_rsa.pub", "mode": 0o644},
        {"key": "ssh-publickey", "path": "authorized_keys", "mode": 0o644},
    ]
    _mount(
        job,
        folder,
        {"name": "mpi-ssh-auth", "secret": {"secretName": secret_name, "defaultMode": 0o400, "items": items}},
    )
    if trouble := _key_trouble(security, folder):
        message, fix = trouble
        plan.blame("ssh-key-mode", plan.path(job, *POD, "securityContext"), f"in the job {job.name}, {message}", fix)


def _key_trouble(security: Object, folder: str) -> tuple[str, str] | None:
    user, has_group = security.get("runAsUser"), "fsGroup" in security
    if user == 0:
        message = "fsGroup turns the key's mode into 0640, which ssh refuses as root"
        return (message, "remove fsGroup, or run as another user") if has_group else None
    if user is None and folder.startswith("/root/"):
        fix = f"set `securityContext: {{runAsUser: 0}}` on the pod{', without fsGroup' if has_group else ''}"
        return f"the key under {folder} has mode 0640, which ssh refuses as root", fix
    if not has_group and security.get("runAsGroup") != 0:
        message = "only root can read the key, which has mode 0640"
        return message, f"set `securityContext: {{fsGroup: {user or 1000}}}` on the pod"
    return None
