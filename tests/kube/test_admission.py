"""What JobSet's webhook would refuse is an error."""

import pytest

from tests.manifests import (
    codes,
    mpi_runtime,
    refusal,
    replicated,
    runtime,
    trainjob,
)


@pytest.mark.parametrize(
    ("jobset", "path"),
    [
        ({"network": {"subdomain": "a.b"}}, "network.subdomain"),
        ({"managedBy": "me"}, "managedBy"),
        ({"coordinator": {"replicatedJob": "node", "podIndex": 1}}, "coordinator.podIndex"),
        ({"failurePolicy": {"rules": [{"name": "a-b", "action": "FailJobSet"}]}}, "failurePolicy.rules[0].name"),
        (
            {"failurePolicy": {"rules": [{"name": "a", "action": "FailJobSet", "onJobFailureReasons": ["Oops"]}]}},
            "failurePolicy.rules[0].onJobFailureReasons[0]",
        ),
        ({"failurePolicy": {"restartStrategy": "InPlaceRestart"}}, "failurePolicy.restartStrategy"),
        (
            {"jobs": [replicated(dependsOn=[{"name": "node", "status": "Ready"}])]},
            "replicatedJobs[0].dependsOn[0].name",
        ),
        ({"jobs": [replicated(), replicated("Two", None)]}, "replicatedJobs[1].name"),
        (
            {
                "volumeClaimPolicies": [
                    {
                        "templates": [
                            {
                                "metadata": {"name": "a"},
                                "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": 1}}},
                            }
                        ]
                    }
                ]
            },
            "volumeClaimPolicies[0].templates[0].metadata.name",
        ),
    ],
)
def test_what_jobsets_webhook_refuses(jobset, path):
    assert refusal(runtime(**jobset), trainjob(spec={"activeDeadlineSeconds": 1})).path == f"spec.template.spec.{path}"


@pytest.mark.parametrize(
    ("base", "metadata", "nodes", "longest"),
    [
        (runtime(), {}, 11, 47),
        (mpi_runtime(), {}, 2, 44),
        (runtime(coordinator={"replicatedJob": "node"}), {}, 2, 26),
        (runtime(), {"annotations": {"trainrender/name-hash": "true"}}, 2, 42),
    ],
)
def test_a_long_name_is_told_the_longest_that_fits(base, metadata, nodes, longest):
    assert codes(base, trainjob(metadata={**metadata, "name": "a" * longest}, numNodes=nodes)) == []
    assert refusal(base, trainjob(metadata={**metadata, "name": "a" * 70}, numNodes=nodes)).fix.endswith(f" {longest}")
    assert (
        refusal(base, trainjob(metadata={**metadata, "name": "a" * (longest + 1)}, numNodes=nodes)).code
        == "name-too-long"
    )


@pytest.mark.parametrize(("limits", "words"), [({}, "not none"), ({"nvidia.com/gpu": 4}, "not 4")])
def test_a_gpu_request_needs_an_equal_limit(limits, words):
    found = refusal(runtime(), trainjob(resourcesPerNode={"requests": {"nvidia.com/gpu": 2}, "limits": limits}))
    assert (found.code, found.message.endswith(words)) == ("conflicting-fields", True)
