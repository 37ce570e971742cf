"""An object that a job names must reach the job's namespace."""

import pytest

from tests.manifests import attempt, only, patched, trainjob

MOUNTS = patched({"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "ckpt"}}]})


@pytest.mark.parametrize(
    ("metadata", "namespace", "codes"),
    [
        ({"name": "ckpt"}, "ml", ["no-namespace"]),
        ({"name": "ckpt"}, None, []),
        ({"name": "ckpt", "namespace": "ml"}, "ml", []),
        ({"name": "other"}, "ml", []),
    ],
)
def test_a_claim_without_one_gets_a_note_and_stays_as_it_is(metadata, namespace, codes):
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata}
    jobs = [trainjob("torch-distributed", {"name": name}, MOUNTS) for name in "ab"]
    result = attempt(*jobs, claim, namespace=namespace)
    assert [found.code for found in result.findings] == codes
    assert only(result.objects, "PersistentVolumeClaim") == claim
