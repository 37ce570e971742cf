import pytest

from tests.e2e.hosts import copy_example, environment, kustomize
from tests.e2e.tools import program, run
from tests.manifests import ROOT, env_of, load, main_of, only, pod_of


@pytest.fixture
def example(tmp_path):
    return copy_example("kustomize", tmp_path)


def test_the_example_has_the_shipped_configurations(example):
    assert (example / "base/configurations.yaml").read_text() == (
        ROOT / "integrations/kustomize/configurations.yaml"
    ).read_text()


@pytest.mark.parametrize(
    ("overlay", "name", "tag", "nodes"), [("dev", "dev-train", "latest", 2), ("prod", "train-v2", "2.0", 4)]
)
def test_an_overlay_renames_before_we_render(overlay, name, tag, nodes, example):
    objects = load(kustomize(example / overlay).stdout)
    assert [(item["kind"], item["metadata"]["namespace"]) for item in objects] == [
        (kind, overlay) for kind in ("ConfigMap", "ConfigMap", "JobSet")
    ]
    settings, hostfile = sorted(objects[:2], key=lambda item: "hostfile" in item["data"])
    assert hostfile["data"]["hostfile"].splitlines()[nodes - 1 :] == [f"{name}-launcher-0-0 slots=1"]
    assert (
        pod_of(objects, "launcher")["volumes"][1]["configMap"]["name"]
        == hostfile["metadata"]["name"]
        == f"{name}-mpi-hostfile"
    )
    assert main_of(objects)["image"] == f"example.com/train:{tag}"
    assert env_of(main_of(objects))["EPOCHS"]["configMapKeyRef"]["name"] == settings["metadata"]["name"]
    assert len(settings["metadata"]["name"].rpartition("-")[2]) == 10  # its hash survived us
    assert only(objects, "JobSet")["metadata"]["annotations"] == {"trainrender/source": f"TrainJob/{name}"}


def test_the_validator_finds_a_rename_after_us(example):
    (example / "late").mkdir()
    (example / "late/validate.yaml").write_text((example / "prod/validate.yaml").read_text())
    (example / "late/kustomization.yaml").write_text("namePrefix: x-\nresources: [../dev]\n")
    renamed = kustomize(example / "late").stdout
    assert (
        "was rendered as dev-train" in run("trainrender", "validate", stdin=renamed, env=environment(), code=1).stderr
    )
    for field in ("transformers", "validators"):
        (example / "late/kustomization.yaml").write_text(
            f"namePrefix: x-\nresources: [../dev]\n{field}: [validate.yaml]\n"
        )
        assert "[renamed-output]" in kustomize(example / "late", code=1).stderr


def test_under_validators_a_good_build_passes_once_the_function_is_a_transformer_too(example):
    """kustomize compares line numbers to see whether a validator changed anything, so alone there even `cat` fails."""
    wanted = kustomize(example / "prod").stdout
    with open(example / "prod/kustomization.yaml", "a") as file:
        file.write("validators: [validate.yaml]\n")
    assert kustomize(example / "prod").stdout == wanted


def test_use_as_a_generator_is_explained(example):
    path = example / "dev/kustomization.yaml"
    path.write_text(path.read_text().replace("transformers:", "generators:"))
    assert "list it under `transformers:`" in kustomize(example / "dev", code=1).stderr


def test_an_error_fails_the_build(example):
    path = example / "base/job.yaml"
    path.write_text(path.read_text().replace("numNodes", "numNode"))
    assert "did you mean numNodes?" in kustomize(example / "dev", code=1).stderr


def test_kubectl_kustomize_can_be_piped_in(example):
    built = run(program("kubectl"), "kustomize", example / "base").stdout
    assert (
        only(load(run("trainrender", stdin=built, env=environment()).stdout), "JobSet")["metadata"]["name"] == "train"
    )
