"""A JobSet that was rendered without the webhook's defaults has them in the cluster."""

import pytest

from tests.manifests import only, render, runtime, trainjob
from trainrender.kube.updates import changes, is_refused


@pytest.mark.parametrize(
    ("network", "edit", "refused"),
    [
        (None, {}, []),
        ({"subdomain": "a"}, {"network": {"subdomain": "a"}}, []),
        ({"subdomain": "a"}, {"network": {"subdomain": "b"}}, ["subdomain"]),
        ({"enableDNSHostnames": True}, {"network": {"publishNotReadyAddresses": False}}, ["publishNotReadyAddresses"]),
        (None, {"network": {"subdomain": "a"}}, ["network"]),
        (None, {"successPolicy": {"operator": "All", "targetReplicatedJobs": ["node"]}}, ["successPolicy"]),
        (None, {"startupPolicy": {"startupPolicyOrder": "InOrder"}}, ["startupPolicy"]),
    ],
)
def test_only_what_differs_from_the_defaults_is_refused(network, edit, refused):
    new = only(render(runtime(**edit), trainjob()), "JobSet")
    old = {
        **new,
        "spec": {"replicatedJobs": new["spec"]["replicatedJobs"], **({"network": network} if network else {})},
    }
    assert [change.path[-1] for change in changes(old, new) if is_refused(change, old, new)] == refused
