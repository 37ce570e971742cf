"""One annotation restarts the whole job when it loses a node. tests/e2e/test_training.py runs the result."""

import pytest

from tests.manifests import (
    attempt,
    codes,
    job_spec,
    jobs_of,
    legacy,
    main_of,
    mpi_runtime,
    only,
    refusal,
    render,
    replicated,
    runtime,
    trainjob,
)
from tests.samples import RUNTIMES, job_on

EVICTED = [{"type": "DisruptionTarget", "status": "True"}]
FAIL_ON_EVICTION = {"action": "FailJob", "onPodConditions": EVICTED}
FAIL_ON_42 = {"action": "FailJob", "onExitCodes": {"operator": "In", "values": [42]}}
FATAL = {"name": "fatal", "action": "FailJobSet", "onJobFailureReasons": ["PodFailurePolicy"]}
FREE = {
    "name": "trainrender_eviction",
    "action": "RestartJobSetAndIgnoreMaxRestarts",
    "onJobFailureReasons": ["PodFailurePolicy"],
}
BY_MESSAGE = {"onJobFailureMessagePatterns": ["has condition DisruptionTarget"]}
ON_CODE = {"operator": "In", "values": [1]}
RESTARTS_ITSELF = {"restartPolicy": "Never", "restartPolicyRules": [{"action": "Restart", "exitCodes": ON_CODE}]}
SSHD = ["/usr/sbin/sshd", "-De"]


def asking(limit="3"):
    return {"annotations": {"trainrender/max-restarts": limit}}


def annotated(job, limit="3"):
    annotations = job["metadata"].get("annotations", {}) | asking(limit)["annotations"]
    return job | {"metadata": job["metadata"] | {"annotations": annotations}}


def policy_of(objects):
    return only(objects, "JobSet")["spec"].get("failurePolicy")


def restarting(objects):
    """The jobs that fail with any of their pods."""
    specs = {name: job_spec(objects, name) for name in jobs_of(objects)}
    return {
        name
        for name, spec in specs.items()
        if (spec.get("backoffLimit"), spec["template"]["spec"]["restartPolicy"]) == (0, "Never")
        and spec.get("podFailurePolicy", {}).get("rules", [])[:1] == [FAIL_ON_EVICTION]
    }


def with_pod_rules(*rules, **jobset):
    return runtime(jobs=[replicated(job={"podFailurePolicy": {"rules": list(rules)}})], **jobset)


@pytest.mark.parametrize("name", [name for name in RUNTIMES if name != "torch-elastic"])
def test_every_job_but_the_initializers_restarts(name):
    objects = render(annotated(job_on(name)), strict=True)
    assert restarting(objects) == {job for job in jobs_of(objects) if not job.endswith("initializer")}
    assert policy_of(objects) == {"maxRestarts": 3, "restartStrategy": "BlockingRecreate", "rules": [FREE | BY_MESSAGE]}


@pytest.mark.parametrize("restart", [None, "Never", "OnFailure", "Always"])
@pytest.mark.parametrize(
    ("kind", "roles"),
    [
        ("PyTorchJob", {"Master": 1, "Worker": 2}),
        ("PaddleJob", {"Master": 2, "Worker": 2}),
        ("TFJob", {"Chief": 1, "Worker": 2, "PS": 1, "Evaluator": 1}),
        ("XGBoostJob", {"Master": 1, "Worker": 2}),
        ("JAXJob", {"Worker": 2}),
        ("MPIJob", {"Launcher": 1, "Worker": 2}),
    ],
)
def test_every_role_of_a_legacy_kind_restarts(kind, roles, restart):
    objects = render(annotated(legacy(kind, restart=restart, **roles)), strict=restart != "Always")
    assert restarting(objects) == set(jobs_of(objects))
    assert policy_of(objects)["maxRestarts"] == 3


def test_a_runtime_with_no_policy_restarts_its_trainer_or_else_every_job():
    jobs = [replicated(), replicated("board", None)]
    assert restarting(render(runtime({}, jobs), trainjob(metadata=asking()))) == {"node"}
    assert restarting(render(runtime({}, jobs[1:]), trainjob(metadata=asking()))) == {"board"}


def test_the_jobs_limit_wins_and_zero_is_one():
    base = runtime(metadata=asking("5"))
    assert policy_of(render(base, trainjob()))["maxRestarts"] == 5
    assert policy_of(render(base, trainjob(metadata=asking("")))) is None
    policy = policy_of(render(base, trainjob(metadata=asking("0"))))
    assert (policy["maxRestarts"], policy["rules"]) == (0, [FREE | BY_MESSAGE])


@pytest.mark.parametrize(
    "limit", ["-1", "1.5", "many", " 3", "3\n", "٣", "2147483648", "9" * 5000, 3], ids=lambda limit: ascii(limit)[:12]
)
def test_a_bad_limit_is_one_error(limit):
    assert "trainrender/max-restarts" in refusal(runtime(), trainjob(metadata=asking(limit))).path


@pytest.mark.parametrize(
    "documents",
    [
        [runtime(), trainjob(spec={"activeDeadlineSeconds": 60})],
        [runtime(failurePolicy={"maxRestarts": 3}), trainjob(spec={"activeDeadlineSeconds": 60})],
        [runtime(jobs=[replicated(job={"activeDeadlineSeconds": 60})]), trainjob()],
        [legacy("JAXJob", {"runPolicy": {"activeDeadlineSeconds": 60}}, Worker=2)],
    ],
)
def test_the_deadline_still_fails_the_job(documents):
    rules = policy_of(render(*documents[:-1], annotated(documents[-1])))["rules"]
    assert [(rule["name"], rule["action"]) for rule in rules] == [
        ("deadline", "FailJobSet"),
        (FREE["name"], FREE["action"]),
    ]


def test_the_runtimes_rules_follow_ours():
    base = with_pod_rules(FAIL_ON_42, FAIL_ON_EVICTION, failurePolicy={"rules": [FATAL]})
    objects = render(base, trainjob(metadata=asking()), strict=True)
    assert job_spec(objects)["podFailurePolicy"]["rules"] == [FAIL_ON_EVICTION, FAIL_ON_42]
    assert policy_of(objects)["rules"] == [FREE | BY_MESSAGE, FATAL]


def test_an_older_jobset_goes_by_the_reason_if_no_other_rule_gives_it():
    job = trainjob(metadata=asking())
    assert policy_of(render(runtime(), job, jobset_version="0.9"))["rules"] == [
        FREE | {"targetReplicatedJobs": ["node"]}
    ]
    found = refusal(with_pod_rules(FAIL_ON_42), job, jobset_version="0.9")
    assert (found.code, found.path[-25:]) == ("not-supported", "podFailurePolicy.rules[0]")
    assert codes(with_pod_rules(FAIL_ON_42), job, jobset_version="0.10") == []


def test_defaults_that_are_written_out_give_way():
    job = replicated(pod={"restartPolicy": "OnFailure"}, job={"podReplacementPolicy": "TerminatingOrFailed"})
    base = runtime(jobs=[job], failurePolicy={"maxRestarts": 0, "restartStrategy": "Recreate"})
    result = attempt(base, trainjob(metadata=asking()))
    assert [found.code for found in result.findings] == ["value-replaced"] * 2
    assert result.objects == render(runtime(), trainjob(metadata=asking()))


def failing(**rule):
    return runtime(failurePolicy={"rules": [{"name": "own", **rule}]})


@pytest.mark.parametrize(
    ("base", "field"),
    [
        (runtime(jobs=[replicated(job={"backoffLimit": 2})]), "backoffLimit"),
        (runtime(jobs=[replicated(job={"backoffLimitPerIndex": 1})]), "backoffLimitPerIndex"),
        (with_pod_rules({"action": "Ignore", "onPodConditions": EVICTED}), "podFailurePolicy.rules[0]"),
        (with_pod_rules({"action": "Ignore", "onExitCodes": ON_CODE}), "podFailurePolicy.rules[0]"),
        (runtime(jobs=[replicated(container=RESTARTS_ITSELF)]), "restartPolicyRules"),
        (with_pod_rules(FAIL_ON_EVICTION, failurePolicy={"rules": [FATAL]}), "failurePolicy.rules[0].action"),
        (runtime(failurePolicy={"maxRestarts": 9}), "maxRestarts"),
        (failing(action="FailJobSet"), "failurePolicy.rules[0].action"),
        (failing(action=FREE["action"], targetReplicatedJobs=["node"]), "failurePolicy.rules[0].action"),
        (failing(action="RestartJobSet", **BY_MESSAGE), "failurePolicy.rules[0].action"),
    ],
)
def test_a_contradiction_is_an_error_where_it_was_written(base, field):
    found = refusal(base, trainjob(metadata=asking()))
    assert (found.code, found.kind) == ("conflicting-fields", "ClusterTrainingRuntime")
    assert found.path.endswith(field)


@pytest.mark.parametrize(
    ("job", "field"),
    [
        (trainjob("torch-elastic", numNodes=2), "max-restarts]"),
        (legacy("PyTorchJob", {"elasticPolicy": {}}, Worker=2), "max-restarts]"),
        (legacy("TFJob", {"enableDynamicWorker": True}, Worker=2), "max-restarts]"),
        (legacy("JAXJob", restart="ExitCode", Worker=2), "Worker.restartPolicy"),
        (legacy("MPIJob", {"runPolicy": {"backoffLimit": 2}}, Launcher=1, Worker=2), "runPolicy.backoffLimit"),
    ],
)
def test_a_job_that_restarts_in_another_way_is_refused(job, field):
    found = refusal(annotated(job))
    assert (found.code, found.path[-len(field) :]) == ("conflicting-fields", field)


@pytest.mark.parametrize(
    "spec",
    [
        "failurePolicy: null",
        "failurePolicy: {maxRestarts: 9}",
        "failurePolicy: {restartStrategy: Recreate}",
        "replicatedJobs: [{name: node, template: {spec: {backoffLimit: 4}}}]",
        "replicatedJobs: [{name: node, template: {spec: {podFailurePolicy: null}}}]",
    ],
)
def test_a_patch_template_cant_undo_it(spec, folder):
    templates = str(folder({"patches/a.yaml.j2": f"spec:\n  {spec}\n"}))
    assert set(codes(runtime(), trainjob(metadata=asking()), templates=templates)) == {"conflicting-fields"}


def test_a_patch_template_that_leaves_it_alone_is_fine(folder):
    templates = str(folder({"patches/a.yaml.j2": "metadata: {labels: {a: b}}"}))
    assert restarting(render(runtime(), trainjob(metadata=asking("0")), templates=templates)) == {"node"}


@pytest.mark.parametrize(
    ("container", "field"),
    [
        ({"command": SSHD[:1], "args": SSHD[1:]}, "command"),
        ({"args": SSHD}, "args"),
        ({"command": ["/entrypoint.sh"], "args": SSHD}, "command"),
        ({"command": ["bash", "-c"], "args": ["ssh-keygen -A && exec sshd -D"]}, "command"),
        ({"args": ["sh", "-c", "/usr/sbin/sshd -D"]}, "args"),
        ({"command": ["serve", "--config=/etc/ssh/sshd_config"]}, None),
    ],
)
def test_sshd_runs_under_a_shell_and_keeps_its_words(container, field):
    result = attempt(annotated(legacy("MPIJob", Launcher=(1, {"command": ["mpirun"]}), Worker=(2, container))))
    worker = main_of(result.objects, "worker")
    guard = worker[field][:4] if field else []
    assert ("exit 143" in str(guard), result.findings) == (bool(field), [])
    assert {key: worker[key][len(guard) if key == field else 0 :] for key in container} == container
    assert worker.keys() & {"command", "args"} == container.keys()
    assert main_of(result.objects, "launcher")["command"] == ["mpirun"]


def test_a_worker_whose_command_is_in_its_image_gets_a_warning():
    (found,) = attempt(mpi_runtime(), trainjob(metadata=asking())).findings
    assert (found.code, found.path[-21:]) == ("field-unused", "containers[0].command")


def test_open_mpis_launcher_waits_for_its_workers():
    after_data = {"name": "data", "status": "Complete"}
    jobs = [replicated("data", None), replicated("launcher", dependsOn=[after_data]), replicated("node", None)]
    objects = render(runtime({"mpi": {}}, jobs), trainjob(metadata=asking()))
    assert jobs_of(objects)["launcher"]["dependsOn"] == [after_data, {"name": "node", "status": "Ready"}]
    for implementation, waits in (("OpenMPI", True), ("MPICH", False)):  # which has an init container for that
        objects = render(annotated(legacy("MPIJob", {"mpiImplementation": implementation}, Launcher=1, Worker=2)))
        assert ("dependsOn" in jobs_of(objects)["launcher"]) == waits


def waiting(objects):
    """The jobs whose pods have our init container."""
    pods = {name: job_spec(objects, name)["template"]["spec"] for name in jobs_of(objects)}
    return {name for name, pod in pods.items() if "await-workers" in str(pod.get("initContainers"))}


@pytest.mark.parametrize(
    ("job", "names"),
    [
        (trainjob("mpi-distributed", numNodes=2), {"launcher"}),
        (trainjob("mpi-distributed", numNodes=1), set()),
        (legacy("MPIJob", Launcher=1, Worker=2), {"launcher"}),
        (trainjob("xgboost-distributed", numNodes=2), {"node"}),
        (legacy("XGBoostJob", Master=1, Worker=2), {"master", "worker"}),
        (trainjob("torch-distributed", numNodes=2), set()),
    ],
)
def test_pods_wait_for_dns_only_under_the_annotation(job, names):
    assert (waiting(render(job)), waiting(render(annotated(job)))) == (set(), names)


def test_a_launcher_does_not_wait_for_workers_that_wait_for_it():
    jobs = [replicated("launcher"), replicated("node", None, dependsOn=[{"name": "launcher", "status": "Ready"}])]
    assert waiting(render(runtime({"mpi": {}}, jobs), trainjob(metadata=asking()))) == set()


@pytest.mark.parametrize(
    ("reason", "names"),
    [
        ("PodFailurePolicy", ["deadline", "trainrender_eviction", "own"]),
        ("DeadlineExceeded", ["own", "trainrender_eviction"]),
    ],
)
def test_a_runtimes_deadline_ends_the_job_unless_it_has_a_rule_for_that(reason, names):
    rule = {"name": "own", "action": "FailJobSet", "onJobFailureReasons": [reason]}
    base = runtime(jobs=[replicated(job={"activeDeadlineSeconds": 60})], failurePolicy={"rules": [rule]})
    assert [rule["name"] for rule in policy_of(render(base, trainjob(metadata=asking())))["rules"]] == names


@pytest.mark.parametrize("reasons", [["DeadlineExceeded"], None])
def test_a_rule_for_another_jobs_deadline_is_kept_and_the_trainer_gets_its_own(reasons):
    timed = {"activeDeadlineSeconds": 60}
    own = {"name": "own", "action": "RestartJobSet", "onJobFailureReasons": reasons, "targetReplicatedJobs": ["fetch"]}
    base = runtime(jobs=[replicated("fetch", None, job=timed), replicated(job=timed)], failurePolicy={"rules": [own]})
    first, *others = policy_of(render(base, trainjob(metadata=asking())))["rules"]
    assert (first["action"], first["targetReplicatedJobs"]) == ("FailJobSet", ["node"])
    assert {rule["name"] for rule in others} == {"own", "trainrender_eviction"}


@pytest.mark.parametrize(
    "rules",
    [
        [{"action": "RestartJobSet", "targetReplicatedJobs": ["node"], "onJobFailureMessagePatterns": ["code 42"]}],
        [{"action": "RestartJobSet"}, {"action": "RestartJobSet", "targetReplicatedJobs": ["node"]}],
    ],
)
def test_a_rule_that_a_deadline_does_not_reach_is_no_rule_for_it(rules):
    named = [rule | {"name": f"own{index}"} for index, rule in enumerate(rules)]
    base = runtime(jobs=[replicated(job={"activeDeadlineSeconds": 60})], failurePolicy={"rules": named})
    assert policy_of(render(base, trainjob(metadata=asking())))["rules"][0]["name"] == "deadline"


def test_a_rule_that_knows_a_deadline_by_its_message_is_a_rule_for_it():
    own = {"name": "own", "action": "RestartJobSet", "onJobFailureMessagePatterns": ["longer than specified deadline"]}
    base = runtime(jobs=[replicated(job={"activeDeadlineSeconds": 60})], failurePolicy={"rules": [own]})
    rules = policy_of(render(base, trainjob(metadata=asking())))["rules"]
    assert [rule["name"] for rule in rules] == ["trainrender_eviction", "own"]


@pytest.mark.parametrize(
    ("reasons", "pattern", "is_for_it"),
    [
        (["DeadlineExceeded"], "out of memory", False),
        (["DeadlineExceeded"], "DeadlineExceeded", False),
        (["DeadlineExceeded"], ".*", True),
        (["DeadlineExceeded"], "(?i)^job was ACTIVE", True),
        *((["DeadlineExceeded"], pattern, False) for pattern in ("^was", "deadline.*Job", r"\d+", "^Job$")),
        (["DeadlineExceeded"], r"^(Job|Pod) was\d* .*(deadline)$", True),
        ([], "context deadline exceeded", False),
        ([], r"timeout|\b[Dd]eadline$", True),
        ([], ".*", False),
    ],
)
def test_a_pattern_must_fit_the_message_of_a_deadline(reasons, pattern, is_for_it):
    own = {"name": "own", "action": "RestartJobSet", "onJobFailureReasons": reasons}
    policy = {"rules": [own | {"onJobFailureMessagePatterns": [pattern]}]}
    base = runtime(jobs=[replicated(job={"activeDeadlineSeconds": 60})], failurePolicy=policy)
    first = policy_of(render(base, trainjob(metadata=asking())))["rules"][0]
    assert (first["name"] != "deadline") == is_for_it


@pytest.mark.parametrize("value", ["OnFailure", "Always"])
def test_a_templates_restart_policy_is_one_error_in_that_template(value, folder):
    job = f"{{name: node, template: {{spec: {{template: {{spec: {{restartPolicy: {value}}}}}}}}}}}"
    templates = str(folder({"patches/a.yaml.j2": f"spec: {{replicatedJobs: [{job}]}}"}))
    found = refusal(runtime(), trainjob(metadata=asking()), templates=templates)
    assert found.file.endswith("a.yaml.j2")
    assert "contradicts trainrender/max-restarts" in found.message
