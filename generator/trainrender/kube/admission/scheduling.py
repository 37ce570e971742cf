"""Apply the API server's rules for where a pod may run."""

from trainrender.documents import Object
from trainrender.findings import FieldPath
from trainrender.kube import names
from trainrender.kube.admission.faults import Faults

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def check_scheduling(pod: Object, path: FieldPath, faults: Faults) -> None:
    """Check a pod's node selector, tolerations, gates, spread constraints and affinity."""
    if "nodeSelector" in pod:
        faults.check_labels(pod["nodeSelector"], (*path, "nodeSelector"))
    for index, toleration in enumerate(pod.get("tolerations", ())):
        _check_toleration(toleration, (*path, "tolerations", index), faults)
    if pod.get("nodeName") and "schedulingGates" in pod:
        faults.add("conflicting-fields", (*path, "nodeName"), "can't be set beside schedulingGates")
    for index, gate in enumerate(pod.get("schedulingGates", ())):
        faults.check_name(names.qualified_name(gate["name"]), path, "schedulingGates", index, "name")
    for index, constraint in enumerate(pod.get("topologySpreadConstraints", ())):
        _check_spread(constraint, (*path, "topologySpreadConstraints", index), faults)
    for kind, affinity in pod.get("affinity", {}).items():
        if kind == "nodeAffinity":
            _check_node_affinity(affinity, (*path, "affinity", kind), faults)
        elif kind in ("podAffinity", "podAntiAffinity"):
            _check_pod_affinity(affinity, (*path, "affinity", kind), faults)


def _check_toleration(toleration: Object, path: FieldPath, faults: Faults) -> None:
    operator, value = toleration.get("operator", "Equal"), toleration.get("value", "")
    if toleration.get("key"):
        faults.check_name(names.qualified_name(toleration["key"]), path, "key")
    elif operator != "Exists":
        faults.add("missing-field", path, "a toleration with no key needs operator: Exists")
    if operator in ("Gt", "Lt"):
        fix = "for a cluster that has it, pass --allow-field operator"
        faults.add("not-supported", (*path, "operator"), f"Kubernetes 1.34 has no toleration operator {operator}", fix)
    elif operator == "Exists" and value:
        faults.add("conflicting-fields", (*path, "value"), "Exists takes no value", "remove it, or use operator: Equal")
    else:
        faults.check_name(names.label_value(value), path, "value")
    if "tolerationSeconds" in toleration and toleration.get("effect") != "NoExecute":
        faults.add("conflicting-fields", (*path, "tolerationSeconds"), "needs effect: NoExecute")


def _check_spread(constraint: Object, path: FieldPath, faults: Faults) -> None:
    faults.check_range(constraint, path, "maxSkew", "minDomains", least=1)
    faults.require(constraint, path, "topologyKey")
    faults.check_selector(constraint.get("labelSelector", {}), (*path, "labelSelector"))
    if "minDomains" in constraint and constraint["whenUnsatisfiable"] != "DoNotSchedule":
        faults.add("conflicting-fields", (*path, "minDomains"), "needs whenUnsatisfiable: DoNotSchedule")
    _check_label_keys(constraint, path, faults)


def _check_node_affinity(affinity: Object, path: FieldPath, faults: Faults) -> None:
    if _REQUIRED in affinity:
        faults.require(affinity[_REQUIRED], (*path, _REQUIRED), "nodeSelectorTerms")
        for index, term in enumerate(affinity[_REQUIRED].get("nodeSelectorTerms", ())):
            _check_node_term(term, (*path, _REQUIRED, "nodeSelectorTerms", index), faults, required=True)
    for index, weighted in enumerate(affinity.get(_PREFERRED, ())):
        faults.check_range(weighted, (*path, _PREFERRED, index), "weight", least=1, most=100)
        _check_node_term(weighted["preference"], (*path, _PREFERRED, index, "preference"), faults, required=False)


def _check_node_term(term: Object, path: FieldPath, faults: Faults, required: bool) -> None:
    for index, rule in enumerate(term.get("matchExpressions", ())):
        faults.check_requirement(rule, (*path, "matchExpressions", index), label_values=required)
    for index, rule in enumerate(term.get("matchFields", ())):
        at = (*path, "matchFields", index)
        faults.check_enum(rule["key"], ("metadata.name",), at, "key")
        faults.check_enum(rule["operator"], ("In", "NotIn"), at, "operator")
        if len(rule.get("values", ())) != 1:
            faults.add("invalid-value", (*at, "values"), "matchFields takes exactly one value")
        else:
            faults.check_name(names.dns_subdomain(rule["values"][0]), at, "values", 0)


def _check_pod_affinity(affinity: Object, path: FieldPath, faults: Faults) -> None:
    terms = [(term, (*path, _REQUIRED, index)) for index, term in enumerate(affinity.get(_REQUIRED, ()))]
    for index, weighted in enumerate(affinity.get(_PREFERRED, ())):
        faults.check_range(weighted, (*path, _PREFERRED, index), "weight", least=1, most=100)
        terms.append((weighted["podAffinityTerm"], (*path, _PREFERRED, index, "podAffinityTerm")))
    for term, at in terms:
        faults.check_name(names.qualified_name(term["topologyKey"]), at, "topologyKey")
        for field in ("labelSelector", "namespaceSelector"):
            faults.check_selector(term.get(field, {}), (*at, field))
        for index, namespace in enumerate(term.get("namespaces", ())):
            faults.check_name(names.dns_label(namespace), at, "namespaces", index)
        _check_label_keys(term, at, faults)


def _check_label_keys(term: Object, path: FieldPath, faults: Faults) -> None:
    for field in filter(term.get, ("matchLabelKeys", "mismatchLabelKeys")):
        if "labelSelector" not in term:
            faults.add("missing-field", (*path, field), "needs a labelSelector beside it")
        for index, key in enumerate(term[field]):
            faults.check_name(names.qualified_name(key), path, field, index)
