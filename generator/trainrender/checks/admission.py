"""Refuse what the API server, JobSet's webhook or the Job controller would refuse."""

from trainrender.kube.admission.jobset import admit
from trainrender.plan.plan import Plan


def check(plan: Plan) -> None:
    """Add an error for each fault, unless an earlier check has refused that field or --allow-field lets it through."""
    already_refused = set(plan.refused_fields)
    for fault in admit(plan.jobset, len(plan.name) - len(plan.written_name)):
        is_allowed = fault.code == "not-supported" and fault.path[-1] in plan.options.allow_fields
        if not is_allowed and already_refused.isdisjoint((fault.path, fault.rival)):
            plan.add_jobset_finding(*fault)
            plan.refused_fields.add(fault.path)
