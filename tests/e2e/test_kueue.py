"""Under the real Kueue, a queued job is admitted, can be applied again, and is paused as the docs say."""

import pytest

from tests.e2e.controllers import KUEUE_API, needs_kueue
from tests.e2e.kubelet import condition_of, name_of
from tests.manifests import attempt, legacy, mpi_runtime, patched, render, runtime, trainjob

pytestmark = needs_kueue

QUEUED = {"labels": {"kueue.x-k8s.io/queue-name": "gpu"}}
GPU = {"limits": {"nvidia.com/gpu": 1}}
TERM = {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["gpu"]}]}
AFFINITY = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [TERM]}}}
SERVER_SIDE = ("--server-side", "--force-conflicts")


def job(**spec):
    return trainjob(metadata=QUEUED, numNodes=2, resourcesPerNode=GPU, spec=spec)


@pytest.mark.parametrize(
    ("documents", "pods"),
    [
        ([runtime(), job()], 2),
        ([mpi_runtime(), job()], 3),
        ([runtime({"torch": {"elasticPolicy": {"minNodes": 1}}}), job()], 2),
        (
            [
                legacy("PyTorchJob", container={"resources": GPU}, Master=1, Worker=2)
                | {"metadata": {"name": "a", **QUEUED}}
            ],
            3,
        ),
    ],
    ids=["torch", "mpi", "elastic", "PyTorchJob"],
)
def test_a_queued_job_is_admitted_and_can_be_applied_again(documents, pods, queued):
    objects = render(*documents)
    queued.apply(objects, *SERVER_SIDE)
    running = queued.until_running(pods)
    assert any(pod["spec"].get("nodeSelector") == {"flavor": "spot"} for pod in running)
    before = queued.jobset()
    queued.apply(objects, *SERVER_SIDE)
    assert queued.jobset()["spec"] == before["spec"]
    for pod in running:
        queued.exit(pod, 0)
    queued.until(lambda: condition_of(queued.jobset(), "Completed"))


@pytest.mark.parametrize(
    "pod", [{"nodeSelector": {"pool": "gpu"}}, {"tolerations": [{"key": "pool"}]}, {"affinity": AFFINITY}]
)
def test_a_second_apply_is_refused_just_where_the_note_says(pod, queued):
    result = attempt(runtime(), job(**patched(pod)))
    queued.apply(result.objects, *SERVER_SIDE)
    queued.until_running(2)
    queued.apply(result.objects, *SERVER_SIDE, code=int([found.code for found in result.findings] == ["kueue-reapply"]))


def test_a_queued_job_is_paused_by_its_workload_and_not_by_suspend(queued):
    queued.apply(render(runtime(), job()), *SERVER_SIDE)
    queued.until_running(2)
    queued.apply(render(runtime(), job(suspend=True)), *SERVER_SIDE)
    queued.until(lambda: not queued.jobset()["spec"]["suspend"])

    (workload,) = queued.cluster.items(KUEUE_API, "Workload", queued.namespace)
    patch = ("patch", "workload", name_of(workload), f"--namespace={queued.namespace}", "--type=merge")
    queued.cluster.kubectl(*patch, '--patch={"spec": {"active": false}}')
    queued.until(lambda: queued.jobset()["spec"]["suspend"] and not queued.pods())
    queued.cluster.kubectl(*patch, '--patch={"spec": {"active": true}}')
    queued.until_running(2)
