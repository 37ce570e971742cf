"""Refuse the labels and annotations that the API server would refuse."""

from trainrender.kube.admission.faults import Faults
from trainrender.plan.plan import Plan


def check(plan: Plan) -> None:
    """Check the JobSet's own metadata."""
    faults = Faults()
    faults.check_metadata(plan.jobset["metadata"], ("metadata",))
    for fault in faults:
        plan.add_jobset_finding(*fault)
