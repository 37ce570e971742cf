"""The MPI policy lays out a launcher and its workers."""

from tests.manifests import (
    env_of,
    jobs_of,
    main_of,
    mpi_runtime,
    only,
    render,
    trainjob,
)


def test_open_mpi_5_gets_its_variables_and_a_users_own_wins():
    job = trainjob(numProcPerNode=4, env=[{"name": "PRTE_MCA_plm_ssh_args", "value": "-v"}])
    env = env_of(main_of(render(mpi_runtime(), job), "launcher"))
    assert {name: value for name, value in env.items() if name.startswith("PRTE")} == {
        "PRTE_MCA_prte_default_hostfile": "/etc/mpi/hostfile",
        "PRTE_MCA_prte_set_default_slots": "4",
        "PRTE_MCA_plm_ssh_args": "-v",
    }


def test_a_lone_launcher_takes_over_from_the_workers():
    jobset = {
        "successPolicy": {"operator": "All", "targetReplicatedJobs": ["node"]},
        "coordinator": {"replicatedJob": "node"},
    }
    objects = render(mpi_runtime(jobset=jobset, runLauncherAsNode=True), trainjob(numNodes=1))
    spec = only(objects, "JobSet")["spec"]
    assert list(jobs_of(objects)) == spec["successPolicy"]["targetReplicatedJobs"] == ["launcher"]
    assert spec["coordinator"] == {"replicatedJob": "launcher"}
