"""The state and reason of each recorded state, and of some that differ from one in a field."""

import pytest

from tests.cluster.projects import of_kind, recorded
from tests.cluster.recording import STATES
from trainrender.cluster.diagnosis import diagnose
from trainrender.cluster.live import gather

EXPECTED = {
    "bad-image": ("pending", "node-0-0 can't pull the image localhost/missing:1"),
    "crash-loop": ("running", "node-0-0 exited with code 3"),
    "failed-backoff": ("failed", "its pods and logs are gone; to keep them, set trainrender/max-restarts"),
    "failed-deadline": ("failed", "node-0 ran past its deadline of 4s; raise activeDeadlineSeconds"),
    "failed-max-restarts": ("failed", "out of restarts (1 allowed): node-0-1 exited with code 42"),
    "kueue-time-limit": ("suspended", "Kueue stopped it at its time limit of 4s"),
    "missing-keys": ("pending", "make its SSH keys with `trainrender ssh-secret | kubectl apply -f -`"),
    "missing-secret": ("pending", "node-0-0 needs the Secret absent, which doesn't exist"),
    "mpi-launcher-done-never-completes": ("running", "the launcher has finished, but the job never completes"),
    "out-of-memory": ("failed", "node-0-0 ran out of memory (limit 32Mi); raise it in the job's source"),
    "pods-refused": ("pending", "the cluster refuses its pods: violates PodSecurity"),
    "preempted": ("queued", "was preempted by another job, and waits for quota in the queue gpu"),
    "queue-missing": ("queued", "the queue gpu doesn't exist in this namespace"),
    "queued-behind-another": ("queued", "waits for quota in the queue gpu, which is 2 GPUs short"),
    "queued-never-fits": ("queued", "can never fit: it asks for 2 GPUs, and the queue gpu has at most 1"),
    "restarted-after-crash": ("running", "2/2 pods, 2 GPUs, 2 restarts (1 eviction, 1 crash)"),
    "restarted-after-eviction": ("running", "2/2 pods, 2 GPUs, 1 restart (an eviction)"),
    "running": ("running", "2/2 pods, 2 GPUs"),
    "succeeded": ("succeeded", "finished in"),
    "suspended": ("suspended", "it has `suspend: true`"),
    "sweep-partly-admitted": ("running", "2/2 pods, 2 GPUs"),
    "tpu-slice-without-pool": ("pending", "the slice of node-0-0 finds no free node pool: 0/3 nodes are available"),
    "unbound-claim": ("pending", "the claim unbound-claim-data is not bound to a volume"),
    "unschedulable": ("pending", "node-0-0 and 1 other pod: 0/1 nodes are available: 1 Insufficient amd.com/gpu"),
    "waiting-for-initializers": ("pending", "node waits for dataset-initializer and model-initializer to finish"),
    "workload-deactivated": ("suspended", "set spec.active to true in the Workload jobset-demo-e5f9a"),
}


def said(objects):
    return diagnose(gather(objects)[0])[:2]


def condition(item, kind):
    return next(each for each in item["status"]["conditions"] if each["type"] == kind)


@pytest.mark.parametrize("name", sorted(path.stem for path in STATES.iterdir()))
def test_a_recorded_state_gets_its_reason(name):
    state, reason = said(recorded(name))
    assert state == EXPECTED[name][0]
    assert EXPECTED[name][1] in reason


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("unread", ["Event", "Workload", "Pod", "Job"])
def test_any_kind_may_be_missing_and_an_outcome_stays(name, unread):
    state, reason = said([each for each in recorded(name) if each["kind"] != unread])
    assert reason
    assert [each == state for each in ("succeeded", "failed")] == [
        each == EXPECTED[name][0] for each in ("succeeded", "failed")
    ]


@pytest.mark.parametrize("name", ["pods-refused", "unschedulable", "running"])
def test_an_earlier_jobset_of_the_same_name_is_not_mixed_in(name):
    objects = recorded(name)
    objects[0]["metadata"]["uid"] = "another"
    assert said(objects) == ("pending", "JobSet's controller has made no Jobs for it yet")


def test_an_earlier_attempts_failure_is_not_this_ones():
    objects = recorded("failed-max-restarts")
    objects[0]["status"] = {"restarts": 3, "restartsCountTowardsMax": 3}
    assert said(objects) == ("pending", "starting: 0/2 pods are up, 3 restarts (all crashes)")


def test_a_job_that_one_flavor_can_hold_only_waits():
    objects = recorded("queued-never-fits")
    reserved = condition(of_kind("Workload", objects)[0], "QuotaReserved")
    reserved["message"] += ", insufficient unused quota for nvidia.com/gpu in flavor large, 1 more needed"
    assert said(objects) == ("queued", "waits for quota in the queue gpu, which is 1 GPU short")


def test_an_unknown_cause_is_quoted():
    objects = recorded("queued-never-fits")
    condition(of_kind("Workload", objects)[0], "QuotaReserved")["message"] = "The moon\nis full."
    assert said(objects) == ("queued", "waits in the queue gpu: The moon is full")
    objects = recorded("failed-deadline")
    condition(of_kind("Job", objects)[0], "Failed").update(reason="New", message="The moon is full")
    assert said(objects) == ("failed", "node-0 failed: The moon is full")


def test_an_admission_check_is_named():
    objects = recorded("queued-never-fits")
    of_kind("Workload", objects)[0]["status"] = {
        "conditions": [{"type": "QuotaReserved", "status": "True"}],
        "admissionChecks": [{"name": "nodes", "state": "Pending", "message": "out of stock"}],
    }
    assert said(objects) == ("queued", "it has its quota, and waits for the admission check nodes: out of stock")


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("scheduling.x-k8s.io/pod-group", "cannot find enough sibling pods"),
        ("scheduling.k8s.io/group-name", "pod group is not ready, 2 Pending, 2 minAvailable"),
    ],
)
def test_a_gang_waits(key, message):
    objects = recorded("unschedulable")
    for pod in of_kind("Pod", objects):
        pod["metadata"]["labels"][key] = "demo"
        condition(pod, "PodScheduled")["message"] = message
    assert said(objects) == ("pending", f"its gang waits until all its pods can start together: {message}")


def test_a_missing_config_map_is_named():
    objects = recorded("missing-secret")
    of_kind("Pod", objects)[0]["status"]["containerStatuses"][0]["state"]["waiting"]["message"] = (
        'configmap "a" not found'
    )
    assert said(objects) == (
        "pending",
        "node-0-0 needs the ConfigMap a, which doesn't exist; create it in this namespace",
    )


def test_a_mount_that_has_since_worked_is_not_blamed():
    objects = recorded("missing-keys")
    for pod in of_kind("Pod", objects):
        pod["status"]["conditions"] = [{"type": "PodReadyToStartContainers", "status": "True"}]
    assert "Secret" not in said(objects)[1]


def test_a_lack_of_memory_is_blamed_before_the_crashes_that_it_causes():
    objects = recorded("running")
    ends = ({"exitCode": 1, "finishedAt": "2026-01-01T00:00:00Z"}, {"exitCode": 137, "reason": "OOMKilled"})
    for pod, end in zip(of_kind("Pod", objects), ends, strict=True):
        waiting = {"waiting": {"reason": "CrashLoopBackOff"}}
        pod["status"]["containerStatuses"][0].update(state=waiting, lastState={"terminated": end}, restartCount=2)
    assert said(objects)[1].startswith("in a crash loop after 2 restarts: node-0-1 ran out of memory (it has no limit)")


def test_a_pod_that_is_being_replaced_shows_its_exit_code():
    objects = recorded("running")
    status = of_kind("Pod", objects)[1]["status"]
    status["phase"], status["containerStatuses"][0]["state"] = "Failed", {"terminated": {"exitCode": 9}}
    assert said(objects) == ("pending", "a pod is being replaced: node-0-1 exited with code 9; see `trainrender logs`")


def test_an_eviction_is_no_crash():
    objects = recorded("failed-max-restarts")
    of_kind("Pod", objects)[0]["status"].update(reason="Evicted", message="The node was low on disk.")
    assert said(objects)[1].endswith("node-0-1 was evicted: The node was low on disk")
