"""Under Kubernetes' real Job controller, each kind of Job that we render ends as the docs say."""

from typing import NamedTuple

import pytest

from tests.e2e.cluster import made_from
from tests.e2e.kubelet import condition_of, name_of
from tests.manifests import dump, legacy, load, only, render, trainjob
from tests.samples import EXAMPLES, RUNTIMES, example_arguments, job_on

# What becomes of a pod's index.
RESTARTED, REPLACED, FAILED, DONE = "restarted in its pod", "given a new pod", "the Job fails", "counted as done"
RESTARTS = {"annotations": {"trainrender/max-restarts": "3"}}  # so that JobSet restarts a Job that fails


class Kind(NamedTuple):
    job: dict
    replicated_job: str
    on_crash: str
    on_eviction: str  # after which the program exits 143
    on_clean_eviction: str  # after which it takes a moment, and exits 0


def bundled(name, **fields):
    return trainjob(name, numNodes=3, command=["train"], **fields)


def elastic(restart, **policy):
    return legacy("PyTorchJob", {"elasticPolicy": {"minReplicas": 2, **policy}}, restart=restart, Worker=3)


KINDS = {
    "torch": Kind(bundled("torch-distributed"), "node", RESTARTED, REPLACED, REPLACED),
    "mpi-launcher": Kind(bundled("mpi-distributed"), "launcher", RESTARTED, REPLACED, REPLACED),
    "mpi-worker": Kind(bundled("mpi-distributed"), "node", RESTARTED, REPLACED, REPLACED),
    "initializer": Kind(job_on("torchtune-llama3.2-1b"), "dataset-initializer", RESTARTED, REPLACED, REPLACED),
    "elastic-head": Kind(bundled("torch-elastic"), "head", FAILED, FAILED, FAILED),
    "elastic-worker": Kind(bundled("torch-elastic"), "node", REPLACED, REPLACED, REPLACED),
    "max-restarts": Kind(bundled("torch-distributed", metadata=RESTARTS), "node", FAILED, FAILED, DONE),
    "Never": Kind(legacy("TFJob", Worker=2), "worker", FAILED, FAILED, FAILED),
    "OnFailure": Kind(legacy("PyTorchJob", Master=1, Worker=2), "worker", RESTARTED, REPLACED, REPLACED),
    "ExitCode": Kind(legacy("JAXJob", restart="ExitCode", Worker=2), "worker", FAILED, REPLACED, DONE),
    "MPIJob-launcher": Kind(
        legacy("MPIJob", restart="Never", Launcher=1, Worker=2), "launcher", REPLACED, REPLACED, REPLACED
    ),
    "MPIJob-worker": Kind(legacy("MPIJob", Launcher=1, Worker=2), "worker", FAILED, FAILED, FAILED),
    "elastic-Never": Kind(elastic("Never"), "worker", FAILED, REPLACED, DONE),
    "ByMinReplicas": Kind(elastic("Never", failurePolicy="ByMinReplicas"), "worker", REPLACED, REPLACED, REPLACED),
}


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


def job_of(kind, source=None):
    """The Job that JobSet would make."""
    made = made_from(only(render(source or kind.job), "JobSet"))
    return next(each for each in made if each["kind"] == "Job" and name_of(each) == f"demo-{kind.replicated_job}-0")


def start(kubelet, job):
    kubelet.cluster.create(job, namespace=kubelet.namespace)
    return kubelet.until_running(job["spec"]["parallelism"])


def fate(kubelet, pod):
    """Waits for what becomes of the first index, which this pod had."""

    def observed():
        (job,) = kubelet.jobs()
        if condition_of(job, "Failed"):
            return FAILED
        if job["status"].get("completedIndexes") == "0":
            return DONE
        successors = [each for each in kubelet.running() if name_of(each).startswith(f"{name_of(job)}-0-")]
        return REPLACED if set(map(name_of, successors)) - {name_of(pod)} else None

    return kubelet.until(observed)


def test_success(kind, kubelet):
    for pod in start(kubelet, job_of(kind)):
        kubelet.exit(pod, 0)
    kubelet.until(lambda: condition_of(kubelet.jobs()[0], "Complete"))


def test_a_crash(kind, kubelet):
    first, *others = start(kubelet, job_of(kind))
    kubelet.exit(first, 1)
    if kind.on_crash != RESTARTED:
        assert fate(kubelet, first) == kind.on_crash
        return
    for pod in others:
        kubelet.exit(pod, 0)
    kubelet.until(lambda: kubelet.jobs()[0]["status"].get("succeeded", 0) == len(others))
    (again,) = kubelet.running()
    assert (name_of(again), again["status"]["containerStatuses"][0]["restartCount"]) == (name_of(first), 1)
    kubelet.exit(again, 0)
    kubelet.until(lambda: condition_of(kubelet.jobs()[0], "Complete"))


@pytest.mark.parametrize("code", [143, 0])
def test_an_eviction(code, kind, kubelet):
    first, *_ = start(kubelet, job_of(kind))
    kubelet.evict(first, code)
    assert fate(kubelet, first) == (kind.on_eviction if code else kind.on_clean_eviction)


def test_an_evicted_program_that_exits_0_at_once_looks_finished(kind, kubelet):
    first, *_ = start(kubelet, job_of(kind))
    kubelet.evict(first, 0, at_once=True)
    assert fate(kubelet, first) == DONE


def test_a_deadline(kind, kubelet):
    deadline, spec = {"activeDeadlineSeconds": 1}, kind.job["spec"]
    source = kind.job | {"spec": spec | (deadline if kind.job["kind"] == "TrainJob" else {"runPolicy": deadline})}
    kubelet.cluster.create(job_of(kind, source), namespace=kubelet.namespace)
    assert kubelet.until(lambda: condition_of(kubelet.jobs()[0], "Failed"))["reason"] == "DeadlineExceeded"


def test_all_nodes_share_the_default_six_retries(kubelet):
    for pod in start(kubelet, job_of(KINDS["torch"], trainjob("torch-distributed", numNodes=8, command=["train"]))):
        kubelet.exit(pod, 1)
    assert kubelet.until(lambda: condition_of(kubelet.jobs()[0], "Failed"))["reason"] == "BackoffLimitExceeded"


def test_the_kinds_cover_every_example_and_bundled_runtime(cli, seeded):
    def behaviour(spec):
        policies = (spec["template"]["spec"]["restartPolicy"], spec.get("podReplacementPolicy"))
        actions = [rule["action"] for rule in spec.get("podFailurePolicy", {}).get("rules", ())]
        return (*policies, spec.get("backoffLimit") == 0, *actions)

    runs = [cli("render", *example_arguments(name)) for name in EXAMPLES] + [
        cli(stdin=dump(job_on(name))) for name in RUNTIMES
    ]
    jobsets = [each for run in runs for each in load(run.out) if each["kind"] == "JobSet"]
    rendered = {behaviour(job["template"]["spec"]) for jobset in jobsets for job in jobset["spec"]["replicatedJobs"]}
    assert len(rendered) > 2
    assert rendered <= {behaviour(job_of(kind)["spec"]) for kind in KINDS.values()}
