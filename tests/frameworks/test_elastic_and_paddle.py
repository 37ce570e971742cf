"""What a runtime may say beyond Trainer's CRD."""

import pytest

from tests.manifests import (
    attempt,
    env_of,
    job_spec,
    jobs_of,
    only,
    patched,
    pod_of,
    refusal,
    render,
    replicated,
    runtime,
    success_of,
    trainjob,
)
from tests.pods import pods_of


def elastic(torch=None, **policy):
    return {"torch": {"elasticPolicy": {"minNodes": 2, "maxNodes": 4, **policy}, **(torch or {})}}


def test_an_elastic_job_defaults_to_its_largest_size_and_its_gang_to_the_smallest():
    job = trainjob(
        spec=patched({"nodeSelector": {"a": "b"}}), env=[{"name": "PET_RDZV_CONF", "value": "join_timeout=9"}]
    )
    objects = render(runtime(elastic(maxRestarts=1), gang={"coscheduling": {}}), job)
    pods = pods_of(objects)
    assert [(pod.job, pod.metadata["labels"]["volcano.sh/preemptable"]) for pod in pods] == [
        ("head", "false"),
        *[("node", "true")] * 3,
    ]
    assert pods[0].env() == {
        "JOB_COMPLETION_INDEX": "0",
        "PET_NNODES": "2:4",
        "PET_NPROC_PER_NODE": "1",
        "PET_MAX_RESTARTS": "1",
        "PET_RDZV_BACKEND": "c10d",
        "PET_RDZV_ENDPOINT": f"{pods[0].address}:29500",
        "PET_RDZV_CONF": "join_timeout=9,is_host=1",
        "PYTHONUNBUFFERED": "1",
        "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",
    }
    assert pods[1].env()["PET_RDZV_CONF"] == "join_timeout=9"
    assert all(pod.spec["nodeSelector"] == {"a": "b"} for pod in pods)
    assert (only(objects, "PodGroup")["spec"]["minMember"], success_of(objects)) == (2, ["head"])


def test_every_reference_covers_the_copies():
    jobs = [
        replicated(pod={"initContainers": [{"name": "check", "image": "a"}]}),
        replicated("report", None, dependsOn=[{"name": "node", "status": "Complete"}]),
    ]
    base = runtime(
        elastic({"envInjection": {"targets": [{"jobName": "node", "containerNames": ["check"]}]}}),
        jobs,
        successPolicy={"operator": "All", "targetReplicatedJobs": ["node", "report"]},
        failurePolicy={"rules": [{"name": "a", "action": "FailJobSet", "targetReplicatedJobs": ["node"]}]},
        coordinator={"replicatedJob": "node"},
    )
    objects = render(base, trainjob())
    spec = only(objects, "JobSet")["spec"]
    assert [entry["name"] for entry in jobs_of(objects)["report"]["dependsOn"]] == ["head", "node"]
    assert spec["failurePolicy"]["rules"][0]["targetReplicatedJobs"] == ["head", "node"]
    assert (success_of(objects), spec["coordinator"]) == (["head", "node", "report"], {"replicatedJob": "head"})
    assert all(env_of(pod_of(objects, name)["initContainers"][0])["PET_NNODES"] == "2:4" for name in ("head", "node"))


def test_under_an_in_order_start_the_copies_start_together():
    base = runtime(
        elastic(),
        [replicated("prepare", None), replicated()],
        {"coscheduling": {}},
        startupPolicy={"startupPolicyOrder": "InOrder"},
    )
    jobs = jobs_of(render(base, trainjob()))
    assert jobs["head"]["dependsOn"] == jobs["node"]["dependsOn"] == [{"name": "prepare", "status": "Ready"}]


@pytest.mark.parametrize("own", [None, "Failed", "TerminatingOrFailed"])
def test_workers_that_may_fail_keep_the_runtimes_replacement_policy(own):
    base = runtime(elastic(failurePolicy="ByMinReplicas"), [replicated(job={"podReplacementPolicy": own})])
    assert job_spec(render(base, trainjob())).get("podReplacementPolicy") == own


def test_a_replacement_policy_that_cannot_stay_gets_a_note():
    jobs = [replicated(pod={"restartPolicy": "Never"}, job={"podReplacementPolicy": "TerminatingOrFailed"})]
    result = attempt(runtime(elastic(), jobs), trainjob(), strict=True)
    assert [found.code for found in result.findings] == ["value-replaced"]
    assert job_spec(result.objects)["podReplacementPolicy"] == "Failed"


def test_an_elastic_job_may_restart_in_place():
    job = {"podReplacementPolicy": "Failed", "backoffLimit": 2**31 - 1}
    jobs = [replicated(pod={"restartPolicy": "OnFailure"}, job=job)]
    base = runtime(elastic(failurePolicy="ByMinReplicas"), jobs, failurePolicy={"restartStrategy": "InPlaceRestart"})
    objects = render(base, trainjob())
    assert [job_spec(objects, name)["podReplacementPolicy"] for name in ("head", "node")] == ["Failed", "Failed"]


def test_a_fault_in_a_copy_is_reported_once_where_it_was_written():
    found = refusal(runtime(elastic()), trainjob(spec=patched({"serviceAccountName": "Bad"})))
    assert found.path.startswith("spec.runtimePatches[0]")


@pytest.mark.parametrize(
    ("base", "trainer", "code"),
    [
        (runtime(elastic()), {"numNodes": 1}, "invalid-value"),
        (runtime(elastic()), {"numNodes": 5}, "invalid-value"),
        (runtime(elastic(minNodes=5)), {}, "conflicting-fields"),
        (runtime(elastic()), {"env": [{"name": "PET_RDZV_ENDPOINT"}]}, "reserved-env"),
        (runtime(elastic(metrics=[{}])), {}, "field-unused"),
        (runtime(elastic(), [replicated("head")]), {}, "duplicate-entry"),
        (runtime({"paddle": {"numServers": 2}}), {"numNodes": 2}, "invalid-value"),
        (runtime({"paddle": {}}), {"env": [{"name": "PADDLE_MASTER"}]}, "reserved-env"),
    ],
)
def test_mistakes(base, trainer, code):
    assert [found.code for found in attempt(base, trainjob(**trainer)).findings] == [code]


@pytest.mark.parametrize(
    ("servers", "jobs"), [(0, "head node node node"), (1, "head node node node"), (3, "head server server node")]
)
def test_paddle(servers, jobs):
    pods = pods_of(render(runtime({"paddle": {"numServers": servers}}), trainjob(numNodes=4)))
    assert " ".join(pod.job for pod in pods) == jobs
    assert [pod.env()["PADDLE_MASTER"] for pod in pods] == [f"{pods[0].ip}:36543"] + [f"{pods[0].address}:36543"] * 3
    assert sum("PADDLE_SERVER_NUM" in pod.env() for pod in pods) == servers
    assert sum("PADDLE_TRAINER_NUM" in pod.env() for pod in pods) == (4 - servers if servers else 0)
    assert {pod.env()["PADDLE_NNODES"] for pod in pods} == {"4"}
