"""The edits that diff calls refused are those that the real API server refuses."""

import json

import pytest

from tests.e2e.cluster import path_of
from tests.objects import EDIT_IDS, EDITS, STORAGE, edited


@pytest.fixture(scope="module", autouse=True)
def _storage_class(cluster):
    cluster.create(STORAGE | {"metadata": {"name": "growing"}, "allowVolumeExpansion": True})


@pytest.mark.parametrize(("item", "field", "value", "is_refused"), EDITS, ids=EDIT_IDS)
def test_an_edit(item, field, value, is_refused, cluster):
    name = cluster.new_namespace()
    item = item | {"metadata": {"name": name}}
    path = f"{path_of(item['apiVersion'], item['kind'], name)}/{name}"

    def apply(version):
        return cluster.request("PATCH", f"{path}?fieldManager=test", version, "apply-patch+yaml")

    assert apply(item)[0] == 201
    if item["kind"] == "PersistentVolumeClaim":  # as a claim in use is
        bound = {"status": {"phase": "Bound", "capacity": item["spec"]["resources"]["requests"]}}
        assert cluster.request("PATCH", f"{path}/status", bound, "merge-patch+json")[0] == 200
    status, text = apply(edited(item, field, value))
    assert status == (422 if is_refused else 200), json.loads(text).get("message")
