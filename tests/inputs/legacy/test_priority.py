"""A legacy job's priority reaches Kueue and Volcano."""

import pytest

from tests.manifests import attempt, jobs_of, legacy, only, pod_of, refusal, render

QUEUED = {"kueue.x-k8s.io/queue-name": "team"}


def job(kind, wanted, labels, spec=None, **classes):
    """Make a job with one pod in each role, which has the given class of its own."""
    policy = {"runPolicy": {"schedulingPolicy": {"priorityClass": wanted}}}
    document = legacy(kind, policy | (spec or {}), **dict.fromkeys(classes, 1))
    document["metadata"]["labels"] = labels
    for role, written in next(iter(document["spec"].values())).items():
        written["template"]["spec"]["priorityClassName"] = classes[role]
    return document


def classes_of(objects):
    return [pod_of(objects, name).get("priorityClassName") for name in jobs_of(objects)]


@pytest.mark.parametrize("scheduler", [None, "volcano", "coscheduling"])
@pytest.mark.parametrize(
    ("labels", "master", "worker", "wanted"),
    [
        (QUEUED, None, None, ["urgent", "urgent"]),
        (QUEUED, None, "low", ["urgent", "low"]),
        (QUEUED, None, "urgent", [None, "urgent"]),
        ({**QUEUED, "kueue.x-k8s.io/priority-class": "own"}, None, None, [None, None]),
    ],
)
def test_kueue_finds_the_class_on_the_first_pods_that_have_one(labels, master, worker, wanted, scheduler):
    document = job("PyTorchJob", "urgent", labels, Master=master, Worker=worker)
    objects = render(document, gang_scheduler=scheduler, strict=True)
    assert (classes_of(objects), only(objects, "JobSet")["metadata"]["labels"]) == (wanted, labels)


@pytest.mark.parametrize(
    "document",
    [
        job("PyTorchJob", "urgent", QUEUED, Master="low", Worker=None),
        job("TFJob", None, QUEUED, PS="urgent", Worker="low"),
        job("MPIJob", None, QUEUED, {"launcherCreationPolicy": "WaitForWorkersReady"}, Launcher="urgent", Worker="low"),
    ],
)
def test_a_pods_own_class_that_hides_the_jobs_gets_a_warning(document):
    (found,) = attempt(document).findings
    assert (found.code, found.path.endswith("priorityClassName")) == ("legacy-field", True)
    assert "gets low and not urgent" in found.message


def test_a_bad_class_is_reported_where_it_was_written():
    assert refusal(job("JAXJob", "Not A Name", QUEUED, Worker=None)).path.endswith("schedulingPolicy.priorityClass")


@pytest.mark.parametrize(
    ("kind", "policy", "classes", "wanted"),
    [
        ("PyTorchJob", "urgent", {"Master": None, "Worker": "low"}, "urgent"),
        ("PyTorchJob", None, {"Master": "high", "Worker": "low"}, None),
        ("MPIJob", "urgent", {"Launcher": "high", "Worker": "low"}, "urgent"),
        ("MPIJob", None, {"Launcher": "high", "Worker": "low"}, "high"),
        ("MPIJob", None, {"Launcher": None, "Worker": "low"}, "low"),
    ],
)
def test_a_pod_group_has_the_operators_class_and_the_pods_keep_theirs(kind, policy, classes, wanted):
    objects = render(job(kind, policy, {}, **classes), gang_scheduler="volcano", strict=True)
    assert only(objects, "PodGroup")["spec"].get("priorityClassName") == wanted
    assert classes_of(objects) == list(classes.values())
