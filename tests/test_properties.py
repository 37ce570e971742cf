"""Seeded and quick. HYPOTHESIS_PROFILE=long searches further."""

import json

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import trainrender
from tests import awkward
from tests.manifests import ROOT, attempt, dump, load, runtime, trainjob
from tests.mutations import BUSY_JOBSET, REMOVE, REPEAT, mutated, places
from trainrender.inputs.kinds import KINDS
from trainrender.inputs.trainjob.schemas import TRAINJOB, runtime_schema
from trainrender.kube.normalize import normalize
from trainrender.kube.schema_faults import schema_faults

SCHEMAS = {name: kind.planner.schema for name, kind in KINDS.items()}
MANY = settings(max_examples=max(settings().max_examples, 800))
scalars = st.one_of(
    awkward.strings, st.none(), st.booleans(), st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False)
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward.strings, inner, max_size=3),
    max_leaves=8,
)

CASES = [
    load(path.with_name("input.yaml").read_text())
    for path in sorted((ROOT / "tests/conformance").rglob("expected.yaml"))
]
CASES += [
    [{**runtime(), "spec": {"podGroupPolicy": {"volcano": {}}, "template": {"spec": BUSY_JOBSET}}}, trainjob()]
] * 20
CASES += [load(path.read_text()) for path in sorted((ROOT / "examples/legacy").iterdir())] * 3
CHANGES = [
    REMOVE,
    REPEAT,
    ("other",),
    None,
    True,
    0,
    -1,
    2,
    2.0,
    0.5,
    2**31,
    2**70,
    "",
    "node",
    "auto",
    "1Gi",
    "a" * 300,
    [],
    {},
    [None],
    [{}],
    ["a"],
    {"a": None},
    {"name": "a"},
]


@st.composite
def mutants(draw):
    documents = draw(st.sampled_from(CASES))
    path = draw(st.sampled_from([path for path, _ in places(documents) if len(path) > 1]))
    return mutated(documents, path, draw(st.sampled_from(CHANGES)))


@settings(max_examples=max(settings().max_examples, 500))
@given(values)
def test_what_the_writer_writes_is_read_back(value):
    document = {"apiVersion": "v1", "kind": "Any", "value": value}
    text = dump(document)
    for read_back in (trainrender.render(text).objects, [yaml.safe_load(text)], load(text)):
        assert json.dumps(read_back, sort_keys=True) == json.dumps(
            [document], sort_keys=True
        )  # so that 1 is not 1.0 or True


def test_a_very_long_key_is_read_back():
    document = {"apiVersion": "v1", "kind": "Any", "value": [{"é" * 600: {"a": "b"}, "k" * 2000: ["a"]}]}
    assert load(dump(document)) == [document]


@MANY
@given(mutants())
def test_a_mutant_renders_or_gives_findings(documents):
    result = attempt(dump(*documents), ssh_keys="external")
    assert result.ok or (result.objects == [] and all(found.line for found in result.findings))
    assert not result.ok or load(result.to_yaml()) == result.objects


@MANY
@given(mutants())
def test_the_quick_schema_pass_agrees_with_jsonschema(documents):
    for document in documents:
        schema = SCHEMAS.get(str(document.get("kind")), runtime_schema())
        value, fits = normalize(document, schema, overlay=schema is TRAINJOB)
        assert fits == (schema_faults(value, schema) == [])
