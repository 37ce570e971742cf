"""Under the real JobSet controller and its webhook, a job lives and ends as the docs say."""

import json
import shutil

import pytest

from tests.e2e.controllers import needs_jobset
from tests.e2e.kubelet import JOBSET_API, condition_of, name_of
from tests.manifests import ROOT, attempt, dump, legacy, load, mpi_runtime, render, replicated, trainjob
from tests.repositories import edit
from tests.samples import EXAMPLES, RUNTIMES, example_arguments, job_on

pytestmark = needs_jobset

WITHOUT_CRDS = ("external-secrets.io", "scheduling.run.ai")
ELASTIC = {"elasticPolicy": {"minReplicas": 1}}
# For each job: its pods, the replicated job whose success ends it, and one whose failure does.
JOBS = {
    "torch": (trainjob("torch-distributed", numNodes=2, command=["train"]), 2, "node", "node"),
    "mpi": (trainjob("mpi-distributed", numNodes=3, command=["mpirun"]), 3, "launcher", "node"),
    "elastic": (trainjob("torch-elastic", numNodes=3, command=["train"]), 3, "head", "head"),
    "PyTorchJob": (legacy("PyTorchJob", restart="Never", Master=1, Worker=2), 3, "master", "worker"),
    "elastic-PyTorchJob": (legacy("PyTorchJob", ELASTIC, restart="Never", Worker=3), 3, "head", "head"),
    "PaddleJob": (legacy("PaddleJob", restart="Never", Master=1, Worker=2), 3, "head", "worker"),
    "TFJob": (legacy("TFJob", Chief=1, Worker=1, PS=1), 3, "chief", "ps"),
    "XGBoostJob": (legacy("XGBoostJob", Master=1, Worker=2), 3, "master", "worker"),
    "JAXJob": (legacy("JAXJob", Worker=2), 2, "worker", "worker"),
    "MPIJob": (legacy("MPIJob", Launcher=1, Worker=2), 3, "launcher", "worker"),
}
each_job = pytest.mark.parametrize(("job", "pods", "deciding", "failing"), JOBS.values(), ids=JOBS)


def with_policy(job, **fields):
    """Sets fields where the job's kind keeps suspend and the deadline."""
    return job | {"spec": job["spec"] | (fields if job["kind"] == "TrainJob" else {"runPolicy": fields})}


def end_of(kubelet):
    return kubelet.until(lambda: condition_of(kubelet.jobset(), "Completed", "Failed"))["type"]


@each_job
def test_success(job, pods, deciding, failing, kubelet):
    kubelet.apply(render(job))
    kubelet.until_running(pods)
    for pod in kubelet.running(deciding):
        kubelet.exit(pod, 0)
    assert end_of(kubelet) == "Completed"
    kubelet.until(lambda: not kubelet.running())


@each_job
def test_failure(job, pods, deciding, failing, kubelet):
    kubelet.apply(render(job))
    kubelet.until_running(pods)
    for _ in range(6):  # as many as a Job's default backoffLimit
        for pod in kubelet.running(failing)[:1]:
            kubelet.exit(pod, 1)
    assert end_of(kubelet) == "Failed"
    kubelet.until(lambda: not kubelet.running())


@each_job
def test_suspend_and_resume(job, pods, deciding, failing, kubelet):
    kubelet.apply(render(job))
    kubelet.until_running(pods)
    kubelet.apply(render(with_policy(job, suspend=True)))
    kubelet.until(lambda: not kubelet.pods() and condition_of(kubelet.jobset(), "Suspended"))
    kubelet.apply(render(job))
    kubelet.until_running(pods)
    for pod in kubelet.running(deciding):
        kubelet.exit(pod, 0)
    assert end_of(kubelet) == "Completed"


@each_job
def test_a_deadline(job, pods, deciding, failing, kubelet):
    kubelet.apply(render(with_policy(job, activeDeadlineSeconds=1)))
    assert end_of(kubelet) == "Failed"


@pytest.mark.parametrize(
    ("job", "first", "then"),
    [
        (JOBS["mpi"][0], "node", "launcher"),
        (
            legacy("MPIJob", {"launcherCreationPolicy": "WaitForWorkersReady"}, Launcher=1, Worker=2),
            "worker",
            "launcher",
        ),
    ],
    ids=["mpi", "MPIJob"],
)
def test_a_launcher_waits_until_its_workers_are_ready(job, first, then, kubelet):
    kubelet.never_ready = [first]
    kubelet.apply(render(job))
    kubelet.until(lambda: len(kubelet.pods()) == 2 and kubelet.jobset().get("status", {}).get("replicatedJobsStatus"))
    assert list(map(name_of, kubelet.jobs())) == [f"demo-{first}-0"]
    kubelet.never_ready = ()
    kubelet.until_running(1, then)


@pytest.mark.parametrize("is_mended", [False, True], ids=["as-written", "mended"])
def test_an_mpi_job_completes_only_with_the_lines_that_the_warning_gives(is_mended, kubelet):
    workers = replicated("node", None, container={"command": ["/usr/sbin/sshd", "-De"]})
    (found,) = attempt(mpi_runtime(workers=workers), trainjob(), ignore=["ssh-key-mode"]).findings
    (lines,) = load(found.fix.split("`")[1])
    kubelet.apply(render(mpi_runtime(workers=workers, jobset=lines if is_mended else {}), trainjob()))
    kubelet.until_running(2)
    kubelet.exit(kubelet.running("launcher")[0], 0)
    # JobSet reports a Job's success and its own in one update.
    kubelet.until(lambda: any(each["succeeded"] for each in kubelet.jobset()["status"].get("replicatedJobsStatus", ())))
    assert bool(condition_of(kubelet.jobset(), "Completed")) == is_mended
    kubelet.until(lambda: len(kubelet.running()) == (0 if is_mended else 1))


@pytest.mark.parametrize("order", [1, -1])
def test_the_nodes_wait_until_both_initializers_are_complete(order, kubelet):
    kubelet.apply(render(job_on("torchtune-llama3.2-1b")))
    first, second = kubelet.until_running(2)[::order]
    kubelet.exit(first, 0)
    # JobSet makes the Jobs whose turn has come before it reports a success.
    kubelet.until(lambda: any(each["succeeded"] for each in kubelet.jobset()["status"].get("replicatedJobsStatus", ())))
    assert "demo-node-0" not in map(name_of, kubelet.jobs())
    kubelet.exit(second, 0)
    kubelet.until_running(1, "node")


@pytest.mark.parametrize("how", ["--server-side=false", "--server-side=true"])
def test_every_example_and_runtime_is_applied_twice_and_replaced(how, kubelet, cli, seeded):
    runs = [cli("render", *example_arguments(name)) for name in EXAMPLES] + [
        cli(stdin=dump(job_on(name))) for name in RUNTIMES
    ]
    cluster, objects = kubelet.cluster, []
    for run in runs:
        namespace = cluster.new_namespace()
        known = (each for each in load(run.out) if not each["apiVersion"].partition("/")[0].endswith(WITHOUT_CRDS))
        objects += [each | {"metadata": each["metadata"] | {"namespace": namespace}} for each in known]

    def send(*command):
        items = json.loads(cluster.kubectl(*command, "--filename=-", "--output=json", stdin=dump(*objects)).stdout)[
            "items"
        ]
        return [each for each in items if each["kind"] == "JobSet"]

    def live():
        return [each for name in namespaces for each in cluster.items(JOBSET_API, "JobSet", name)]

    created = send("apply", how)
    namespaces = dict.fromkeys(each["metadata"]["namespace"] for each in created)
    assert len(created) >= len(runs)
    assert [each["metadata"]["generation"] for each in send("apply", how)] == [1] * len(created)
    kubelet.until(lambda: all(each.get("status") for each in live()))
    cluster.kubectl("replace", "--filename=-", stdin=dump(*objects))
    assert [each["metadata"]["generation"] for each in live()] == [1] * len(created)

    # JobSet reads the success policy only once a Job has succeeded, so take one replaced job that far.
    torch = render(JOBS["torch"][0])
    kubelet.apply(torch)
    pods = kubelet.until_running(2)
    kubelet.apply(torch, command="replace")
    for pod in pods:
        kubelet.exit(pod, 0)
    assert end_of(kubelet) == "Completed"
    for name in namespaces:
        cluster.request("DELETE", f"/apis/{JOBSET_API}/namespaces/{name}/jobsets")


def test_the_monorepo_applies_unchanged_after_a_runtime_bump(kubelet, cli, folder):
    shutil.copytree(ROOT / "examples/monorepo", folder({}), dirs_exist_ok=True)
    kubelet.cluster.create(
        *({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}} for name in ("speech", "vision"))
    )

    def apply(code=0):
        return kubelet.cluster.kubectl(
            "apply", "--server-side", "--recursive", "--filename=rendered", "--output=json", code=code
        )

    def states():
        items = json.loads(apply().stdout)["items"]
        return [
            (*map(each["metadata"].get, ("uid", "generation", "labels", "annotations")), each["spec"]) for each in items
        ]

    before = states()
    edit("platform/runtimes/torch.yaml", "torch:2.12.0", "torch:2.13.0")
    assert cli("build").code == 0
    assert (len(before), states()) == (3, before)
    assert cli("build", "--update=*").code == 0
    assert apply(code=1).stderr.count("field is immutable") == 2


RESTARTING = {name: row for name, row in JOBS.items() if "elastic" not in name}  # for which it is an error


def restarting(job, limit):
    return job | {"metadata": job["metadata"] | {"annotations": {"trainrender/max-restarts": str(limit)}}}


def until_restart(kubelet, number, pods):
    """Waits until all the pods of this attempt run."""

    def attempts():
        return [pod["metadata"]["labels"]["jobset.sigs.k8s.io/restart-attempt"] for pod in kubelet.running()]

    kubelet.until(lambda: attempts() == [str(number)] * pods)


@pytest.mark.parametrize(("job", "pods", "deciding", "failing"), RESTARTING.values(), ids=RESTARTING)
def test_with_max_restarts_an_eviction_is_free_and_a_crash_counts(job, pods, deciding, failing, kubelet):
    kubelet.apply(render(restarting(job, 1)))
    until_restart(kubelet, 0, pods)
    for number, victim in enumerate((failing, deciding), 1):
        kubelet.evict(kubelet.running(victim)[0], 143)
        until_restart(kubelet, number, pods)
    kubelet.exit(kubelet.running(failing)[0], 1)
    until_restart(kubelet, 3, pods)
    kubelet.exit(kubelet.running(failing)[0], 1)
    assert end_of(kubelet) == "Failed"
    assert condition_of(kubelet.jobset(), "Failed")["reason"] == "ReachedMaxRestarts"


@pytest.mark.parametrize("version", ["0.9", "0.12"])
def test_a_job_that_may_not_crash_survives_an_eviction_and_succeeds(version, kubelet):
    kubelet.apply(render(restarting(JOBS["torch"][0], 0), jobset_version=version))
    kubelet.evict(kubelet.until_running(2)[0], 143)
    until_restart(kubelet, 1, 2)
    for pod in kubelet.running():
        kubelet.exit(pod, 0)
    assert end_of(kubelet) == "Completed"


@pytest.mark.parametrize(
    ("job", "pods", "deciding"),
    [JOBS["torch"][:3], JOBS["mpi"][:3], (legacy("PyTorchJob", Master=1, Worker=2), 3, "master")],
    ids=["torch", "mpi", "PyTorchJob"],
)
def test_a_job_whose_evicted_pods_exit_0_does_not_report_success(job, pods, deciding, kubelet):
    kubelet.apply(render(job))
    kubelet.until_running(pods)
    for pod in kubelet.running(deciding):
        kubelet.evict(pod, 0)
        kubelet.until_running(pods)
    assert not condition_of(kubelet.jobset(), "Completed", "Failed")


def test_a_deadline_is_not_restarted(kubelet):
    kubelet.apply(render(with_policy(restarting(JOBS["torch"][0], 3), activeDeadlineSeconds=1)))
    assert (end_of(kubelet), kubelet.jobset()["status"].get("restarts", 0)) == ("Failed", 0)


def test_the_recipe_for_a_jobs_status(kubelet, cli, folder):
    page = (ROOT / "docs/jobs/recipes.md").read_text()
    folder({"sft.yaml": page.split("```")[1].removeprefix("yaml"), "train.py": ""})
    kubelet.apply(load(cli("render", "sft.yaml").out))
    for pod in kubelet.until_running(2):
        kubelet.exit(pod, 0)
    end_of(kubelet)
    commands = [line.split()[1:] for line in page.splitlines() if line.startswith("kubectl ") and " logs " not in line]
    printed = [kubelet.cluster.kubectl(*words, f"--namespace={kubelet.namespace}").stdout for words in commands]
    assert ["sft" in text for text in printed] == [True] * 4
