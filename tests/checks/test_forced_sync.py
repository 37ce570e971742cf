"""The annotations and labels that make a deploy tool start a running job over."""

import pytest

from tests.manifests import attempt, codes, dump, legacy, runtime, trainjob
from tests.repositories import locked_config

OPTIONS, ARGO, HELM = "argocd.argoproj.io/sync-options", "argocd.argoproj.io/hook", "helm.sh/hook"
ARGO_POLICY, HELM_POLICY = f"{ARGO}-delete-policy", f"{HELM}-delete-policy"
FORCE, SSA, RECONCILE = (f"kustomize.toolkit.fluxcd.io/{policy}" for policy in ("force", "ssa", "reconcile"))


def jobs(**metadata):
    old = legacy("PyTorchJob", Master=1)
    return trainjob("torch-distributed", metadata), old | {"metadata": old["metadata"] | metadata}


@pytest.mark.parametrize(
    ("field", "entries", "code"),
    [
        ("annotations", {OPTIONS: "Replace=true, Force=true"}, "argocd-force"),
        *(("annotations", {ARGO: phase}, "argocd-hook") for phase in ("PreSync", "Sync", "PostSync", "SyncFail")),
        ("annotations", {ARGO: "Skip, PostSync"}, "argocd-hook"),
        ("annotations", {ARGO: "Sync", ARGO_POLICY: "HookSucceeded"}, "argocd-hook"),
        ("annotations", {ARGO: "Sync", ARGO_POLICY: "HookFailed", HELM_POLICY: "before-hook-creation"}, "argocd-hook"),
        ("annotations", {HELM: "post-install"}, "argocd-hook"),
        ("annotations", {HELM: "post-install,post-upgrade"}, "helm-hook"),
        ("annotations", {HELM: "Pre-Rollback"}, "helm-hook"),
        ("annotations", {HELM: "pre-install", HELM_POLICY: "hook-succeeded"}, "helm-hook"),
        ("annotations", {FORCE: "enabled"}, "flux-force"),
        ("annotations", {FORCE: "Enabled", SSA: "Merge"}, "flux-force"),
        ("labels", {FORCE: "enabled"}, "flux-force"),
    ],
)
def test_the_warning_is_on_the_key_and_names_the_name_hash(field, entries, code):
    for job in jobs(**{field: entries}):
        (found,) = attempt(job).findings
        assert (found.code, found.severity) == (code, "warning")
        assert found.path.startswith(f"metadata.{field}")
        assert next(iter(entries)) in found.path
        assert "trainrender/name-hash" in found.fix


@pytest.mark.parametrize(
    "metadata",
    [
        {"annotations": {"argocd.argoproj.io/sync-wave": "1"}},
        {"annotations": {OPTIONS: "Replace=true,Force=false"}},
        {"annotations": {ARGO: "Skip"}},
        {"annotations": {ARGO: "Skip", HELM: "post-upgrade"}},
        {"annotations": {ARGO: "PostDelete"}},
        {"annotations": {ARGO: "Sync", ARGO_POLICY: "HookFailed"}},
        {"annotations": {ARGO_POLICY: "BeforeHookCreation"}},
        {"annotations": {HELM: "test,pre-delete", HELM_POLICY: "before-hook-creation"}},
        {"annotations": {HELM: "post-upgrade", HELM_POLICY: "hook-failed"}},
        {"annotations": {FORCE: "disabled"}},
        {"annotations": {FORCE: "enabled", SSA: "IfNotPresent"}},
        {"annotations": {FORCE: "enabled"}, "labels": {RECONCILE: "disabled"}},
        {"labels": {ARGO: "Sync", HELM: "post-upgrade"}},
    ],
)
def test_what_lets_the_job_run_gets_no_warning(metadata):
    assert [codes(job) for job in jobs(**metadata)] == [[], []]


def test_a_runtime_that_sets_it_is_blamed():
    hooked = runtime()
    hooked["spec"]["template"]["metadata"] = {"annotations": {ARGO: "Sync"}}
    (found,) = attempt(hooked, trainjob()).findings
    assert (found.code, found.kind) == ("argocd-hook", "ClusterTrainingRuntime")


@pytest.mark.parametrize(("hook", "code"), [("post-install", 0), ("post-upgrade", 1)])
def test_under_helm_an_install_hook_runs_once(hook, code, cli):
    assert cli("helm", "--strict", stdin=dump(jobs(annotations={HELM: hook})[0])).code == code


def test_a_label_that_a_locked_job_gets_in_place_is_checked(cli, folder):
    folder({"trainrender.yaml": locked_config(), "runtime.yaml": dump(runtime()), "jobs/a.yaml": dump(trainjob())})
    assert cli("build", "--strict").code == 0
    folder({"jobs/a.yaml": dump(trainjob(metadata={"labels": {FORCE: "enabled"}}))})
    assert "[flux-force]" in cli("build").err
