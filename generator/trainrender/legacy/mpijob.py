"""MPIJob v2beta1, of mpi-operator."""

from trainrender.documents import Object, dig
from trainrender.kube.env import variable
from trainrender.kube.limits import MAX_INT32
from trainrender.kube.schema import BOOLEAN, COUNT, STRING, choice
from trainrender.legacy import roles
from trainrender.legacy.shape import Role, Shape
from trainrender.plan import Plan, ReplicatedJob
from trainrender.policies import containers, layout, mpirun

SHAPE = Shape(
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
    launcher, workers, as_worker = plan.jobs[0], plan.job("worker"), spec.get("runLauncherAsWorker")
    plan.nodes = [job for job in plan.jobs if job is workers or as_worker]
    plan.procs_per_node = spec.get("slotsPerWorker", 1)
    for job in plan.jobs:
        job.mark_pods("labels", f"{roles.LABELS}job-role", job.name)
        containers.inject(
            plan, job, job.main, [variable("K_MPI_JOB_ROLE", job.name), *(() if job in plan.nodes else _NO_GPUS)]
        )
        if job.pod.get("hostNetwork"):
            job.pod["dnsPolicy"] = "ClusterFirstWithHostNet"
    _limit_retries(launcher, workers, dig(spec, "runPolicy", "backoffLimit"))
    if workers and not workers.main.keys() & {"command", "args"}:
        workers.main["command"] = ["/usr/sbin/sshd", "-De"]
    if workers and spec.get("launcherCreationPolicy"):
        layout.start_after(plan, launcher, workers)
    mpirun.connect(plan, launcher, workers, mpirun.setup(spec, as_operator=True))
    roles.decide_success(plan, [launcher])


def _limit_retries(launcher: ReplicatedJob, workers: ReplicatedJob | None, limit: int | None) -> None:
    """The operator's backoffLimit was that of the launcher's Job alone, whatever its restartPolicy."""
    launcher.spec["backoffLimit"] = _LAUNCHER_RETRIES if limit is None else limit
    if workers and (workers.pod["restartPolicy"] != "Never" or "podFailurePolicy" in workers.spec):
        workers.spec["backoffLimit"] = MAX_INT32
