"""Warn of the annotations and labels that make Argo CD, Helm or Flux delete a running job and create it again."""

from trainrender.documents import Object
from trainrender.plan.plan import Plan

_SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
_ARGO_HOOK = "argocd.argoproj.io/hook"
_HELM_HOOK = "helm.sh/hook"
_FLUX = "kustomize.toolkit.fluxcd.io/"

_SYNC_PHASES = {"PreSync", "Sync", "PostSync", "SyncFail"}
_INSTALL = {"pre-install", "post-install"}
_UPGRADE = {"pre-upgrade", "post-upgrade"}
_ROLLBACK = {"pre-rollback", "post-rollback"}
_DELETE_POLICIES = {  # Helm's word for each, and Argo CD's
    "before-hook-creation": "BeforeHookCreation",
    "hook-succeeded": "HookSucceeded",
    "hook-failed": "HookFailed",
}
_FIX = "remove it; with trainrender/name-hash, a job starts anew only when it is edited"


def check(plan: Plan) -> None:
    """Check the JobSet's own metadata, which is all that these tools read."""
    annotations = plan.jobset["metadata"]["annotations"]
    if "Force=true" in _listed(annotations, _SYNC_OPTIONS):
        message = "with Force=true, Argo CD restarts the training whenever it syncs the JobSet"
        plan.add_jobset_finding("argocd-force", ("metadata", "annotations", _SYNC_OPTIONS), message, _FIX)
    _check_hooks(plan, annotations)
    _check_flux(plan)


def _check_hooks(plan: Plan, annotations: Object) -> None:
    if _listed(annotations, _ARGO_HOOK) == {"Skip"}:
        return
    if harm := _harm_under_helm(annotations):
        plan.add_jobset_finding("helm-hook", ("metadata", "annotations", _HELM_HOOK), harm, _FIX)
    elif key := _recreated_argo_hook(annotations):
        message = "Argo CD deletes such a hook and creates it again at each sync, so the training starts over"
        plan.add_jobset_finding("argocd-hook", ("metadata", "annotations", key), message, _FIX)


def _harm_under_helm(annotations: Object) -> str:
    """Say what Helm does to this hook, or return an empty string if it lets the job run."""
    events = {event.lower() for event in _listed(annotations, _HELM_HOOK)}
    policies = {policy.lower() for policy in _listed(annotations, f"{_HELM_HOOK}-delete-policy")}
    if events & (_INSTALL | _UPGRADE | _ROLLBACK) and "hook-succeeded" in policies:
        return "Helm doesn't wait for a JobSet, so with hook-succeeded it deletes this hook before it has trained"
    if events & (_UPGRADE | _ROLLBACK) and (not policies or "before-hook-creation" in policies):
        when = "upgrade, as Argo CD does at each sync" if events & _UPGRADE else "rollback"
        return f"Helm deletes such a hook and creates it again at each {when}, so the training starts over"
    return ""


def _recreated_argo_hook(annotations: Object) -> str:
    """Return the annotation that makes Argo CD run the job anew at each sync, or an empty string."""
    for_argo, for_helm = (_listed(annotations, f"{hook}-delete-policy") for hook in (_ARGO_HOOK, _HELM_HOOK))
    policies = {argo for helm, argo in _DELETE_POLICIES.items() if argo in for_argo or helm in for_helm}
    if policies == {"HookFailed"}:  # which takes the place of the default, BeforeHookCreation
        return ""
    if _listed(annotations, _ARGO_HOOK) & _SYNC_PHASES:
        return _ARGO_HOOK
    return _HELM_HOOK if _listed(annotations, _HELM_HOOK) & (_INSTALL | _UPGRADE) else ""


def _check_flux(plan: Plan) -> None:
    """Warn of the policy `force`, which Flux takes from labels and annotations alike, in any case of letters."""
    policies = {
        (key.removeprefix(_FLUX), value.lower()): ("metadata", field, key)
        for field in ("labels", "annotations")
        for key, value in plan.jobset["metadata"].get(field, {}).items()
        if key.startswith(_FLUX)
    }
    is_left_alone = policies.keys() & {("ssa", "ifnotpresent"), ("ssa", "ignore"), ("reconcile", "disabled")}
    if (path := policies.get(("force", "enabled"))) and not is_left_alone:
        message = "when the cluster refuses an apply, Flux deletes the JobSet and the training starts over"
        plan.add_jobset_finding("flux-force", path, message, _FIX)


def _listed(annotations: Object, key: str) -> set[str]:
    """Return the comma-separated words of an annotation."""
    return {word.strip() for word in annotations.get(key, "").split(",")} - {""}
