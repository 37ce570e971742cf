"""PyTorchJob and PaddleJob, and what all legacy kinds share."""

import pytest

from tests.manifests import SHARED, attempt, codes, job_spec, jobs_of, legacy, only, pod_of, refusal, render, success_of
from tests.pods import pods_of

MAX = 2**31 - 1
GPU = {"resources": {"limits": {"nvidia.com/gpu": 1}}}


def elastic(restart=None, workers=4, spec=None, **policy):
    return legacy(
        "PyTorchJob",
        {"elasticPolicy": {"minReplicas": 2, "maxReplicas": 4, **policy}, **(spec or {})},
        GPU,
        restart=restart,
        Worker=workers,
    )


def test_ranks_follow_the_master():
    objects = render(legacy("PyTorchJob", {"nprocPerNode": "4"}, Master=1, Worker=2))
    pods = pods_of(objects)
    for rank, pod in enumerate(pods):
        assert pod.env() == {
            "JOB_COMPLETION_INDEX": "0",
            "PYTHONUNBUFFERED": "1",
            "PET_NPROC_PER_NODE": "4",
            "PET_NNODES": "3",
            "WORLD_SIZE": "12",
            "MASTER_ADDR": pods[0].address,
            "PET_MASTER_ADDR": pods[0].address,
            "MASTER_PORT": "23456",
            "PET_MASTER_PORT": "23456",
            "RANK": str(rank),
            "PET_NODE_RANK": str(rank),
        }
        assert "volcano.sh/preemptable" not in pod.metadata["labels"]
    assert [pod.job for pod in pods] == ["master", "worker", "worker"]
    assert success_of(objects) == ["master"]


def test_without_a_master_all_workers_decide():
    objects = render(legacy("PyTorchJob", Master=0, worker=2))
    assert pods_of(objects)[1].env() == {
        "JOB_COMPLETION_INDEX": "1",
        "PYTHONUNBUFFERED": "1",
        "PET_NPROC_PER_NODE": "auto",
        "PET_NNODES": "2",
    }
    assert success_of(objects) == list(jobs_of(objects)) == ["worker"]


def test_elastic_workers_meet_at_the_head():
    objects = render(
        elastic(rdzvConf=[{"key": "join_timeout", "value": "60"}], maxRestarts=3, rdzvId="a", rdzvPort=1234),
        gang_scheduler="volcano",
    )
    head, *others = pods = pods_of(objects)
    shared = {
        "PET_NNODES": "2:4",
        "PET_RDZV_BACKEND": "c10d",
        "PET_RDZV_ENDPOINT": f"{head.address}:1234",
        "PET_MAX_RESTARTS": "3",
        "PET_RDZV_ID": "a",
    }
    assert all(shared.items() < pod.env().items() for pod in pods)
    assert [pod.env()["PET_RDZV_CONF"] for pod in pods] == ["join_timeout=60,is_host=1", *["join_timeout=60"] * 3]
    assert [pod.metadata["labels"]["volcano.sh/preemptable"] for pod in pods] == ["false", "true", "true", "true"]
    assert (head.job, success_of(objects)) == ("head", ["head"])
    assert all(head.hostname < pod.hostname for pod in others)  # torchrun ranks nodes by name
    assert only(objects, "PodGroup")["spec"] == {"minMember": 2}


def test_elastic_policies():
    assert success_of(render(elastic(successPolicy="AllWorkers"))) == ["head", "worker"]
    limits = {
        policy: [
            job_spec(render(elastic("Never", failurePolicy=policy)), name)["backoffLimit"]
            for name in ("head", "worker")
        ]
        for policy in ("", "ByMinReplicas")
    }
    assert limits == {"": [0, 0], "ByMinReplicas": [0, MAX]}
    assert list(jobs_of(render(elastic(workers=1, minReplicas=1)))) == ["head"]


@pytest.mark.parametrize("policy", [{"rdzvHost": "etcd.ml"}, {"rdzvBackend": "etcd"}])
def test_another_store_is_not_hosted_by_the_head(policy):
    assert "PET_RDZV_CONF" not in pods_of(render(elastic(**policy)))[0].env()


def test_elastic_with_a_master_keeps_its_ranks_and_has_no_preemptable_label():
    objects = render(
        legacy(
            "PyTorchJob",
            {"elasticPolicy": {"minReplicas": 2, "maxReplicas": 4, "standalone": True}},
            Master=1,
            Worker=3,
        )
    )
    pods = pods_of(objects)
    assert [pod.env()["RANK"] for pod in pods] == ["0", "1", "2", "3"]
    assert {(pod.env()["PET_RDZV_ENDPOINT"], pod.env()["PET_STANDALONE"]) for pod in pods} == {
        (f"{pods[1].address}:23456", "1")
    }
    assert not any("volcano.sh/preemptable" in pod.metadata["labels"] for pod in pods)
    assert success_of(objects) == ["master"]
    assert [pod.hostname for pod in pods] == sorted(pod.hostname for pod in pods)  # so the master has rank 0


def test_an_old_name_in_rdzv_host_means_the_head():
    assert render(elastic(rdzvHost="demo-worker-1.ml.svc")) == render(elastic())


@pytest.mark.parametrize(("restart", "actions"), [("Never", ["Ignore"]), ("ExitCode", ["Ignore", "FailJob"])])
def test_an_eviction_is_no_failure_of_an_elastic_worker(restart, actions):
    assert [
        rule["action"] for rule in job_spec(render(elastic(restart)), "worker")["podFailurePolicy"]["rules"]
    ] == actions


def test_collective_paddle_meets_at_worker_0_on_its_named_port():
    objects = render(legacy("PaddleJob", container={"ports": [{"name": "master", "containerPort": 37777}]}, Worker=3))
    head, *others = pods_of(objects)
    shared = {"PYTHONUNBUFFERED": "1", "PADDLE_JOB_ID": "demo", "PADDLE_NNODES": "3"}
    assert head.env() == {
        **shared,
        "JOB_COMPLETION_INDEX": "0",
        "POD_IP_DUMMY": head.ip,
        "PADDLE_MASTER": f"{head.ip}:37777",
    }
    assert others[1].env() == {**shared, "JOB_COMPLETION_INDEX": "1", "PADDLE_MASTER": f"{head.address}:37777"}
    assert success_of(objects) == ["head", "worker"]


def test_paddle_masters_are_parameter_servers():
    objects = render(legacy("PaddleJob", Master=2, Worker=2))
    pods = pods_of(objects)
    roles = [{name: value for name, value in pod.env().items() if name.endswith("_NUM")} for pod in pods]
    assert roles == [{"PADDLE_SERVER_NUM": "1"}] * 2 + [{"PADDLE_TRAINER_NUM": "1"}] * 2
    assert [pod.env()["PADDLE_MASTER"] for pod in pods] == [f"{pods[0].ip}:36543"] + [f"{pods[0].address}:36543"] * 3
    assert success_of(objects) == ["head", "master"]


def test_every_container_gets_each_variable_once():
    env = [
        {"name": "PYTHONUNBUFFERED", "value": "0"},
        {"name": "A", "value": "1"},
        {"name": "A", "value": "2"},
        {"name": "PET_NNODES", "value": "9"},
    ]
    job = legacy("PyTorchJob", container={"env": env}, Worker=1)
    job["spec"]["pytorchReplicaSpecs"]["Worker"]["template"]["spec"]["containers"].append(
        {"name": "sidecar", "image": "a"}
    )
    (pod,) = pods_of(render(job))
    main, sidecar = (pod.env(container) for container in pod.spec["containers"])
    assert (main["PYTHONUNBUFFERED"], main["A"], main["PET_NNODES"]) == ("0", "2", "1")
    assert (sidecar["PYTHONUNBUFFERED"], sidecar["PET_NNODES"]) == ("1", "1")
    assert [(found.code, found.path[-6:]) for found in attempt(job).findings] == [
        ("env-replaced", "env[1]"),
        ("env-replaced", "env[3]"),
    ]


@pytest.mark.parametrize(
    ("restart", "limit", "wanted"),
    [
        (None, None, ("OnFailure", MAX)),
        ("OnFailure", 3, ("OnFailure", 3)),
        ("Never", 3, ("Never", 0)),
        ("Always", None, ("OnFailure", MAX)),
        ("ExitCode", None, ("Never", MAX)),
    ],
)
def test_restarts(restart, limit, wanted):
    objects = render(legacy("PyTorchJob", {"runPolicy": {"backoffLimit": limit}}, restart=restart, Worker=2))
    spec = job_spec(objects, "worker")
    assert (pod_of(objects, "worker")["restartPolicy"], spec["backoffLimit"]) == wanted
    codes_that_fail = {"containerName": "pytorch", "operator": "In", "values": list(range(1, 128))}
    rules = [
        {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]},
        {"action": "FailJob", "onExitCodes": codes_that_fail},
    ]
    assert (spec.get("podFailurePolicy"), spec.get("podReplacementPolicy")) == (
        ({"rules": rules}, "Failed") if restart == "ExitCode" else (None, None)
    )


@pytest.mark.parametrize("restart", ["Never", "OnFailure", "ExitCode"])
@pytest.mark.parametrize(
    ("kind", "spec", "roles"),
    [
        ("PyTorchJob", {"elasticPolicy": {}}, {"Worker": 3}),
        ("PyTorchJob", {"elasticPolicy": {"failurePolicy": "ByMinReplicas"}}, {"Worker": 3}),
        ("TFJob", {"enableDynamicWorker": True}, {"PS": 1, "Worker": 2}),
        ("MPIJob", {}, {"Launcher": 1, "Worker": 2}),
    ],
)
def test_only_a_failure_policy_waits_for_pods_to_fail_and_it_ignores_evictions(kind, spec, roles, restart):
    objects = render(legacy(kind, spec, restart=restart, **roles))
    for job in (job_spec(objects, name) for name in jobs_of(objects)):
        assert ("podReplacementPolicy" in job) == ("podFailurePolicy" in job)
        actions = [rule["action"] for rule in job.get("podFailurePolicy", {}).get("rules", ())]
        assert actions in ([], ["Ignore"], ["Ignore", "FailJob"])


def test_a_patch_template_may_restart_a_legacy_job_in_place(folder):
    templates = folder({"patches/a.yaml.j2": "spec: {failurePolicy: {restartStrategy: InPlaceRestart} }"})
    objects = render(legacy("PyTorchJob", Worker=2), templates=str(templates))
    assert job_spec(objects, "worker")["podReplacementPolicy"] == "Failed"


def test_the_run_policy():
    scheduling = {"minAvailable": 2, "queue": "q", "priorityClass": "high", "minResources": {"cpu": 0.5}}
    policy = {"suspend": True, "ttlSecondsAfterFinished": 0, "activeDeadlineSeconds": 9, "schedulingPolicy": scheduling}
    objects = render(legacy("PyTorchJob", {"runPolicy": policy}, Master=1, Worker=2), gang_scheduler="volcano")
    spec = only(objects, "JobSet")["spec"]
    assert (spec["suspend"], spec["ttlSecondsAfterFinished"], "failurePolicy" in spec) == (True, 0, False)
    assert [job_spec(objects, name)["activeDeadlineSeconds"] for name in ("master", "worker")] == [9, 9]
    assert only(objects, "PodGroup")["spec"] == {
        "minMember": 2,
        "queue": "q",
        "priorityClassName": "high",
        "minResources": {"cpu": "500m"},
    }
    assert {
        (pod.spec["schedulerName"], pod.metadata["annotations"]["scheduling.k8s.io/group-name"])
        for pod in pods_of(objects)
    } == {("volcano", "demo")}


@pytest.mark.parametrize(
    ("job", "path", "words"),
    [
        (elastic(metrics=[{"type": "Resource"}]), "elasticPolicy.metrics", "nothing autoscales"),
        (elastic(failurePolicy="ByMinReplicas"), "failurePolicy", "approximated"),
        (elastic(workers=5), "elasticPolicy", "allows 4"),
        (elastic(spec={"runPolicy": {"cleanPodPolicy": "All"}}), "cleanPodPolicy", "keeps the finished pods"),
        (elastic(spec={"runPolicy": {"backoffLimit": 2}}), "backoffLimit", "each of 2 Jobs"),
        (elastic(spec={"runPolicy": {"managedBy": "kueue.x-k8s.io/multikueue"}}), "managedBy", "not carried over"),
        (elastic(spec={"runPolicy": {"schedulingPolicy": {"queue": "q"}}}), "schedulingPolicy", "--gang-scheduler"),
        (elastic("Always"), "Worker.restartPolicy", "exit 0"),
        (legacy("PaddleJob", {"elasticPolicy": {}}, Worker=1), "elasticPolicy", "no effect"),
        (legacy("PaddleJob", pod={"restartPolicy": "Never"}, Worker=1), "spec.restartPolicy", "OnFailure"),
        (
            legacy("PyTorchJob", Master=1, Worker=(2, {"args": ["--url=tcp://demo-master-0:1"]})),
            "args[0]",
            "demo-master-0-0.demo",
        ),
        (
            legacy("PaddleJob", Worker=(2, {"args": ["demo-worker-$i"]})),
            "args[0]",
            "demo-head-0-0.demo, demo-worker-0-0.demo",
        ),
        (legacy("PaddleJob", Worker=(3, {"args": ["demo-worker-1"]})), "args[0]", "demo-worker-0-0.demo"),
    ],
)
def test_nothing_is_dropped_in_silence(job, path, words):
    (found,) = attempt(job).findings
    assert (found.severity, found.path.endswith(path), words in found.advice) == ("warning", True, True), str(found)


def test_a_new_address_gets_no_warning():
    assert (
        codes(
            legacy(
                "PyTorchJob",
                container={"args": ["demo-master-0-0.demo", "other-demo-master-0", "/out/demo-master-0/"]},
                Master=1,
            )
        )
        == []
    )


@pytest.mark.parametrize(
    ("job", "path"),
    [
        (legacy("PyTorchJob", Master=2), "Master.replicas"),
        (legacy("PyTorchJob", Wroker=1), "Wroker"),
        (legacy("PyTorchJob", Worker=0), "pytorchReplicaSpecs"),
        (legacy("PyTorchJob", container={"name": "main"}, Worker=1), "containers"),
        (legacy("PyTorchJob", {"nprocPerNode": "many"}, Worker=1), "nprocPerNode"),
        (legacy("PyTorchJob", {"elasticPolicy": {}}, Master=1), "Worker"),
        (elastic(spec={"nprocPerNode": "2"}, nProcPerNode=2), "nProcPerNode"),
        (elastic(workers=1), "elasticPolicy"),
        (elastic(minReplicas=5), "minReplicas"),
        (
            legacy("PaddleJob", worker=(3, {"resources": {"limits": {"gpu": 1}}})),
            "worker.template.spec.containers[0].resources.limits.gpu",
        ),
        ({**elastic(), "kind": "PytorchJob"}, "kind"),
    ],
)
def test_errors_are_placed_in_the_users_document(job, path):
    assert refusal(job).path.endswith(path)


@pytest.mark.parametrize("path", sorted((SHARED / "public/legacy").glob("*.yaml")), ids=lambda path: path.stem)
def test_public_manifests_render(path):
    assert only(render(path.read_text(), namespace="default"), "JobSet")
