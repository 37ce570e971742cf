"""On a real API server, a second apply undoes Kueue's edits just where the note says. The edits are imitated."""

import json

import pytest

from tests.manifests import attempt, dump, patched, pod_of, runtime, trainjob

TERM = {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["gpu"]}]}
AFFINITY = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [TERM]}}}


@pytest.mark.parametrize(
    ("pod", "undone"),
    [
        ({"nodeSelector": {"pool": "gpu"}}, True),
        ({"tolerations": [{"key": "pool"}]}, True),
        ({"affinity": AFFINITY}, False),
    ],
)
def test_the_note_marks_the_jobs_that_a_second_apply_would_change(pod, undone, cluster):
    metadata = {"namespace": cluster.new_namespace(), "labels": {"kueue.x-k8s.io/queue-name": "gpu"}}
    result = attempt(runtime(), trainjob(metadata=metadata, spec=patched(pod)))

    def send(objects, *command):
        return [json.loads(cluster.kubectl(*command, "--filename=-", "--output=json", stdin=dump(*objects)).stdout)]

    live = send(result.objects, "apply", "--server-side")
    pod_of(live).setdefault("nodeSelector", {})["flavor"] = "spot"
    pod_of(live).setdefault("tolerations", []).append({"key": "spot"})
    admitted = send(live, "replace", "--field-manager=kueue")
    again = send(result.objects, "apply", "--server-side", "--force-conflicts")
    assert (pod_of(again) != pod_of(admitted)) == undone
    assert [found.code for found in result.findings] == (["kueue-reapply"] if undone else [])
