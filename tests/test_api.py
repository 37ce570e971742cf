"""The Python function renders as the command does."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pydantic
import pytest
import yaml
from kubeflow_trainer_api import models

import trainrender
from tests.manifests import ROOT, dump, load, trainjob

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


def test_it_takes_a_path_or_a_list_of_them(cli):
    folder = ROOT / "examples/gang"
    expected = cli("render", folder).out
    assert trainrender.render(folder).to_yaml() == trainrender.render(sorted(folder.iterdir())).to_yaml() == expected
    (missing,) = trainrender.render(Path("missing.yaml")).findings
    assert (missing.code, missing.file) == ("unreadable", "missing.yaml")


def test_it_takes_the_models_of_trainers_own_package():
    job = trainjob(
        "torch-distributed", numNodes=2, resourcesPerNode={"limits": {"cpu": "4"}}, env=[{"name": "A", "value": "1"}]
    )
    model = models.TrainerV1alpha1TrainJob.from_dict(job)
    expected = trainrender.render(job).objects
    assert trainrender.render(model).objects == trainrender.render([model]).objects == expected != []
    base = load((ROOT / "runtimes/mpi-distributed.yaml").read_text())[0]
    both = [models.TrainerV1alpha1ClusterTrainingRuntime.from_dict(base), trainjob("mpi-distributed")]
    options = trainrender.Options(bundled_runtimes=False, ssh_keys="external")
    assert trainrender.render(both, options).objects == trainrender.render([base, both[1]], options).objects != []


@pytest.mark.parametrize("source", ["jobs/sft.yaml", ["jobs"]])
def test_a_file_name_in_a_string_is_told_to_be_a_path(source):
    (found,) = trainrender.render(source).findings
    assert "pathlib.Path" in found.fix


def test_it_takes_any_object_with_model_dump():
    job = trainjob("torch-distributed")

    class Pydantic(pydantic.BaseModel):
        api_version: str = pydantic.Field(alias="apiVersion")
        kind: str
        metadata: dict
        spec: dict

    for model in (Pydantic(**job), SimpleNamespace(model_dump=lambda: job)):
        assert trainrender.render(model).objects == trainrender.render(job).objects != []
