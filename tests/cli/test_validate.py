"""With a seed, validate passes just what render passes."""

import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.manifests import dump, legacy, trainjob
from tests.repositories import config

SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ secret_name }}\n"
OTHER = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "mine"}}
TEMPLATES = {
    "ssh-secret.yaml.j2": [
        SECRET,
        SECRET.replace("secret_name", "no_such_name"),
        SECRET.replace("secret_name", "name"),
        SECRET + "a: {{ no_such_name if 'BEGIN' in private_key }}",
        f"{SECRET}---\n{dump(OTHER)}",
    ],
    "hostfile.j2": ["{{ hosts }}", "{{ 1 / 0 }}"],
    "objects/a.yaml.j2": ["", dump(OTHER)],
}
DOCUMENTS = [
    dump(OTHER),
    dump(trainjob("torch-distributed", {"name": "torch"})),
    dump(trainjob("mpi-distributed")),
    dump(legacy("MPIJob", Launcher=1, Worker=2)),
    dump({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "demo-mpi-ssh-auth"}}),
    "apiVersion: trainer.kubeflow.org/v1alpha1\nkind: TrainJob\nmetadata: {name: a, annotations: &a {a: b}, labels: *a}\nspec: {runtimeRef: {name: jax-distributed}}\n",
]


@settings(max_examples=max(settings().max_examples // 2, 50))
@given(
    templates=st.fixed_dictionaries({}, optional={name: st.sampled_from(texts) for name, texts in TEMPLATES.items()}),
    documents=st.lists(st.sampled_from(DOCUMENTS), min_size=1, max_size=3, unique=True),
    flags=st.lists(
        st.sampled_from(["--strict", "--ssh-keys=external", "--ssh-keys=derived", "--ssh-keys=random"]), max_size=2
    ),
    in_package=st.booleans(),
)
def test_validate_agrees_with_render(templates, documents, flags, in_package, cli, folder, seeded):
    shutil.rmtree("t", ignore_errors=True)
    folder({"t/.keep": "", **{f"t/{name}": text for name, text in templates.items()}})
    items = "".join("- " + text.strip().replace("\n", "\n  ") + "\n" for text in documents)
    text = f"kind: ResourceList\nitems:\n{items}" if in_package else "---\n".join(documents)
    render, validate = (cli(command, "--templates=t", *flags, stdin=text) for command in ("render", "validate"))
    assert (validate.code, validate.err) == (render.code, render.err)


@pytest.mark.parametrize("command", ["validate", "explain", "ssh-secret"])
def test_with_no_input_the_project_in_the_working_folder_is_meant(command, folder):
    folder({"trainrender.yaml": config(paths=["jobs"]), "jobs/a.yaml": dump(trainjob("torch-distributed", numNode=2))})
    primary, terminal = os.openpty()

    def code(**stdin):
        return subprocess.run([sys.executable, "-m", "trainrender", command], capture_output=True, **stdin).returncode

    assert [code(stdin=subprocess.DEVNULL), code(stdin=terminal), code(input=b"")] == [1, 1, 0]
    os.close(primary)
    os.close(terminal)
