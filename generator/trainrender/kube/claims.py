"""Read what the input's ResourceClaims and ResourceClaimTemplates ask for.

They pass through unvalidated, so whatever can't be read counts as not known.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from trainrender.documents import Document, Object, dig

_GROUP = "resource.k8s.io"
_CLAIM, _TEMPLATE = "ResourceClaim", "ResourceClaimTemplate"
_MOST_REQUESTS, _MOST_CHOICES = 32, 8  # the API server refuses more


class Choice(NamedTuple):
    """A Choice is one way to meet a request."""

    device_class: str
    units: int  # 0 if only the scheduler knows


Requests = Mapping[str, tuple[Choice, ...]]  # by name
_Key = tuple[str, str, str]  # kind, namespace and name


class Claims:
    """Claims finds the requests behind a pod's resourceClaims."""

    def __init__(self, documents: Sequence[Document], default_namespace: str) -> None:
        current: dict[_Key, Requests] = {}
        former: dict[_Key, Requests] = {}  # kustomize renames a claim, but not a job's reference to it
        for document in documents:
            if document.kind in (_CLAIM, _TEMPLATE) and document.group == _GROUP:
                scope, requests = (document.kind, document.namespace or default_namespace), _read(document)
                _add(current, (*scope, document.name), requests)
                for name in document.former_names:
                    _add(former, (*scope, name), requests)
        self._requests = former | current

    def requests(self, claim: Object, namespace: str) -> Requests:
        """Return the requests of an entry of a pod's resourceClaims, or none if they are not known."""
        shared = claim.get("resourceClaimName")
        kind, name = (_CLAIM, shared) if shared else (_TEMPLATE, claim.get("resourceClaimTemplateName", ""))
        return self._requests.get((kind, namespace, name), self._requests.get((kind, "", name), {}))

    def named_by(self, entries: Sequence[Object], pod: Object, namespace: str) -> Iterator[tuple[Choice, ...]]:
        """Yield the choices of each request that a container's `resources.claims` give it, once."""
        wanted = {(entry["name"], entry.get("request", "")) for entry in entries}
        for claim in pod.get("resourceClaims", ()):
            for name, choices in self.requests(claim, namespace).items():
                if (claim["name"], "") in wanted or (claim["name"], name) in wanted:
                    yield choices


def _add(index: dict[_Key, Requests], key: _Key, requests: Requests) -> None:
    """Enter a claim. Of two with one name that differ, nobody knows which the cluster will have."""
    if index.setdefault(key, requests) != requests:
        index[key] = {}


def _read(document: Document) -> Requests:
    spec = dig(document.data, "spec", "spec") if document.kind == _TEMPLATE else document.data.get("spec")
    requests = _entries(dig(spec, "devices", "requests"), _MOST_REQUESTS)
    return {str(dig(request, "name")): _choices(request) for request in requests}


def _choices(request: Any) -> tuple[Choice, ...]:
    alternatives = _entries(dig(request, "firstAvailable"), _MOST_CHOICES)
    # Before v1beta2, the fields of `exactly` stood on the request itself.
    return tuple(map(_choice, alternatives or [dig(request, "exactly") or request]))


def _choice(fields: Any) -> Choice:
    device_class, count = dig(fields, "deviceClassName"), dig(fields, "count")
    count = 1 if count is None else count
    is_exact = dig(fields, "allocationMode") in (None, "", "ExactCount") and type(count) in (int, float)
    is_certain = is_exact and 0 < count < 2**63 and count == int(count)
    return Choice(device_class if isinstance(device_class, str) else "", int(count) if is_certain else 0)


def _entries(value: Any, most: int) -> list[Any]:
    return value if isinstance(value, list) and len(value) <= most else []
