"""Our PodGroups have what KAI's grouper would have read from the job and its pods."""

import pytest

from tests.manifests import attempt, dump, legacy, only, render, replicated, runtime, trainjob
from tests.repositories import locked_config, objects_of

QUEUE, POOL, PREEMPTIBILITY = "kai.scheduler/queue", "kai.scheduler/node-pool", "kai.scheduler/preemptibility"
DELAY, GRACE = "kai.scheduler/preemption-delay", "kai.scheduler/staleness-grace-period"
CLASS = "priorityClassName"


def metadata(entries):
    annotations = {key: value for key, value in entries.items() if key in (DELAY, GRACE)}
    return {"annotations": annotations, "labels": {key: entries[key] for key in entries.keys() - annotations.keys()}}


def marked(job, entries):
    job["template"]["spec"]["template"]["metadata"] = metadata(entries)
    return job


def base(pods=None, first=None, image="example.com/a:1", **policy):
    """A runtime whose nodes have these entries, after a job with those of `first` if that is given."""
    jobs = [marked(replicated(pod={CLASS: "own"}, container={"image": image}), pods or {})]
    if first is not None:
        jobs[0]["dependsOn"] = [{"name": "data", "status": "Complete"}]
        jobs.insert(0, marked(replicated("data", None), first))
    return runtime(jobs=jobs, gang={"kai": policy})


def job(entries=None):
    return trainjob(metadata={"namespace": "ml", **metadata(entries or {})})


def group(objects, name="ml.demo"):
    """The spec of a PodGroup, with its node pool and without its size."""
    (found,) = (each for each in objects if (each["kind"], each["metadata"]["name"]) == ("PodGroup", name))
    pool = {key: value for key, value in found["metadata"].get("labels", {}).items() if key == POOL}
    return {key: value for key, value in found["spec"].items() if key != "minMember"} | pool


PLAIN = {"queue": "default-queue", CLASS: "own"}


@pytest.mark.parametrize(
    ("key", "field", "one", "other"),
    [
        (POOL, POOL, "h100", "123"),
        (CLASS, CLASS, "build", "train"),
        (PREEMPTIBILITY, "preemptibility", "preemptible", "non-preemptible"),
        (DELAY, "preemptionDelay", "1h30.5m", "0"),
        (GRACE, "stalenessGracePeriod", "-1s", "10m"),
        ("project", "queue", "speech", "vision"),
    ],
)
def test_the_jobs_value_overrules_that_of_its_pods(key, field, one, other):
    assert group(render(base({key: one}), job(), strict=True)) == PLAIN | {field: one}
    assert group(render(base({key: one}), job({key: other}), strict=True)) == PLAIN | {field: other}


@pytest.mark.parametrize(
    ("policy", "own", "pods", "queue", "warned"),
    [
        ({}, {"runai/queue": "a"}, {}, "a", []),
        ({}, {"project": "p"}, {"runai/queue": "a"}, "a", []),
        ({}, {"runai/queue": "a", "project": "p"}, {QUEUE: "b"}, "b", []),
        ({}, {"project": "p"}, {POOL: "h100"}, "p-h100", []),
        ({}, {"project": "p", POOL: "h100"}, {}, "p", []),
        ({}, {"project": "Not_A_Queue"}, {}, "default-queue", []),
        ({"queue": "q"}, {"project": "p"}, {}, "q", []),
        ({"queue": "q"}, {"runai/queue": "a"}, {}, "q", ["metadata.labels[runai/queue]"]),
    ],
)
def test_the_queue_is_named_or_else_the_projects(policy, own, pods, queue, warned):
    result = attempt(base(pods, **policy), job(own))
    assert group(result.objects)["queue"] == queue
    assert [found.path for found in result.findings] == warned


def test_another_jobs_group_follows_its_own_pods_or_else_the_gang():
    nodes = {"project": "p", POOL: "h100", CLASS: "build", DELAY: "5m", PREEMPTIBILITY: "non-preemptible"}
    objects = render(base(nodes, {PREEMPTIBILITY: "preemptible", GRACE: "1m"}), job(), strict=True)
    gang = {"queue": "p-h100", POOL: "h100", CLASS: "build", "preemptionDelay": "5m"}
    assert group(objects) == gang | {"preemptibility": "non-preemptible"}
    assert group(objects, "ml.demo.data") == gang | {"preemptibility": "preemptible", "stalenessGracePeriod": "1m"}


def test_all_groups_are_in_the_gangs_node_pool():
    result = attempt(base({POOL: "h100"}, {POOL: "cpu"}), job())
    assert group(result.objects, "ml.demo.data")[POOL] == "h100"
    assert [found.message for found in result.findings] == [
        "has no effect, as the job's PodGroups name the node pool 'h100'"
    ]


@pytest.mark.parametrize(
    ("key", "value"),
    [(PREEMPTIBILITY, "never"), *((DELAY, each) for each in ("5", "-5m", "1d", "", "5m\n")), (GRACE, "9999999h")],
)
def test_a_value_that_kai_cannot_read_is_passed_over_with_a_warning(key, value):
    pods = {PREEMPTIBILITY: "preemptible", DELAY: "1s", GRACE: "2s"}
    result = attempt(base(pods), job({key: value}))
    assert group(result.objects) == group(render(base(pods), job()))
    assert [(found.code, found.kind) for found in result.findings] == [("field-unused", "TrainJob")]


def test_a_jobs_topology_gets_a_warning():
    nodes = replicated()
    nodes["template"]["metadata"]["annotations"] = {"kai.scheduler/topology": "racks"}
    (found,) = attempt(runtime(jobs=[nodes], gang={"kai": {}}), job()).findings
    assert found.path.endswith("template.metadata.annotations[kai.scheduler/topology]")


def test_a_legacy_job_is_read_alike_but_its_policy_wins():
    written = legacy("MPIJob", {"launcherCreationPolicy": "WaitForWorkersReady"}, Launcher=1, Worker=2)
    written["metadata"] |= metadata({CLASS: "build", DELAY: "5m"})
    written["spec"]["mpiReplicaSpecs"]["Worker"]["template"]["metadata"] = metadata({"project": "p", POOL: "a"})
    expected = {"queue": "p-a", POOL: "a", CLASS: "build", "preemptionDelay": "5m"}
    objects = render(written, gang_scheduler="kai", strict=True)
    assert group(objects) == group(objects, "ml.demo.launcher") == expected
    written["spec"]["runPolicy"] = {"schedulingPolicy": {"priorityClass": "high"}}
    result = attempt(written, gang_scheduler="kai")
    assert group(result.objects) == group(result.objects, "ml.demo.launcher") == expected | {CLASS: "high"}
    assert [found.path for found in result.findings] == ["metadata.labels.priorityClassName"]


@pytest.fixture
def build(cli, folder):
    """Builds a locked project with this job, and returns its objects and findings."""
    folder({"trainrender.yaml": locked_config()})

    def run(entries, with_runtime=None):
        folder({"jobs/a.yaml": dump(job(entries))} | ({"runtime.yaml": dump(with_runtime)} if with_runtime else {}))
        done = cli("build")
        assert done.code == 0, done.err
        return objects_of("out/ml/demo.yaml"), done.err

    return run


@pytest.mark.parametrize("has_runtime", [True, False])
def test_a_locked_jobs_groups_follow_its_edits_and_its_pods_stay(has_runtime, build):
    pods = {POOL: "h100", PREEMPTIBILITY: "preemptible"}
    first, _ = build({}, base(pods, {}))
    later = base(pods, {}, image="example.com/a:2") if has_runtime else runtime(metadata={"name": "other"})
    everything = {POOL: "a100", CLASS: "build", PREEMPTIBILITY: "non-preemptible", DELAY: "5m", GRACE: "1m"}
    for entries in (everything | {"project": "p"}, {"runai/queue": "a", DELAY: "1m"}, {}):
        objects, _ = build(entries, later)
        assert only(objects, "JobSet")["spec"] == only(first, "JobSet")["spec"]
        for name in ("ml.demo", "ml.demo.data"):
            assert group(objects, name) == group(render(base(pods, {}), job(entries)), name)


def test_an_edit_in_place_leaves_the_policys_queue(build):
    build({"project": "speech"}, base(queue="speech"))
    assert group(build({"project": "vision"})[0])["queue"] == "speech"


def test_an_edit_in_place_that_kai_cannot_read_gets_the_warning(build):
    build({DELAY: "5m"}, base())
    objects, findings = build({DELAY: "5 minutes"}, base(image="example.com/a:2"))
    assert group(objects) == PLAIN
    assert "KAI can't read '5 minutes'" in findings
