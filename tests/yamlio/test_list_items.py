"""An item of a List or ResourceList keeps its value, however its lines are laid out."""

import pytest

from tests.manifests import load

FIRST = "- apiVersion: v1  # why\n  kind: First\n"
LAYOUTS = {
    "brace at the margin": '- {\n  "apiVersion": "v1", "kind": "A", "data": {"a": "b"}\n}\n',
    "inner brace at the margin": "- apiVersion: v1\n  kind: A\n  data: {\n  a: b\n}\n",
    "text at the margin": '- apiVersion: v1\n  kind: A\n  text: "a\nb"\n',
    "dash in a string": '- apiVersion: v1\n  kind: A\n  text: "a\n- b"\n',
    "hash in a string": '- apiVersion: v1\n  kind: A\n  text: "a\n# b"\n',
    "marker in a string": '- apiVersion: v1\n  kind: A\n  text: "a\n  --- b"\n',
    "dash alone": "-\n  # note\n  apiVersion: v1\n  kind: A\n",
    "kept blank line": "- apiVersion: v1\n  kind: A\n  text: |+\n    a\n\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("after", ["", FIRST.replace("First", "Last"), "metadata: {}\n"])
@pytest.mark.parametrize("kind", ["List", "ResourceList"])
def test_an_item_keeps_its_value_and_its_neighbour_its_comment(kind, after, layout, cli):
    text = f"apiVersion: v1\nkind: {kind}\nitems:\n{FIRST}{LAYOUTS[layout]}{after}"
    run = cli(stdin=text)
    printed = load(run.out) if kind == "List" else load(run.out)[0]["items"]
    assert (run.code, printed) == (0, load(text)[0]["items"])
    assert "# why" in run.out
