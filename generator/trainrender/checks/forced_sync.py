"""Warn of an annotation that makes Argo CD recreate a running job."""

from trainrender.plan.plan import Plan

_SYNC_OPTIONS = "argocd.argoproj.io/sync-options"


def check(plan: Plan) -> None:
    """Check the JobSet's sync options."""
    if "Force=true" in plan.jobset["metadata"]["annotations"].get(_SYNC_OPTIONS, ""):
        message = "with Force=true, Argo CD restarts the training whenever it syncs the JobSet"
        fix = "use trainrender/name-hash instead"
        plan.add_jobset_finding("argocd-force", ("metadata", "annotations", _SYNC_OPTIONS), message, fix)
