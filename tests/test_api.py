"""The Python function renders as the command does."""

import subprocess
import sys

import pytest
import yaml

import trainrender
from tests.manifests import dump, trainjob

JOB = dump(trainjob("torch-distributed"))


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (None, None),
        (3, None),
        ([{"a": object()}], None),
        (b"\xff", None),
        ([{"a": 10**5000}], None),
        (JOB, {"namespace": "a"}),
        (JOB, trainrender.Options(ssh_keys="none")),
    ],
)
def test_the_function_never_raises_on_bad_input(source, options):
    result = trainrender.render([7] if source is None else source, options)
    assert (result.ok, result.objects) == (False, [])


def test_the_function_leaves_pyyaml_as_it_is():
    script = "import re; from trainrender import render; import yaml; print(re.sub(yaml.reader.Reader.NON_PRINTABLE, '', 'a' + chr(1)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "a\n"
    assert {"render", "Result"} <= set(dir(trainrender))


def test_objects_are_plain_data_and_an_unquoted_word_keeps_its_meaning():
    result = trainrender.render("{apiVersion: v1, kind: Pod, spec: {hostPID: yes, args: [n, 'no']}}")
    assert yaml.safe_load(yaml.safe_dump(result.objects))[0]["spec"] == {"hostPID": "yes", "args": ["n", "no"]}
    assert result.to_yaml().endswith('spec:\n  args:\n  - n\n  - "no"\n  hostPID: yes\n')
    objects, findings = result
    assert result == trainrender.Result(objects=objects, findings=findings)
