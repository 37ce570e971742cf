"""Only a Kubernetes object may pass through."""

import pytest

from tests.manifests import refusal, trainjob


@pytest.mark.parametrize("field", ["kind", "apiVersion"])
def test_a_skipped_job_must_still_be_an_object(field):
    job = trainjob(metadata={"annotations": {"trainrender/skip": "true"}})
    del job[field]
    assert refusal(job).code == "not-kubernetes"
