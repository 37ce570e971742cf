"""On a real API server, a second apply conflicts with Kueue's edits just where the note says. The edits are imitated."""

import json

import pytest

from tests.manifests import attempt, dump, patched, pod_of, runtime, trainjob

TERM = {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["gpu"]}]}
AFFINITY = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [TERM]}}}


@pytest.mark.parametrize(
    ("pod", "conflicts"),
    [
        ({"nodeSelector": {"pool": "gpu"}}, True),
        ({"tolerations": [{"key": "pool"}]}, True),
        ({"affinity": AFFINITY}, False),
    ],
)
def test_the_note_marks_the_jobs_that_a_second_apply_would_refuse(pod, conflicts, cluster):
    metadata = {"namespace": cluster.new_namespace(), "labels": {"kueue.x-k8s.io/queue-name": "gpu"}}
    result = attempt(runtime(), trainjob(metadata=metadata, spec=patched(pod)))

    def send(objects, *command, code=0):
        return cluster.kubectl(*command, "--filename=-", "--output=json", stdin=dump(*objects), code=code)

    live = [json.loads(send(result.objects, "apply", "--server-side").stdout)]
    pod_of(live).setdefault("nodeSelector", {})["flavor"] = "spot"
    pod_of(live).setdefault("tolerations", []).append({"key": "spot"})
    send(live, "replace", "--field-manager=kueue")
    again = send(result.objects, "apply", "--server-side", code=int(conflicts))
    if conflicts:
        assert 'conflict with "kueue"' in again.stderr
    else:
        assert pod_of([json.loads(again.stdout)]) == pod_of(live)
    assert [found.code for found in result.findings] == (["kueue-reapply"] if conflicts else [])
