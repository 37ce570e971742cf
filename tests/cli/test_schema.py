"""schema prints what an editor needs."""

import json

import jsonschema
import pytest

from tests.manifests import ROOT, load


@pytest.mark.parametrize(
    ("kind", "sample"),
    [("TrainJob", "examples/patches/job.yaml"), ("clustertrainingruntime", "runtimes/mpi-distributed.yaml")],
)
def test_a_schema_serves_an_editor(kind, sample, cli):
    schema, document = json.loads(cli("schema", kind).out), load((ROOT / sample).read_text())[-1]
    jsonschema.validate(document, schema)
    document["spec"]["typo"] = 1
    with pytest.raises(jsonschema.ValidationError, match="typo"):
        jsonschema.validate(document, schema)
