"""Read what a pod's node selector and its required node affinity demand of a node's labels."""

from trainrender.documents import Object, dig

HOSTNAME = "kubernetes.io/hostname"


def allowed_values(pod: Object, *labels: str) -> set[str]:
    """Return the values that the pod's node may have for these labels. There are none if the pod leaves that open."""
    selector = pod.get("nodeSelector", {})
    if selected := {selector[label] for label in labels if label in selector}:
        return selected
    by_term = [_listed(term, labels) for term in _required_terms(pod)]
    return set[str]().union(*by_term) if all(by_term) else set()


def only_value(pod: Object, label: str) -> str:
    """Return the one value that the pod's node must have for this label, or an empty string."""
    values = allowed_values(pod, label)
    return values.pop() if len(values) == 1 else ""


def _required_terms(pod: Object) -> list[Object]:
    required = dig(pod, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution") or {}
    return list(required.get("nodeSelectorTerms", ()))


def _listed(term: Object, labels: tuple[str, ...]) -> set[str]:
    rules = (rule for rule in term.get("matchExpressions", ()) if rule.get("key") in labels)
    return {value for rule in rules if rule.get("operator") == "In" for value in rule.get("values", ())}
