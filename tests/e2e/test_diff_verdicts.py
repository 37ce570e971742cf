"""For single edits of a job, diff says "refused" just where the real API server, JobSet and Kueue refuse them."""

import json
import re

import pytest

from tests.e2e.controllers import KUEUE_API, kueue_object, needs_jobset, needs_kueue
from tests.e2e.kubelet import JOBSET_API, name_of
from tests.e2e.tools import wait_until
from tests.manifests import dump, only, render, replicated, runtime, trainjob
from trainrender.documents import clone

# A path starts with 0 for the runtime, and with 1 for the job.
JOBSET = (0, "spec", "template", "spec")
JOB = (*JOBSET, "replicatedJobs", 0, "template")
POD = (*JOB, "spec", "template")
TRAINER = (1, "spec", "trainer")
LABELS, ANNOTATIONS = (1, "metadata", "labels"), (1, "metadata", "annotations")
RULE = {"name": "a", "action": "FailJobSet", "onJobFailureReasons": ["DeadlineExceeded"]}
NOTHING = None
QUEUED = {"kueue.x-k8s.io/queue-name": "gpu"}

# For each field, some values. Every change from one of them to another is an edit.
FIELDS = [
    ((*LABELS, "team"), [NOTHING, "a", "b"]),
    ((*ANNOTATIONS, "note"), [NOTHING, "a"]),
    ((*ANNOTATIONS, "trainrender/shared-memory"), [NOTHING, "1Gi"]),
    ((*ANNOTATIONS, "trainrender/max-restarts"), [NOTHING, "1", "2"]),
    ((1, "spec", "activeDeadlineSeconds"), [NOTHING, 600, 900]),
    ((*TRAINER, "numNodes"), [1, 2]),
    ((*TRAINER, "image"), ["a:1", "a:2"]),
    ((*TRAINER, "args"), [NOTHING, ["a"]]),
    ((*TRAINER, "env"), [NOTHING, [{"name": "A"}]]),
    ((*TRAINER, "resourcesPerNode"), [{"limits": {"cpu": 1}}, {"limits": {"cpu": 1, "memory": "1Gi"}}]),
    ((*JOBSET, "ttlSecondsAfterFinished"), [NOTHING, 600, 900]),
    ((*JOBSET, "coordinator"), [NOTHING, {"replicatedJob": "node"}]),
    (
        (*JOBSET, "failurePolicy"),
        [NOTHING, {"maxRestarts": 1}, {"maxRestarts": 2}, {"maxRestarts": 1, "rules": [RULE]}],
    ),
    ((*JOBSET, "successPolicy"), [NOTHING, {"operator": "Any"}]),
    ((*JOBSET, "startupPolicy"), [NOTHING, {"startupPolicyOrder": "InOrder"}]),
    ((*JOBSET, "network"), [NOTHING, {"publishNotReadyAddresses": False}, {"subdomain": "other"}]),
    ((*JOBSET, "managedBy"), [NOTHING, "example.com/other"]),
    ((*JOB, "metadata", "annotations"), [NOTHING, {"a": "1"}]),
    ((*JOB, "spec", "backoffLimit"), [NOTHING, 1]),
    ((*POD, "metadata", "labels"), [NOTHING, {"a": "1"}, {"a": "2"}]),
    ((*POD, "metadata", "annotations"), [NOTHING, {"a": "1"}]),
    ((*POD, "spec", "nodeSelector"), [NOTHING, {"a": "1"}, {"a": "2"}]),
    ((*POD, "spec", "tolerations"), [NOTHING, [{"key": "a"}]]),
    ((*POD, "spec", "schedulingGates"), [NOTHING, [{"name": "a"}]]),
    ((*POD, "spec", "priorityClassName"), [NOTHING, "a"]),
]
KUEUE_FIELDS = [
    ((*LABELS, "kueue.x-k8s.io/queue-name"), [NOTHING, "gpu", "other"]),
    ((*LABELS, "kueue.x-k8s.io/priority-class"), [NOTHING, "low", "high"]),
    ((*LABELS, "kueue.x-k8s.io/max-exec-time-seconds"), [NOTHING, "600", "900"]),
    ((*LABELS, "kueue.x-k8s.io/prebuilt-workload-name"), [NOTHING, "own"]),
    ((*ANNOTATIONS, "kueue.x-k8s.io/admission-gated-by"), [NOTHING, "example.com/a"]),
]
MERGED_ON_RESUMING = ("labels", "annotations", "nodeSelector", "tolerations", "schedulingGates")


def edits(fields):
    return [(path, old, new) for path, values in fields for old in values for new in values if old != new]


def sources(name, path, value, suspend, labels):
    job = trainjob(
        metadata={"name": name, "labels": dict(labels)},
        spec={"suspend": suspend},
        resourcesPerNode={"limits": {"cpu": 1}},
    )
    documents = holder = clone([runtime(jobs=[replicated()]), job])
    for step in path[:-1]:
        holder = holder[step] if isinstance(step, int) else holder.setdefault(step, {})
    holder[path[-1]] = value
    return documents


def disagreements(cases, suspend, kubelet, cli, folder, labels=(), flips=False, waits=False):
    """Applies each job and then its edit, and returns the edits of which diff says otherwise than the server."""
    pairs = [
        (
            sources(f"job-{index}", path, old, suspend, labels),
            sources(f"job-{index}", path, new, suspend != flips, labels),
        )
        for index, (path, old, new) in enumerate(cases)
    ]
    kubelet.apply([only(render(*old), "JobSet") for old, _ in pairs])

    def live():
        jobsets = kubelet.cluster.items(JOBSET_API, "JobSet", kubelet.namespace)
        return {
            name_of(each): (each["spec"], *map(each["metadata"].get, ("labels", "annotations"))) for each in jobsets
        }

    def unsettled():
        is_suspended = waits if labels else suspend  # in a queue, Kueue decides that
        return [name for name, (spec, *_) in live().items() if bool(spec.get("suspend")) != is_suspended]

    wait_until(lambda: not unsettled(), unsettled, 180)
    before = live()
    printed = kubelet.apply([only(render(*new), "JobSet") for _, new in pairs], code=1).stdout
    after = live()
    # Removing a field that Kueue owns too is taken, but leaves it where it is.
    taken = {name for name in re.findall(r"/(\S+) serverside-applied", printed) if after[name] != before[name]}
    kubelet.cluster.request("DELETE", f"/apis/{JOBSET_API}/namespaces/{kubelet.namespace}/jobsets")
    found = []
    for case, (old, new) in zip(cases, pairs, strict=True):
        folder({"old.yaml": dump(*old), "new.yaml": dump(*new)})
        (job,) = json.loads(cli("diff", "old.yaml", "new.yaml", "--format=json").out)["jobs"]
        if (job["name"] in taken) != (job["verdict"] == "in-place"):
            found.append(case)
    return found


def removals_from_pods(cases):
    return [
        (path, old, new)
        for path, old, new in cases
        if path[: len(POD)] == POD and path[-1] in MERGED_ON_RESUMING and not new
    ]


@needs_jobset
@pytest.mark.parametrize("suspend", [False, True], ids=["running", "suspended"])
def test_without_kueue(suspend, kubelet, cli, folder):
    cases = edits(FIELDS)
    assert len(cases) >= 80
    # The server takes those, but to no effect, as the next test shows.
    assert disagreements(cases, suspend, kubelet, cli, folder) == (removals_from_pods(cases) if suspend else [])


@needs_jobset
@pytest.mark.parametrize("suspend", [False, True], ids=["suspending", "resuming"])
def test_an_edit_together_with_a_change_of_suspend(suspend, kubelet, cli, folder):
    cases = edits(FIELDS)
    assert disagreements(cases, suspend, kubelet, cli, folder, flips=True) == removals_from_pods(cases)


@needs_jobset
def test_a_suspended_jobs_pods_keep_an_entry_that_is_removed(kubelet):
    selector = (*POD, "spec", "nodeSelector")
    kubelet.apply(render(*sources("demo", selector, {"a": "1"}, True, ())))
    kubelet.until(kubelet.jobs)
    for suspend in (True, False):
        kubelet.apply(render(*sources("demo", selector, {"b": "1"}, suspend, ())))
    (pod,) = kubelet.until_running(1)
    assert pod["spec"]["nodeSelector"] == {"a": "1", "b": "1"}


@needs_kueue
def test_with_kueue_once_it_has_admitted_the_job(queued, cli, folder):
    queued.cluster.create(*(kueue_object("WorkloadPriorityClass", name, value=1) for name in ("low", "high")))
    queued.cluster.create(kueue_object("PriorityClass", "a", value=1) | {"apiVersion": "scheduling.k8s.io/v1"})
    other = kueue_object("LocalQueue", "other", spec={"clusterQueue": f"{queued.namespace}-gpu"})
    queued.cluster.create(other, namespace=queued.namespace)
    held_up = ("kueue.x-k8s.io/admission-gated-by", "kueue.x-k8s.io/prebuilt-workload-name", "managedBy")
    cases = [(path, old, new) for path, old, new in edits(FIELDS + KUEUE_FIELDS) if not (old and path[-1] in held_up)]
    assert len(cases) >= 100
    assert disagreements(cases, False, queued, cli, folder, QUEUED) == []


@needs_kueue
@pytest.mark.parametrize(
    ("suspend", "flips"), [(False, True), (True, False), (True, True)], ids=["added", "kept", "removed"]
)
def test_with_kueue_suspend_makes_no_edit_of_an_admitted_job_possible(suspend, flips, queued, cli, folder):
    keys = ("team", "labels", "nodeSelector", "kueue.x-k8s.io/queue-name", "kueue.x-k8s.io/max-exec-time-seconds")
    cases = [(path, old, new) for path, old, new in edits(FIELDS + KUEUE_FIELDS) if path[-1] in keys]
    cases = [(path, old, new) for path, old, new in cases if old == "gpu" or path[-1] not in QUEUED]
    assert disagreements(cases, suspend, queued, cli, folder, QUEUED, flips) == []


@needs_kueue
def test_with_kueue_a_job_that_waits_takes_more_edits_than_diff_says(queued, cli, folder):
    queued.cluster.request("DELETE", f"/apis/{KUEUE_API}/namespaces/{queued.namespace}/localqueues/gpu")
    cases = [(path, old, new) for path, old, new in edits(FIELDS + KUEUE_FIELDS) if old or path[-1] not in QUEUED]

    def is_taken_only_while_it_waits(path, old, new):
        key = str(path[-1]).removeprefix("kueue.x-k8s.io/")
        is_of_pods = path[: len(POD)] == POD and key in MERGED_ON_RESUMING
        is_label = key in ("queue-name", "max-exec-time-seconds", "prebuilt-workload-name")
        return is_of_pods or is_label or (key == "priority-class" and not old)

    expected = [case for case in cases if is_taken_only_while_it_waits(*case)]
    assert disagreements(cases, False, queued, cli, folder, QUEUED, waits=True) == expected
