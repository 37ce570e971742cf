"""A legacy job that the real kustomize renames still uses its former name for what its operator made."""

import shutil

import pytest

from tests.e2e.hosts import argocd, environment, kustomize
from tests.e2e.tools import run
from tests.manifests import ROOT, SEED, dump, env_of, legacy, load, main_of, pod_of

VOLUMES = [
    {"name": "key", "secret": {"secretName": "demo-ssh"}},
    {"name": "hosts", "configMap": {"name": "demo-config"}},
]
MPIJOB = legacy("MPIJob", pod={"volumes": VOLUMES}, Launcher=1, Worker=1)


@pytest.fixture
def app(folder):
    def write(*documents, more=""):
        base = {"base/kustomization.yaml": "{resources: [all.yaml], nameSuffix: -s}", "base/all.yaml": dump(*documents)}
        return folder({**base, "kustomization.yaml": f"resources: [base]\nnamePrefix: p-\n{more}"})

    return write


@pytest.fixture(params=["plugin", "transformer"])
def rendered(request, app):
    def render(*documents):
        if request.param == "plugin":
            return argocd(app(*documents), TRAINRENDER_SSH_SEED=SEED)
        root = app(*documents, more="transformers: [render.yaml]\nconfigurations: [configurations.yaml]")
        shutil.copy(ROOT / "examples/kustomize/trainrender/render.yaml", root)
        shutil.copy(ROOT / "integrations/kustomize/configurations.yaml", root)
        return kustomize(root)

    return render


def mounted(run):
    key, hosts = pod_of(load(run.stdout), "launcher")["volumes"][:2]
    return key["secret"]["secretName"], hosts["configMap"]["name"]


def test_the_operators_objects_become_ours(rendered):
    assert mounted(rendered(MPIJOB)) == ("p-demo-s-mpi-ssh-auth", "p-demo-s-mpi-hostfile")


def test_the_users_own_secret_stays_theirs(rendered):
    own = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "demo-ssh", "namespace": "ml"}}
    assert mounted(rendered(MPIJOB, own)) == ("p-demo-ssh-s", "p-demo-s-mpi-hostfile")


def test_an_old_host_name_gets_its_warning(rendered):
    job = legacy("PyTorchJob", container={"args": ["--store=demo-master-0"]}, Master=1)
    assert "demo-master-0 was the operator's name for a pod" in rendered(job).stderr


def test_the_rendezvous_host_is_the_jobs_own(rendered):
    job = legacy("PyTorchJob", {"elasticPolicy": {"rdzvHost": "demo-worker-0"}}, Worker=2)
    assert env_of(main_of(load(rendered(job).stdout), "head"))["PET_RDZV_ENDPOINT"].startswith("p-demo-s-head-0-0")


def test_a_pipe_gets_a_note_whose_fix_works(app):
    built = kustomize(app(MPIJOB)).stdout
    noted = run("trainrender", "render", "--ssh-keys=external", "--strict", stdin=built, env=environment()).stderr
    assert "write p-demo-s-ssh, or run trainrender as a transformer [renamed-job]" in noted
    assert "write p-demo-s-config," in noted
    fixed = built.replace("demo-ssh", "p-demo-s-ssh").replace("demo-config", "p-demo-s-config")
    done = run("trainrender", "render", "--ssh-keys=external", stdin=fixed, env=environment())
    assert mounted(done) == ("p-demo-s-mpi-ssh-auth", "p-demo-s-mpi-hostfile")
