"""A JobSet that waits for the end of sshd gets a warning, with the lines that mend it."""

import pytest

from tests.manifests import attempt, dump, legacy, load, mpi_runtime, replicated, runtime, trainjob
from tests.samples import RUNTIMES, job_on

CODE = "never-completes"
SSHD = {"command": ["/usr/sbin/sshd", "-De"]}
RESTARTING = {"annotations": {"trainrender/max-restarts": "1"}}


def warnings(*documents):
    result = attempt(*documents)
    assert result.ok, result.findings
    return [found for found in result.findings if found.code == CODE]


def mpi(container=SSHD, launcher=None, **jobset):
    return mpi_runtime(launcher, replicated("node", None, container=container), jobset)


def script(text):
    return {"command": ["sh", "-c", text]}


def policy(operator, *names):
    return {"successPolicy": {"operator": operator, **({"targetReplicatedJobs": list(names)} if names else {})}}


def test_the_warning_gives_the_runtime_the_lines_that_mend_it():
    (found,) = warnings(mpi(), trainjob(), trainjob(metadata={"name": "other"}))
    assert (found.severity, found.kind) == ("warning", "ClusterTrainingRuntime")
    assert found.path == "spec.template.spec.successPolicy"
    assert "the job node" in found.message
    assert load(found.fix.split("`")[1]) == [policy("All", "launcher")]
    assert warnings(mpi(**policy("All", "launcher")), trainjob()) == []


@pytest.mark.parametrize("metadata", [{}, RESTARTING], ids=["plain", "max-restarts"])
@pytest.mark.parametrize(
    ("container", "warns"),
    [
        (SSHD, True),
        ({"command": ["sshd"], "args": ["-e", "-D", "-f", "/home/mpi/.sshd_config"]}, True),
        ({"args": ["/usr/sbin/sshd", "-eDp2222"]}, True),
        ({"command": ["tini", "--", "sshd", "-D"]}, True),
        (script("mkdir -p /run/sshd && ssh-keygen -A\nexec /usr/sbin/sshd -De 2>&1\n"), True),
        ({}, False),
        ({"command": ["/usr/sbin/sshd"]}, False),
        ({"command": ["sshd", "-D", "-d"]}, False),
        ({"command": ["timeout", "1h", "sshd", "-D"]}, False),
        ({"command": ["./start-sshd.sh", "-D"]}, False),
        (script("sshd -D &"), False),
        (script("sshd -D & python wait.py"), False),
        (script("sshd; python train.py"), False),
        (script("python train.py || sshd -D"), False),
        (script("if [ $RANK = 0 ]; then train; else sshd -D; fi"), False),
    ],
)
def test_only_an_sshd_that_surely_stays_counts(container, warns, metadata):
    assert len(warnings(mpi(container), trainjob(metadata=metadata))) == warns


@pytest.mark.parametrize(
    ("jobset", "warns"),
    [
        (policy("All"), True),
        (policy("All", "launcher", "node"), True),
        (policy("Any", "node"), True),
        (policy("Any"), False),
        (policy("Any", "launcher", "node"), False),
    ],
)
def test_the_success_policy_decides(jobset, warns):
    assert len(warnings(mpi(**jobset), trainjob())) == warns


def test_a_launcher_may_stop_its_workers():
    assert warnings(mpi(), trainjob(**script("mpirun train; mpirun --pernode pkill sshd"))) == []


def test_a_launcher_that_is_the_only_node_has_no_workers_to_wait_for():
    workers = replicated("node", None, container=SSHD)
    assert warnings(mpi_runtime(workers=workers, runLauncherAsNode=True), trainjob(numNodes=1)) == []


@pytest.mark.parametrize(("status", "paths"), [("Ready", []), ("Complete", ["dependsOn[0].status"])])
def test_a_launcher_that_waits_for_the_end_of_its_workers_never_starts(status, paths):
    launcher = replicated("launcher", dependsOn=[{"name": "node", "status": status}])
    found = warnings(mpi(launcher=launcher, **policy("All", "launcher")), trainjob())
    assert [each.path.partition("].")[2] for each in found] == paths


def test_a_runtime_without_the_mpi_policy_is_checked_too():
    (found,) = warnings(runtime({}, [replicated(), replicated("hosts", None, container=SSHD)]), trainjob())
    assert "targetReplicatedJobs: [node]" in found.fix
    assert warnings(runtime({}), trainjob(**SSHD)) == []


def test_an_mpijob_is_warned_if_its_launcher_only_runs_sshd():
    assert warnings(legacy("MPIJob", Launcher=1, Worker=2)) == []
    (found,) = warnings(legacy("MPIJob", Launcher=(1, SSHD), Worker=2))
    assert found.path == "spec.mpiReplicaSpecs.Launcher.template.spec.containers[0].command"


def test_an_mpijob_is_warned_if_a_template_makes_it_wait_for_its_workers(cli, folder):
    folder({"templates/patches/all.yaml.j2": dump({"spec": policy("All", "launcher", "worker")})})
    run = cli("validate", "--templates=templates", stdin=dump(legacy("MPIJob", Launcher=1, Worker=2)))
    (line,) = [line for line in run.err.splitlines() if CODE in line]
    assert line.startswith("templates/patches/all.yaml.j2")


@pytest.mark.parametrize("name", RUNTIMES)
def test_no_bundled_runtime_gets_it(name):
    assert warnings(job_on(name)) == []
