"""Hold back the programs that exit if they start before a peer's name is in DNS, as that would now be a crash.

Open MPI and XGBoost look a name up only once. The other frameworks try again by themselves.
"""

from trainrender.documents import dig
from trainrender.frameworks.steps import containers, mpirun
from trainrender.plan import layout
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

# A minute outlasts a miss that the cluster's DNS has cached. It is no longer, because the wait can't succeed where
# only mpirun's own arguments name sshd's port.
_OPEN_MPI_TRIES = 30

# getent exits 2 for an unknown name, so an image that lacks it doesn't wait.
_AWAIT_NAME = """\
tries=900
while getent hosts {host}; [ $? = 2 ] && [ "$tries" -gt 0 ]; do
  echo "{host} is not in DNS yet"
  tries=$((tries - 1))
  sleep 2
done
"""


def wait_for_peers(plan: Plan) -> None:
    """Let Open MPI's launcher wait for its workers, and XGBoost's nodes for the one that runs the tracker."""
    if plan.framework == "xgboost":
        for job in plan.nodes:
            containers.add_wait(job, _AWAIT_NAME.format(host=plan.head))
    launcher = plan.job("launcher")
    workers = next((job for job in plan.nodes if job is not launcher), None)
    if launcher and workers and plan.hostfile and plan.hostfile.implementation == mpirun.OPEN_MPI:
        _start_last(plan, launcher, workers)
        if launcher.name not in plan.awaited(workers):  # or each would wait for the other
            mpirun.await_workers(launcher, _OPEN_MPI_TRIES)  # a worker may be ready before its name is in DNS


def _start_last(plan: Plan, launcher: ReplicatedJob, workers: ReplicatedJob) -> None:
    """Start the launcher once the workers are ready, unless the JobSet has an order of its own."""
    is_in_order = dig(plan.spec, "startupPolicy", "startupPolicyOrder") == "InOrder"
    is_awaited = any(launcher.name in plan.awaited(job) for job in plan.jobs)
    if not (is_in_order or is_awaited or workers.name in plan.awaited(launcher)):
        own = launcher.data.get("dependsOn", [])
        layout.start_after(plan, launcher, workers)
        launcher.data["dependsOn"][:0] = own
