"""Name what JobSet's webhook fills in when a JobSet is created, and only then."""

from collections.abc import Mapping

from trainrender.documents import Object

JOBSET_DEFAULTS: Mapping[str, Object] = {
    "successPolicy": {"operator": "All"},
    "startupPolicy": {"startupPolicyOrder": "AnyOrder"},
    "network": {"enableDNSHostnames": True, "publishNotReadyAddresses": True},
}
