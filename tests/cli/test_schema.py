"""schema prints what an editor needs."""

import json
import re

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


def fields(schema, path=()):
    for key, field in schema.get("items", schema).get("properties", {}).items():
        yield (*path, key), field
        yield from fields(field, (*path, key))


@pytest.mark.parametrize("kind", ["TrainJob", "TrainingRuntime", "RenderConfig"])
def test_every_field_of_ours_has_help(kind, cli):
    described = dict(fields(json.loads(cli("schema", kind).out)))
    assert len(described) > 20
    assert [path for path, field in described.items() if not field.get("description")] in (
        [],
        [("metadata", "annotations")],
    )


def test_every_annotation_that_a_user_writes_has_help(cli):
    documented = set(
        re.findall(
            r"(?m)^\| `(trainrender/[a-z-]+)[^|]*\| (?:job|runtime)", (ROOT / "docs/reference/cli.md").read_text()
        )
    )
    schemas = (json.loads(cli("schema", kind).out) for kind in ("TrainJob", "TrainingRuntime"))
    assert {
        path[2]
        for schema in schemas
        for path, _ in fields(schema)
        if path[:2] == ("metadata", "annotations") and path[2:]
    } == documented
