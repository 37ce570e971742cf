"""The MPI policy lays out a launcher and its workers."""

import pytest

from tests.manifests import (
    dump,
    env_of,
    jobs_of,
    main_of,
    mpi_runtime,
    only,
    render,
    trainjob,
)
from tests.repositories import HASHED, locked_config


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


def hostfile_of(objects):
    return only(objects, "ConfigMap")["data"]["hostfile"]


def patch_of_the_launcher(pod):
    return f"spec: {{replicatedJobs: [{{name: launcher, template: {{spec: {{template: {{spec: {pod}}}}}}}}}]}}"


@pytest.mark.parametrize(
    ("pod", "host"), [("{}", "demo-launcher-0-0"), ("{hostNetwork: true}", "demo-launcher-0-0.demo")]
)
def test_the_launcher_is_listed_by_its_hostname_if_it_has_its_own(pod, host, folder):
    root = folder({"patches/a.yaml.j2": patch_of_the_launcher(pod)})
    objects = render(trainjob("mpi-distributed", numNodes=2), templates=[str(root)])
    assert hostfile_of(objects) == f"demo-node-0-0.demo slots=1\n{host} slots=1\n"


def test_only_the_hostfiles_templates_get_the_launchers_hostname(folder):
    """What a patch copies into the pods must not change, or a running JobSet would refuse it."""
    pod = """{containers: [{name: node, env: [{name: HOSTS, value: "{{ hosts | join(' ') }}"}]}]}"""
    root = folder({"patches/a.yaml.j2": patch_of_the_launcher(pod), "hostfile.j2": "{{ hosts | join(' ') }}"})
    objects = render(trainjob("mpi-distributed", numNodes=2), templates=[str(root)])
    assert hostfile_of(objects) == "demo-node-0-0.demo demo-launcher-0-0"
    assert env_of(main_of(objects, "launcher"))["HOSTS"] == "demo-node-0-0.demo demo-launcher-0-0.demo"


@pytest.mark.parametrize("metadata", [{}, HASHED], ids=["fixed", "hashed"])
def test_a_locked_job_keeps_the_launchers_address_until_an_update_in_place(metadata, cli, folder):
    by_address = "{% for host in hosts %}{{ host.partition('.')[0] }}.{{ name }} slots=1\n{% endfor %}"
    job = dump(trainjob("mpi-distributed", metadata, numNodes=2))
    config = locked_config(templates="t", sshKeys="external", runtimes=[])
    root = folder({"trainrender.yaml": config, "jobs/a.yaml": job, "t/hostfile.j2": by_address})
    assert cli("build").code == 0
    before = (root / "out/demo.yaml").read_text().splitlines()
    (root / "t/hostfile.j2").unlink()
    assert cli("build", "--check").code == 0
    assert cli("build", "--update=demo").code == 0
    after = (root / "out/demo.yaml").read_text().splitlines()
    line, seal = (new for old, new in zip(before, after, strict=True) if old != new)
    assert line.endswith("-launcher-0-0 slots=1")
    assert "trainrender/lock" in seal
