"""The rules of docs/reference/rendering.md that no conformance case covers."""

import copy

import pytest

from tests.manifests import (
    env_of,
    job_spec,
    main_of,
    mpi_runtime,
    only,
    patched,
    pod_of,
    refusal,
    render,
    replicated,
    runtime,
    trainjob,
)


def test_empty_values_in_a_patch_count():
    pod = {
        "tolerations": [{"operator": "Exists"}],
        "serviceAccountName": "sa",
        "securityContext": {"runAsNonRoot": True},
    }
    patch = {"tolerations": [], "serviceAccountName": "", "securityContext": {"runAsNonRoot": False}}
    result = pod_of(render(runtime(jobs=[replicated(pod=pod)]), trainjob(spec=patched(patch))))
    assert result["securityContext"] == {"runAsNonRoot": False}
    assert not {"tolerations", "serviceAccountName"} & result.keys()


def test_empty_args_clear_those_of_the_runtime():
    assert "args" not in main_of(render(runtime(jobs=[replicated(container={"args": ["a"]})]), trainjob(args=[])))


def test_all_trainer_jobs_get_the_overrides_and_only_the_first_the_policy():
    objects = render(runtime(jobs=[replicated(), replicated("second")]), trainjob(image="mine", numNodes=3))
    assert [main_of(objects, name)["image"] for name in ("node", "second")] == ["mine", "mine"]
    assert [job_spec(objects, name)["parallelism"] for name in ("node", "second")] == [3, 1]
    assert env_of(main_of(objects, "second")) == {}


def test_metadata_reaches_every_output_but_bookkeeping_does_not():
    kept = {"note": "a", "argocd.argoproj.io/sync-wave": "1"}
    dropped = dict.fromkeys(
        [
            "config.kubernetes.io/local-config",
            "internal.config.kubernetes.io/id",
            "kustomize.config.k8s.io/id",
            "internal.kpt.dev/x",
            "kubectl.kubernetes.io/last-applied-configuration",
            "argocd.argoproj.io/tracking-id",
            "trainrender/run",
        ],
        "true",
    )
    base = mpi_runtime(jobset={"gang": {"coscheduling": {}}})
    base["spec"]["template"]["metadata"] = {"labels": {"team": "runtime"}}
    objects = render(base, trainjob(metadata={"labels": {"team": "job"}, "annotations": kept | dropped}))
    assert [item["kind"] for item in objects] == ["Secret", "ConfigMap", "PodGroup", "JobSet"]
    assert [item["metadata"]["labels"]["team"] for item in objects] == ["job", "job", "job", "runtime"]
    assert all(item["metadata"]["annotations"] == kept | {"trainrender/source": "TrainJob/demo"} for item in objects)


def test_the_smaller_deadline_wins_and_rules_are_named_by_their_final_place():
    failure = {"rules": [{"name": "", "action": "RestartJobSet"}]}
    base = runtime(jobs=[replicated(job={"activeDeadlineSeconds": 10})], failurePolicy=failure)
    objects = render(base, trainjob(spec={"activeDeadlineSeconds": 60}))
    assert job_spec(objects)["activeDeadlineSeconds"] == 10
    assert [rule["name"] for rule in only(objects, "JobSet")["spec"]["failurePolicy"]["rules"]] == [
        "deadline",
        "failurePolicyRule1",
    ]


@pytest.mark.parametrize(
    ("values", "order"),
    [
        ({"A": "$(B)", "B": "$(C)", "C": "c", "D": "d"}, "CBAD"),
        ({"A": "$(C)", "B": "$(A)", "C": "c"}, "CAB"),
        ({"A": "$(B)", "B": "$(A)", "C": "c"}, "ABC"),
        ({"C": "$(B)", "A": "$(B)", "B": "$(A)"}, "ABC"),
        ({"A": "$$(B) $(A) $(UNKNOWN)", "B": "b"}, "AB"),
    ],
)
def test_a_variable_follows_those_that_it_refers_to(values, order):
    env = [{"name": name, "value": value} for name, value in values.items()]
    assert "".join(env_of(main_of(render(runtime({}), trainjob(env=env))))) == order


def test_what_needs_a_live_trainjob_is_refused():
    cache = {"initializer": {"dataset": {"storageUri": "cache://a/b"}}}
    assert refusal(trainjob("torchtune-llama3.2-1b", spec=cache)).code == "not-supported"
    assert refusal(runtime({"flux": {}}), trainjob()).code == "not-supported"


@pytest.mark.parametrize("text", ["{{ 7 * 7 }}", "a\nkind: Evil\n---\nb: c", "\ue0000\ue001", "'\" #: &a *a", "1e3"])
def test_what_a_user_wrote_stays_a_value_in_our_templates(text):
    base = runtime(jobs=[replicated(pod={"schedulerName": "volcano"})], gang={"volcano": {}})
    job = trainjob(metadata={"annotations": {"scheduling.volcano.sh/queue-name": text}}, args=[text])
    objects = render(base, job)
    assert only(objects, "PodGroup")["spec"] == {"minMember": 1, "queue": text}
    assert main_of(objects)["args"] == [text]


def test_jobs_share_nothing_and_the_input_is_left_alone():
    documents = [
        mpi_runtime(),
        trainjob(metadata={"name": "a"}, image="a", numNodes=3),
        trainjob(metadata={"name": "b"}),
    ]
    before = copy.deepcopy(documents)
    assert render(*documents)[3:] == render(documents[0], documents[2])
    assert documents == before


def test_the_webhooks_defaults_are_written_out_and_a_runtimes_own_values_stand():
    def written(**jobset):
        spec = only(render(runtime(**jobset), trainjob()), "JobSet")["spec"]
        return {field: spec[field] for field in ("successPolicy", "startupPolicy", "network")}

    assert written() == {
        "successPolicy": {"operator": "All"},
        "startupPolicy": {"startupPolicyOrder": "AnyOrder"},
        "network": {"enableDNSHostnames": True, "publishNotReadyAddresses": True},
    }
    own = {"successPolicy": {"operator": "Any"}, "startupPolicy": {"startupPolicyOrder": "InOrder"}}
    assert written(**own, network={"publishNotReadyAddresses": False}) == {
        **own,
        "network": {"enableDNSHostnames": True, "publishNotReadyAddresses": False},
    }
