"""A string stays a string, and a number a number, when kubectl or kustomize reads what we write."""

import itertools
import json
import re

import pytest
from hypothesis import given, settings

from tests import awkward
from tests.e2e.tools import program, run
from tests.manifests import dump, render


@pytest.fixture(scope="module")
def document():
    strings = ["".join(pair) for pair in itertools.product(awkward.WORDS, repeat=2)]

    @settings(max_examples=1000)
    @given(awkward.strings)
    def collect(text):
        strings.append(text)

    collect()
    keys = dict.fromkeys(set(awkward.WORDS) - {"<<"}, 1)  # Go's own dumper writes that key as a merge
    spec = {"strings": strings, "keys": keys, "others": [0, -1, 2**53, 0.5, 1e-7, 1.5e300, True, False]}
    return {"apiVersion": "example.com/v1", "kind": "Any", "metadata": {"name": "a"}, "spec": spec}


def through_kubectl(text):
    command = program("kubectl"), "--kubeconfig=/dev/null", "label", "--local", "--filename=-", "a=b", "--output=json"
    return json.loads(run(*command, stdin=text).stdout)["spec"]


def test_kubectl(document):
    assert through_kubectl(dump(document)) == document["spec"]


def test_kustomize(document, folder):
    # kustomize 5.8 can't print these however they were quoted: it passes its own JSON to its YAML reader.
    strings = [text for text in document["spec"]["strings"] if not re.search("[\x7f-\x9f\ufffe\uffff]", text)]
    document = {
        **document,
        "spec": {
            **document["spec"],
            "strings": strings,
            "keys": {key: 1 for key in document["spec"]["keys"] if key not in "\x7f\x85"},
        },
    }
    folder({"any.yaml": dump(document), "kustomization.yaml": "resources: [any.yaml]\n"})
    built = run(program("kustomize"), "build").stdout
    assert render(built)[0]["spec"] == document["spec"]
