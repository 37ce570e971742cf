"""For a queued job, diff gives the verdict that holds once it is admitted, or says what that depends on."""

import json

import pytest

from tests.manifests import dump, patched, runtime, trainjob

QUEUE = {"kueue.x-k8s.io/queue-name": "gpu"}
LABELLED = QUEUE | {"team": "a"}
SELECTOR, TOLERATION = patched({"nodeSelector": {"a": "b"}}), patched({"tolerations": [{"key": "a"}]})
SUSPENDED = {"suspend": True}


@pytest.mark.parametrize(
    ("old", "new", "verdict", "caveat"),
    [
        ((QUEUE, {}), (LABELLED, {}), "in-place", ""),
        ((QUEUE, SUSPENDED), (QUEUE, {}), "in-place", ""),
        (({}, SELECTOR), ({"team": "a"}, SELECTOR), "in-place", ""),
        ((QUEUE, SELECTOR), (LABELLED, SELECTOR), "in-place", "adds to the pods' nodeSelector,"),
        ((QUEUE, TOLERATION), (LABELLED, TOLERATION), "in-place", "adds to the pods' tolerations,"),
        ((QUEUE, {}), (QUEUE, SUSPENDED), "refused", "deactivating its Workload"),
        ((QUEUE, SUSPENDED), (LABELLED, SUSPENDED), "refused", "deactivating its Workload"),
        ((QUEUE, SUSPENDED), (QUEUE, SELECTOR), "refused", ""),
        ((QUEUE, {}), ({"kueue.x-k8s.io/queue-name": "other"}, SUSPENDED), "refused", ""),
    ],
)
def test_every_format_has_the_verdict_and_its_caveat(old, new, verdict, caveat, cli, folder):
    for name, (labels, spec) in (("old", old), ("new", new)):
        folder({f"{name}.yaml": dump(runtime(), trainjob(metadata={"labels": labels}, spec=spec))})
    as_json, *others = (
        cli("diff", "old.yaml", "new.yaml", "--fail-on=refused", f"--format={name}")
        for name in ("json", "text", "markdown")
    )
    (job,) = json.loads(as_json.out)["jobs"]
    assert (job["verdict"], as_json.code, "caveat" in job) == (verdict, int(verdict == "refused"), bool(caveat))
    assert caveat in job.get("caveat", "")
    for run in others:
        assert job["caveat"] in run.out if caveat else "Kueue" not in run.out


@pytest.mark.parametrize("spec", [SUSPENDED, SELECTOR])
def test_a_job_that_has_not_changed_is_not_listed(spec, cli, folder):
    folder({"a.yaml": dump(runtime(), trainjob(metadata={"labels": QUEUE}, spec=spec))})
    assert cli("diff", "a.yaml", "a.yaml")[:2] == (0, "0 in place, 0 refused, 0 started anew, 0 removed\n")
