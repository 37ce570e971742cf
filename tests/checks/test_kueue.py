"""What Kueue refuses is an error, and what it would break is reported."""

import pytest

from tests.manifests import attempt, codes, legacy, mpi_runtime, patched, refusal, replicated, runtime, trainjob

QUEUED = {"labels": {"kueue.x-k8s.io/queue-name": "gpu"}}
MULTIKUEUE = {"managedBy": "kueue.x-k8s.io/multikueue"}


def marked(field, name, value):
    return runtime(), trainjob(metadata={field: {f"kueue.x-k8s.io/{name}": value}})


@pytest.mark.parametrize(
    ("field", "name", "good", "bad"),
    [
        ("labels", "max-exec-time-seconds", ["600", "007"], ["10m", "0", "-1", "1.5", "1_0", "", "9" * 20, 600]),
        ("labels", "queue-name", ["team.gpu-1"], ["GPU", "team_a", "", "a b"]),
        ("labels", "prebuilt-workload-name", ["a"], ["A", ""]),
        ("annotations", "prebuilt-workload-name", ["a" * 100, ""], ["A"]),
        ("annotations", "elastic-job", ["false"], ["true"]),
        ("annotations", "admission-gated-by", ["a.io/a, a.io/b", "", " "], ["a", "a.io/a,", "a.io/a, a.io/a"]),
    ],
)
def test_a_value_that_kueue_refuses_is_one_error(field, name, good, bad):
    for value in good:
        assert codes(*marked(field, name, value)) == []
    for value in bad:
        assert refusal(*marked(field, name, value)).path == f"metadata.{field}[kueue.x-k8s.io/{name}]"


@pytest.mark.parametrize("pod", [{"nodeSelector": {"a": "b"}}, {"tolerations": [{"key": "a"}]}])
def test_a_queued_job_that_chooses_its_nodes_gets_a_note(pod):
    result = attempt(runtime(), trainjob(metadata=QUEUED, spec=patched(pod)), strict=True)
    (found,) = result.findings
    assert (result.ok, found.severity, found.code, found.kind) == (True, "info", "kueue-reapply", "TrainJob")
    assert found.path.endswith(*pod)
    assert "ResourceFlavor" in found.fix
    assert codes(runtime(), trainjob(spec=patched(pod))) == []
    assert codes({**legacy("PyTorchJob", pod=pod, Master=1, Worker=1), "metadata": {"name": "a", **QUEUED}}) == [
        "kueue-reapply"
    ]


def tpu_job(*pods):
    metadata = QUEUED | {"annotations": {"trainrender/tpu": "tpu-v6e-slice/4x4"}}
    return trainjob("jax-tpu", metadata, patched(*pods) if pods else None, command=["train"])


def test_the_selectors_of_a_tpu_slice_get_no_note():
    assert codes(tpu_job()) == []


@pytest.mark.parametrize(
    ("pod", "end", "fix"),
    [
        ({"nodeSelector": {"spot": "true"}}, "nodeSelector.spot", "no node label that the pods lack"),
        ({"tolerations": [{"key": "a"}]}, "tolerations", "in the ResourceFlavor"),
    ],
)
def test_a_tpu_job_gets_the_note_at_what_it_adds_itself(pod, end, fix):
    (found,) = attempt(tpu_job(pod)).findings
    assert (found.code, found.path.endswith(end), fix in found.fix) == ("kueue-reapply", True, True)


def test_the_jobs_of_one_runtime_share_the_note():
    jobs = [trainjob(metadata={"name": f"job-{index}", **QUEUED}) for index in range(20)]
    assert codes(runtime(jobs=[replicated(pod={"nodeSelector": {"a": "b"}})]), *jobs) == ["kueue-reapply"]


@pytest.mark.parametrize(
    "documents",
    [
        [mpi_runtime(), trainjob(spec=MULTIKUEUE)],
        [mpi_runtime(jobset=MULTIKUEUE), trainjob()],
        [legacy("MPIJob", {"runPolicy": MULTIKUEUE}, pod={"securityContext": {"runAsUser": 0}}, Launcher=1, Worker=1)],
    ],
)
def test_multikueue_leaves_the_secret_and_the_configmap_behind(documents):
    result = attempt(*documents)
    (found,) = [found for found in result.findings if "worker cluster" in found.message]
    assert (found.severity, found.code) == ("warning", "multikueue")
    assert found.path.endswith("managedBy")
    others = [f"the {item['kind']} {item['metadata']['name']}" for item in result.objects if item["kind"] != "JobSet"]
    assert [name in found.message for name in others] == [True, True]


def test_multikueue_leaves_the_pod_group_behind():
    documents = runtime(gang={"coscheduling": {}}, **MULTIKUEUE), trainjob()
    (found,) = [found for found in attempt(*documents).findings if found.code == "multikueue"]
    assert "the PodGroup demo" in found.message


def test_a_jobset_that_needs_nothing_else_may_go_anywhere():
    assert codes(runtime(**MULTIKUEUE), trainjob(metadata=QUEUED)) == []


@pytest.mark.parametrize("pod", [{}, {"tolerations": [{"key": "a"}]}])
def test_no_tpu_job_is_asked_to_give_up_its_selectors(pod):
    selector = {"cloud.google.com/gke-tpu-accelerator": "tpu-v6e-slice", "cloud.google.com/gke-tpu-topology": "2x2"}
    by_hand = trainjob("jax-distributed", QUEUED, patched({"nodeSelector": selector, **pod}))
    for job in (by_hand, tpu_job(pod or {"nodeSelector": {"a": "b"}})):
        (found,) = attempt(job).findings
        assert found.fix.endswith("no node label that the pods lack")
