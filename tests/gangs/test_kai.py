"""Under KAI Scheduler, every pod is in a PodGroup of ours."""

import pytest

from tests.manifests import attempt, codes, dump, legacy, refusal, render, replicated, runtime, trainjob
from tests.pods import pods_of

ML = {"namespace": "ml"}
KAI = {"schedulerName": "kai-scheduler"}
QUEUE = "kai.scheduler/queue"
SKIP = {"kai.scheduler/skip-podgrouper": "true"}


def staged(pod=None, gang=None, first=None, **more):
    """A runtime whose nodes wait for another job."""
    jobs = [
        replicated("data", None, first or pod),
        replicated(pod=pod, dependsOn=[{"name": "data", "status": "Complete"}]),
    ]
    return runtime(jobs=jobs, gang=gang, **more)


def groups_of(objects):
    return {item["metadata"]["name"]: item["spec"] for item in objects if item["kind"] == "PodGroup"}


def test_the_gang_and_each_other_job_have_a_group():
    base = staged({"priorityClassName": "high"}, {"kai": {"queue": "a"}}, {"priorityClassName": "low"})
    objects = render(base, trainjob(metadata=ML, numNodes=2), strict=True)
    assert groups_of(objects) == {
        "ml.demo.data": {"minMember": 1, "queue": "a", "priorityClassName": "low"},
        "ml.demo": {"minMember": 2, "queue": "a", "priorityClassName": "high"},
    }
    pods = pods_of(objects)
    assert [pod.metadata["annotations"]["pod-group-name"] for pod in pods] == ["ml.demo.data", "ml.demo", "ml.demo"]
    assert all(SKIP.items() <= pod.metadata["annotations"].items() and KAI.items() <= pod.spec.items() for pod in pods)


def test_no_two_jobs_share_a_groups_name():
    places = [("a", "b-c"), ("a-b", "c"), ("a", "b-c-data"), ("n" * 63, "b-c")]
    jobs = [trainjob(metadata={"namespace": namespace, "name": name}) for namespace, name in places]
    assert len(groups_of(render(staged(gang={"kai": {}}), *jobs))) == 8


def test_a_job_needs_a_namespace():
    documents = runtime(gang={"kai": {}}), trainjob()
    assert refusal(*documents).path == "metadata.namespace"
    assert list(groups_of(render(*documents, namespace="ml"))) == ["ml.demo"]


@pytest.mark.parametrize(
    ("policy", "labels", "queue", "found"),
    [({}, {}, "default-queue", []), ({}, {QUEUE: "b"}, "b", []), ({"queue": "a"}, {QUEUE: "b"}, "a", ["field-unused"])],
)
def test_the_queue_is_the_policys_or_else_the_labels(policy, labels, queue, found):
    result = attempt(runtime(gang={"kai": policy}), trainjob(metadata=ML | {"labels": labels}))
    assert groups_of(result.objects)["ml.demo"]["queue"] == queue
    assert [each.code for each in result.findings] == found


def test_a_bad_policy_is_refused():
    job = trainjob(metadata=ML)
    assert refusal(runtime(gang={"kai": {"queue": "A b"}}), job).path == "spec.podGroupPolicy.kai.queue"
    assert refusal(runtime(gang={"kai": {}, "volcano": {}}), job).code == "conflicting-fields"


def test_what_only_the_grouper_reads_gets_a_warning():
    job = trainjob(metadata=ML | {"annotations": {"kai.scheduler/topology": "racks"}})
    assert codes(runtime(gang={"kai": {}}), job) == ["field-unused"]


def test_pods_of_the_default_scheduler_get_no_group():
    default, job = {"schedulerName": "default-scheduler"}, trainjob(metadata=ML)
    assert list(groups_of(render(staged(gang={"kai": {}}, first=default), job, strict=True))) == ["ml.demo"]
    assert codes(staged(default, {"kai": {}}), job) == ["scheduler-name"]


def test_a_legacy_job_takes_its_scheduling_policy():
    policy = {"queue": "a", "priorityClass": "high", "minAvailable": 2, "minResources": {"cpu": 1}}
    spec = {"runPolicy": {"schedulingPolicy": policy}, "launcherCreationPolicy": "WaitForWorkersReady"}
    result = attempt(legacy("MPIJob", spec, Launcher=1, Worker=3), gang_scheduler="kai")
    assert groups_of(result.objects) == {
        "ml.demo.launcher": {"minMember": 1, "queue": "a", "priorityClassName": "high"},
        "ml.demo": {"minMember": 2, "queue": "a", "priorityClassName": "high"},
    }
    assert [found.path for found in result.findings] == ["spec.runPolicy.schedulingPolicy.minResources"]


def test_explain_shows_the_gang(cli):
    run = cli("explain", "-", stdin=dump(staged(gang={"kai": {}}), trainjob(metadata=ML, numNodes=4)))
    assert "kai, minMember 4\n" in run.out


def test_depends_on_without_the_policy_gets_a_warning():
    job = trainjob(metadata=ML)
    (found,) = attempt(staged(KAI), job).findings
    assert (found.code, found.severity, found.path[-13:]) == ("kai-depends-on", "warning", "schedulerName")
    assert codes(staged(KAI, {"kai": {}}), job) == codes(runtime(jobs=[replicated(pod=KAI)]), job) == []
    assert codes(staged(KAI), trainjob(metadata={"annotations": SKIP})) == []
    waiting = legacy("MPIJob", {"launcherCreationPolicy": "WaitForWorkersReady"}, pod=KAI, Launcher=1, Worker=2)
    assert [found.fix for found in attempt(waiting).findings] == ["pass --gang-scheduler kai"]
