"""One example, through every host."""

import shutil

import pytest

from tests.e2e import hosts
from tests.e2e.tools import run
from tests.manifests import ROOT, SEED, load

JOB = (ROOT / "examples/pre-commit/jobs/job.yaml").read_text()


def applied(objects):
    kept = (
        item
        for item in objects
        if item["kind"] != "Secret"
        and "config.kubernetes.io/local-config" not in item["metadata"].get("annotations", ())
    )
    return sorted(kept, key=lambda item: item["kind"])


def through_kustomize(folder, _):
    shutil.copy(ROOT / "examples/kustomize/trainrender/render.yaml", folder)
    (folder / "kustomization.yaml").write_text("resources: [job.yaml]\ntransformers: [render.yaml]\n")
    return load(hosts.kustomize(folder).stdout)


def through_kpt(folder, _):
    hosts.kpt("eval", "--exec", "trainrender", cwd=folder)
    return hosts.objects_in(folder)


def through_argocd(folder, _):
    return load(hosts.argocd(folder, TRAINRENDER_SSH_SEED=SEED).stdout)


def through_pre_commit(folder, home):
    repository = hosts.pre_commit_repository(folder)
    hosts.pre_commit(repository, home, code=1)
    return hosts.objects_in(repository / "rendered")


@pytest.mark.parametrize("through", [through_kustomize, through_kpt, through_argocd, through_pre_commit])
def test_a_host_gives_what_standard_input_does(through, tmp_path, pre_commit_home):
    (tmp_path / "job.yaml").write_text(JOB)
    plain = applied(load(run("trainrender", stdin=JOB, env=hosts.environment()).stdout))
    assert [item["kind"] for item in plain] == ["ConfigMap", "JobSet"]
    assert applied(through(tmp_path, pre_commit_home)) == plain
