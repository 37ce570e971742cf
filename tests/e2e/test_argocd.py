"""Argo CD can't run here. This is its plugin's command, with the real kustomize, and its health check under Lua."""

import pytest

from tests.e2e.hosts import argocd, copy_example
from tests.e2e.tools import program, run
from tests.manifests import ROOT, SEED, dump, load, main_of, only, replicated, runtime, trainjob


def test_the_example(tmp_path):
    objects = load(argocd(copy_example("argocd", tmp_path) / "app", TRAINRENDER_SSH_SEED=SEED).stdout)
    assert [(item["kind"], item["metadata"]["namespace"]) for item in objects] == [
        (kind, "ml") for kind in ("Secret", "ConfigMap", "JobSet")
    ]


@pytest.mark.parametrize("name", ["team-mpi", "mpi-distributed"])
def test_a_prefix_that_renames_the_runtime_still_finds_it(name, tmp_path):
    example = copy_example("kustomize", tmp_path)
    for path in (example / "base/job.yaml", example / "base/runtime.yaml"):
        path.write_text(path.read_text().replace("team-mpi", name).replace("2222", "2022"))
    (example / "dev/kustomization.yaml").write_text("namePrefix: dev-\nresources: [../base]\n")
    objects = load(argocd(example / "dev", TRAINRENDER_SSH_SEED=SEED).stdout)
    assert only(objects, "JobSet")["metadata"]["name"] == "dev-train"
    assert main_of(objects)["readinessProbe"]["tcpSocket"]["port"] == 2022  # so not the bundled one


def test_a_failure_of_kustomize_is_passed_on(tmp_path):
    (tmp_path / "outside.txt").write_text("private")
    (tmp_path / "app").mkdir()
    (tmp_path / "app/kustomization.yaml").write_text("configMapGenerator: [{name: a, files: [../outside.txt]}]\n")
    done = argocd(tmp_path / "app", code=1, ARGOCD_APP_SOURCE_PATH=".")
    assert done.stdout == ""
    assert "kustomize failed" in done.stderr


def test_the_patches_apply_to_argo_cd(folder):
    server = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: argocd-repo-server}, spec: {template: {spec: {containers: [{name: server}]}}}}"
    patches = {
        name: (ROOT / "integrations/argocd" / name).read_text()
        for name in ("repo-server-patch.yaml", "health-patch.yaml")
    }
    folder(
        {
            **patches,
            "argo.yaml": f"---\n{server}\n---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: argocd-cm}}}}\n",
        }
    )
    folder({"kustomization.yaml": f"resources: [argo.yaml]\npatches: {[{'path': name} for name in patches]}\n"})
    objects = load(run(program("kustomize"), "build").stdout)
    assert {
        container["name"] for container in only(objects, "Deployment")["spec"]["template"]["spec"]["containers"]
    } == {"server", "trainrender"}
    assert len(only(objects, "ConfigMap")["data"]) == 1


@pytest.mark.parametrize(
    ("status", "health"),
    [
        ("nil", "Progressing"),
        ("{}", "Progressing"),
        ('{conditions = {{type = "Suspended", status = "False"}}}', "Progressing"),
        ('{conditions = {{type = "Suspended", status = "True"}}}', "Suspended"),
        ('{conditions = {{type = "Suspended", status = "False"}, {type = "Completed", status = "True"}}}', "Healthy"),
        (
            '{conditions = {{type = "Suspended", status = "True"}, {type = "Failed", status = "True", message = "m"}}}',
            "Degraded",
        ),
    ],
)
def test_the_health_check(status, health):
    (check,) = load((ROOT / "integrations/argocd/health-patch.yaml").read_text())[0]["data"].values()
    script = f"obj = {{status = {status}}}\nlocal function check()\n{check}\nend\nprint(check().status)"
    assert run(program("lua5.1"), "-", stdin=script).stdout == f"{health}\n"


@pytest.mark.parametrize(
    ("rename", "other", "found"),
    [
        ("namePrefix: torch-", "gpu", True),
        ("namePrefix: p-", "torch-gpu", True),
        ("nameSuffix: -gpu", "torch-gpu", False),
    ],
)
def test_a_rename_never_gives_the_wrong_runtime(rename, other, found, folder):
    runtimes = [
        runtime(jobs=[replicated(container={"image": name})], metadata={"name": name}) for name in ("torch", other)
    ]
    root = folder(
        {
            "app/all.yaml": dump(*runtimes, trainjob(other)),
            "app/kustomization.yaml": f"{rename}\nresources: [all.yaml]\n",
        }
    )
    done = argocd(root / "app", code=0 if found else 1)
    assert main_of(load(done.stdout))["image"] == other if found else "before it was renamed" in done.stderr
