"""Nothing in the input can forge a line of a report, steer a terminal or show a Secret's value."""

import json

import pytest

from tests.manifests import dump, load, trainjob

NASTY = "a\x1b[2K\n\r\x85\u2028\u202e\x9bFORGED"


def is_plain(text):
    lines = text.split("\n")
    return "FORGED" in text and all(line.isprintable() and not line.startswith("FORGED") for line in lines)


def other(kind="ConfigMap", name="a", annotations=None, **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "annotations": annotations or {}}, **fields}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([], [other(name=NASTY)]),
        ([], [other(kind=NASTY)]),
        ([other(data={})], [other(data={NASTY: "a"})]),
        ([other(data={"a": "b"})], [other(data={"a": NASTY})]),
        ([other(env=[{"name": "a"}])], [other(env=[{"name": NASTY}])]),
        ([trainjob("torch-distributed")], [trainjob("torch-distributed", args=[NASTY])]),
    ],
)
def test_diff(old, new, cli, folder):
    folder({"old.yaml": dump(*old), "new.yaml": dump(*new)})
    assert is_plain(cli("diff", "old.yaml", "new.yaml").out)


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_explain(form, cli, folder):
    folder({f"jobs/{NASTY}.yaml": dump(trainjob("torch-distributed"))})
    assert is_plain(cli("explain", "jobs", "--format", form).out)


@pytest.mark.parametrize("form", ["text", "github", "json"])
def test_findings(form, cli, folder):
    folder({f"jobs/{NASTY}.yaml": dump(trainjob("torch-distributed", {"name": NASTY}, **{NASTY: 1}))})
    run = cli("validate", "jobs", "--format", form)
    assert is_plain(run.out + run.err)
    assert "%0A" not in run.out


def test_the_results_that_kpt_prints(cli):
    job = trainjob("torch-distributed", {"name": NASTY}, **{NASTY: 1})
    results = load(cli(stdin=dump({"kind": "ResourceList", "items": [job]})).out)[0]["results"]
    texts = [text for each in results for text in (each["message"], each["field"]["path"], each["resourceRef"]["name"])]
    assert is_plain("\n".join(texts))


def secret(value):
    return other("Secret", stringData={"password": value})


COPIES = {
    "annotation": lambda value: other("Secret", annotations={"kapp.k14s.io/original": json.dumps(secret(value))}),
    "encoded annotation": lambda value: other("Secret", annotations={"example.com/applied": value}),
    "annotation of another object": lambda value: other(annotations={"copy": json.dumps(secret(value))}),
    "text in another object": lambda value: other(data={"secret.yaml": dump(secret(value))}),
    "inside another object": lambda value: other("Template", objects=[secret(value), value[-3:]]),
}


@pytest.mark.parametrize("copy", COPIES)
@pytest.mark.parametrize("was_there", [True, False])
def test_diff_shows_no_copy_of_a_secret(copy, was_there, cli, folder):
    old, new = COPIES[copy]("hunter2-old"), COPIES[copy]("hunter2-new")
    folder({"old.yaml": dump(old if was_there else other(new["kind"])), "new.yaml": dump(new)})
    run = cli("diff", "old.yaml", "new.yaml")
    assert (run.code, " -> " in run.out, "hunter2" in run.out + run.err) == (1, True, False)
