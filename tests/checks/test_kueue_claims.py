"""Kueue admits no job whose pods name a ResourceClaim."""

from tests.manifests import attempt, codes, dump, legacy, replicated, runtime, trainjob
from tests.repositories import locked_config

QUEUED = {"labels": {"kueue.x-k8s.io/queue-name": "lab"}}


def claiming(field="resourceClaimName"):
    return {"resourceClaims": [{"name": "card", field: "card"}]}


def base(field="resourceClaimName"):
    return runtime({}, [replicated(pod=claiming(field))])


def test_a_queued_job_with_a_named_claim_gets_a_warning():
    (found,) = attempt(base(), trainjob(metadata=QUEUED)).findings
    assert (found.code, found.severity, found.kind) == ("kueue-named-claim", "warning", "ClusterTrainingRuntime")
    assert found.path.endswith("resourceClaims[0].resourceClaimName")
    assert "resourceClaimTemplateName" in found.fix


def test_a_template_or_a_job_without_a_queue_gets_none():
    assert codes(base("resourceClaimTemplateName"), trainjob(metadata=QUEUED)) == codes(base(), trainjob()) == []


def test_any_job_of_any_kind_counts():
    side = runtime({}, [replicated(), replicated("data", None, claiming())])
    assert codes(side, trainjob(metadata=QUEUED)) == ["kueue-named-claim"]
    job = legacy("PyTorchJob", pod=claiming(), Master=1)
    job["metadata"] |= QUEUED
    assert codes(job) == ["kueue-named-claim"]


def test_a_locked_job_that_joins_a_queue_gets_it(cli, folder):
    folder({"trainrender.yaml": locked_config(), "runtime.yaml": dump(base()), "jobs/a.yaml": dump(trainjob())})
    assert cli("build", "--strict").code == 0
    folder({"jobs/a.yaml": dump(trainjob(metadata=QUEUED))})
    assert "[kueue-named-claim]" in cli("build").err
