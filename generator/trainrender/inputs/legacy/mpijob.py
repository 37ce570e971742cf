"""Plan an MPIJob of mpi-operator's v2beta1."""

from collections.abc import Sequence

from trainrender.documents import Document, Object, dig
from trainrender.frameworks.steps import containers, mpirun
from trainrender.inputs.legacy import mpi_objects, roles
from trainrender.inputs.legacy.definition import Definition, Role
from trainrender.inputs.legacy.planning import LegacyPlanner
from trainrender.kube.env import variable
from trainrender.kube.limits import MAX_INT32
from trainrender.kube.schema import BOOLEAN, COUNT, STRING, choice
from trainrender.plan import layout
from trainrender.plan.features import MAX_RESTARTS
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

DEFINITION = Definition(
    framework="mpi",
    field="mpiReplicaSpecs",
    roles=(Role("Launcher", "OnFailure", single=True, required=True), Role("Worker", "Never", replicas=0)),
    container=None,
    port_name=None,
    port=None,
    more_fields={
        "slotsPerWorker": {**COUNT, "default": 1},
        "runLauncherAsWorker": {**BOOLEAN, "default": False},
        "sshAuthMountPath": {**STRING, "default": mpirun.ROOT_SSH_FOLDER},
        "launcherCreationPolicy": choice(("AtStartup", "WaitForWorkersReady", ""), "AtStartup"),
        "mpiImplementation": mpirun.IMPLEMENTATION,
    },
)

_LAUNCHER_RETRIES = 6  # its Job's default under the operator
_NO_GPUS = (variable("NVIDIA_VISIBLE_DEVICES", ""), variable("NVIDIA_DRIVER_CAPABILITIES", ""))


def apply(plan: Plan, spec: Object) -> None:
    """Give the workers an sshd, connect the launcher to them, and let it decide success."""
    launcher, workers, as_worker = plan.jobs[0], plan.job("worker"), spec.get("runLauncherAsWorker")
    plan.nodes = [job for job in plan.jobs if job is workers or as_worker]
    plan.procs_per_node = spec.get("slotsPerWorker", 1)
    for job in plan.jobs:
        job.set_pod_metadata("labels", f"{roles.LABELS}job-role", job.name)
        no_gpus = () if job in plan.nodes else _NO_GPUS
        containers.set_env(plan, job, job.main, [variable("K_MPI_JOB_ROLE", job.name), *no_gpus])
        mpi_objects.redirect_mounts(job)
        if job.pod.get("hostNetwork"):
            job.pod["dnsPolicy"] = "ClusterFirstWithHostNet"
    _limit_retries(launcher, workers, dig(spec, "runPolicy", "backoffLimit"))
    if workers and not workers.main.keys() & {"command", "args"}:
        workers.main["command"] = ["/usr/sbin/sshd", "-De"]
    setup = mpirun.setup(spec, as_operator=True)
    # Open MPI exits if it starts before its workers, and under the annotation its launcher has no retries.
    must_wait = setup.implementation == mpirun.OPEN_MPI and plan.feature(MAX_RESTARTS)
    if workers and (spec.get("launcherCreationPolicy") or must_wait):
        layout.start_after(plan, launcher, workers)
    mpirun.connect(plan, launcher, workers, setup)
    roles.succeed_with(plan, [launcher])


def recover(plan: Plan, objects: Sequence[Document]) -> None:
    """Read the nodes and their slots off the hostfile."""
    mpirun.recover(plan, objects, plan.nodes, plan.job("worker"))


def _limit_retries(launcher: ReplicatedJob, workers: ReplicatedJob | None, limit: int | None) -> None:
    """Set the backoff limits. The operator's was that of the launcher's Job alone, whatever its restartPolicy."""
    launcher.spec["backoffLimit"] = _LAUNCHER_RETRIES if limit is None else limit
    if workers and (workers.pod["restartPolicy"] != "Never" or "podFailurePolicy" in workers.spec):
        workers.spec["backoffLimit"] = MAX_INT32


PLANNER = LegacyPlanner(DEFINITION, apply, mpi_objects.redirect_reads, recover)
