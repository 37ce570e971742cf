"""Under the real Kueue, a queued job is admitted, applied again, paused, edited, moved and preempted as the docs say."""

import json
import re
import shlex
import time

import pytest

from tests.e2e.controllers import KUEUE_API, kueue_object, make_queue, needs_kueue
from tests.e2e.kubelet import condition_of, name_of
from tests.manifests import ROOT, attempt, dump, legacy, mpi_runtime, patched, pod_of, render, runtime, trainjob

pytestmark = needs_kueue

QUEUED = {"labels": {"kueue.x-k8s.io/queue-name": "gpu"}}
GPU = {"limits": {"nvidia.com/gpu": 1}}
TERM = {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["gpu"]}]}
AFFINITY = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [TERM]}}}
PAUSE, WAIT, DELETE = re.findall(r"(?m)^kubectl (.*)", (ROOT / "docs/platform/kueue.md").read_text())
RESUME = PAUSE.replace("false", "true")


def job(queue="gpu", labels=(), name="demo", annotations=(), **spec):
    labels = {"kueue.x-k8s.io/queue-name": queue, **dict(labels)}
    metadata = {"name": name, "labels": labels, "annotations": dict(annotations)}
    return trainjob(metadata=metadata, numNodes=2, resourcesPerNode=GPU, spec=spec)


def workload_of(kubelet):
    (workload,) = kubelet.until(lambda: kubelet.cluster.items(KUEUE_API, "Workload", kubelet.namespace))
    return workload


def follow_docs(kubelet, command):
    words = shlex.split(command.replace("WORKLOAD", name_of(workload_of(kubelet))).replace("JOB", "demo"))
    kubelet.cluster.kubectl(*words, f"--namespace={kubelet.namespace}")


def pause(kubelet):
    follow_docs(kubelet, PAUSE)
    follow_docs(kubelet, WAIT)
    kubelet.until(lambda: not kubelet.pods() and not condition_of(workload_of(kubelet), "QuotaReserved"))


@pytest.fixture
def diff(cli, folder):
    def run(old, new):
        folder({"old.yaml": dump(runtime(), old), "new.yaml": dump(runtime(), new)})
        (report,) = json.loads(cli("diff", "old.yaml", "new.yaml", "--format=json").out)["jobs"]
        return report["verdict"], "caveat" in report

    return run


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
    queued.apply(objects)
    running = queued.until_running(pods)
    assert any(pod["spec"].get("nodeSelector") == {"flavor": "spot"} for pod in running)
    before = queued.jobset()
    queued.apply(objects)
    assert queued.jobset()["spec"] == before["spec"]
    for pod in running:
        queued.exit(pod, 0)
    queued.until(lambda: condition_of(queued.jobset(), "Completed"))


@pytest.mark.parametrize(
    "pod", [{"nodeSelector": {"pool": "gpu"}}, {"tolerations": [{"key": "pool"}]}, {"affinity": AFFINITY}]
)
def test_a_second_apply_is_refused_just_where_the_note_says(pod, queued):
    result = attempt(runtime(), job(**patched(pod)))
    queued.apply(result.objects)
    queued.until_running(2)
    queued.apply(result.objects, code=int([found.code for found in result.findings] == ["kueue-reapply"]))


@pytest.mark.parametrize("adds_a_label", [False, True])
def test_a_tpu_job_is_applied_again_if_its_flavor_has_only_the_labels_of_its_slice(adds_a_label, queued):
    metadata = {"labels": {"kueue.x-k8s.io/queue-name": "tpu"}, "annotations": {"trainrender/tpu": "tpu-v6e-slice/2x2"}}
    objects = render(trainjob("jax-tpu", metadata, command=["train"]))
    labels = pod_of(objects)["nodeSelector"] | ({"flavor": "spot"} if adds_a_label else {})
    make_queue(queued, "tpu", {"nodeLabels": labels, "tolerations": [{"key": "tpu", "operator": "Exists"}]})
    queued.apply(objects)
    queued.until_running(1)
    queued.apply(objects, code=int(adds_a_label))


def test_a_queued_job_is_paused_by_its_workload_and_not_by_suspend(queued, diff):
    queued.apply(render(runtime(), job()))
    queued.until_running(2)
    assert ".spec.suspend" in queued.apply(render(runtime(), job(suspend=True)), code=1).stderr
    assert diff(job(), job(suspend=True)) == ("refused", True)

    pause(queued)
    queued.apply(render(runtime(), job()))
    assert queued.jobset()["spec"]["suspend"]
    follow_docs(queued, RESUME)
    queued.until_running(2)


def test_a_label_is_edited_while_the_pods_run(queued, diff):
    old, new = job(), job(labels={"team": "a"})
    queued.apply(render(runtime(), old))
    pods = list(map(name_of, queued.until_running(2)))
    queued.apply(render(runtime(), new))
    assert (queued.jobset()["metadata"]["labels"]["team"], list(map(name_of, queued.running()))) == ("a", pods)
    assert diff(old, new) == ("in-place", False)


@pytest.mark.parametrize("pod", [{"nodeSelector": {"pool": "gpu"}}, {"tolerations": [{"key": "pool"}]}], ids=str)
def test_where_the_flavor_has_added_to_the_pods_a_label_is_edited_in_a_pause(pod, queued, diff):
    old, new = job(**patched(pod)), job(labels={"team": "a"}, **patched(pod))
    queued.apply(render(runtime(), old))
    queued.until_running(2)
    assert 'conflict with "kueue"' in queued.apply(render(runtime(), new), code=1).stderr
    assert diff(old, new) == ("in-place", True)

    pause(queued)
    queued.apply(render(runtime(), new))
    follow_docs(queued, RESUME)
    queued.until_running(2)
    assert queued.jobset()["metadata"]["labels"]["team"] == "a"


def test_a_job_that_waits_moves_to_another_queue_by_its_label(queued):
    make_queue(queued, "full", {}, gpus=0)
    queued.apply(render(runtime(), job("full")))
    assert workload_of(queued)["spec"]["queueName"] == "full"
    queued.apply(render(runtime(), job("gpu")))
    queued.until_running(2)
    assert workload_of(queued)["spec"]["queueName"] == "gpu"


def test_an_admitted_job_moves_to_another_queue_only_as_a_new_jobset(queued, diff):
    make_queue(queued, "other", {"nodeLabels": {"pool": "other"}})
    moved = render(runtime(), job("other"))
    queued.apply(render(runtime(), job()))
    queued.until_running(2)
    assert "field is immutable" in queued.apply(moved, code=1).stderr
    assert diff(job(), job("other")) == ("refused", False)

    pause(queued)
    queued.apply(moved)
    follow_docs(queued, RESUME)
    queued.until_running(2)
    assert workload_of(queued)["spec"]["queueName"] == "gpu"

    follow_docs(queued, DELETE)
    queued.until(lambda: not queued.pods() and not queued.cluster.items(KUEUE_API, "Workload", queued.namespace))
    queued.apply(moved)
    assert [pod["spec"]["nodeSelector"] for pod in queued.until_running(2)] == [{"pool": "other"}] * 2
    assert workload_of(queued)["spec"]["queueName"] == "other"


def test_a_preemption_is_free_under_max_restarts_and_starts_the_deadline_again(queued):
    make_queue(queued, "small", {}, gpus=2)
    urgent = f"{queued.namespace}-urgent"
    queued.cluster.create(kueue_object("WorkloadPriorityClass", urgent, value=100))
    queued.apply(
        render(runtime(), job("small", annotations={"trainrender/max-restarts": "0"}, activeDeadlineSeconds=600))
    )

    def pods_of(name):
        def running():
            return [pod for pod in queued.running() if name_of(pod).startswith(name)]

        return queued.until(lambda: len(pods := running()) == len(queued.running()) == 2 and pods)

    def start_of_deadline():
        return next(each["status"].get("startTime") for each in queued.jobs() if name_of(each) == "demo-node-0")

    pods_of("demo")
    first_start = queued.until(start_of_deadline)
    time.sleep(1)  # that time is kept in whole seconds
    queued.apply(render(runtime(), job("small", {"kueue.x-k8s.io/priority-class": urgent}, name="urgent")))
    for pod in pods_of("urgent"):
        queued.exit(pod, 0)
    resumed = pods_of("demo")
    queued.until(lambda: (start_of_deadline() or "") > first_start)
    for pod in resumed:
        queued.exit(pod, 0)
    queued.cluster.kubectl("delete", "jobset", "urgent", f"--namespace={queued.namespace}")
    assert queued.until(lambda: condition_of(queued.jobset(), "Completed", "Failed"))["type"] == "Completed"
    assert queued.jobset()["status"].get("restarts", 0) == 0
