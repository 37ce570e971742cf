"""Compare rendered objects with recorded ones by meaning, not by spelling."""

import base64
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import yaml

KINDS = {"JobSet", "ConfigMap", "Secret", "PodGroup"}

# Writing one of these or leaving it out gives the same object in a cluster.
DEFAULTS: dict[str, list[Any]] = {
    "replicas": [1], "groupName": ["default"], "suspend": [False], "protocol": ["TCP"],
    "restartStrategy": ["Recreate"], "maxRestarts": [0], "divisor": ["0"], "value": [""], "containerName": [""],
    "completionMode": ["Indexed"], "restartPolicy": ["OnFailure"],
    "name": [f"failurePolicyRule{index}" for index in range(8)],
    "readOnly": [False], "env": [{}], "resources": [{}], "metadata": [{}], "minResources": [{}],
    "retentionPolicy": [{"whenDeleted": "Delete"}], "status": [{}], "creationTimestamp": [None],
    "successPolicy": [{"operator": "All"}], "startupPolicy": [{"startupPolicyOrder": "AnyOrder"}],
    "enableDNSHostnames": [True], "publishNotReadyAddresses": [True], "network": [{}],
}  # fmt: skip
# Lists whose order means nothing.
UNORDERED = {"containers", "volumes", "volumeMounts", "ports", "imagePullSecrets", "schedulingGates", "claims"}
QUANTITY_MAPS = {"limits", "requests", "minResources"}
UNITS = {"": 1, "m": Fraction(1, 1000), "k": 1000}
UNITS |= {unit: 1000**power for power, unit in enumerate("MGTPE", 2)}
UNITS |= {f"{unit}i": 1024**power for power, unit in enumerate("KMGTPE", 1)}


def quantity(value: Any) -> Any:
    """1Gi and 1024Mi are equal. A float stays unequal to both, as the JobSet CRD refuses it."""
    match = re.fullmatch(r"([0-9.]+)([A-Za-z]*)", str(value))
    if isinstance(value, float) or not match or match[2] not in UNITS:
        return value
    return str(Fraction(match[1]) * UNITS[match[2]])


def environment(entries: list[dict[str, Any]]) -> dict[str, Any]:
    """Order matters only for $(NAME), which sees earlier entries. PRTE_MCA_* is our own addition."""
    seen: dict[str, Any] = {}
    for entry in entries:
        name, references = entry["name"], re.findall(r"\$\((\w+)\)", str(entry.get("value", "")))
        if not name.startswith("PRTE_MCA_"):
            key = f"{name} (repeated)" if name in seen else name
            seen[key] = {**normal(entry), "expands": [r for r in references if r in seen]}
    return seen


def normal(value: Any, key: str = "") -> Any:
    """One spelling for all the ways to write the same object."""
    if key == "env":
        return environment(value)
    if key in QUANTITY_MAPS:
        return {name: amount if name == "storage" else quantity(amount) for name, amount in value.items()}
    if isinstance(value, dict):
        pairs = ((k, normal(v, k)) for k, v in value.items())
        return {k: v for k, v in pairs if v not in DEFAULTS.get(k, ())}
    if isinstance(value, list):
        items = [normal(item) for item in value]
        if key in UNORDERED:
            items.sort(key=lambda item: (item.get("name", ""), yaml.safe_dump(item)))
        return items
    return value


def differences(want: Any, got: Any, path: str) -> Iterator[str]:
    if isinstance(want, dict) and isinstance(got, dict):
        for key in sorted(want.keys() | got.keys(), key=str):
            yield from differences(want.get(key, "<absent>"), got.get(key, "<absent>"), f"{path}.{key}")
    elif isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
        for index, pair in enumerate(zip(want, got, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif want != got or type(want) is not type(got):
        yield f"{path}: want {want!r:.300}, got {got!r:.300}"


def left_to_the_webhook(spec: dict[str, Any]) -> Iterator[str]:
    """Fields that JobSet fills in at creation only. Without them, a second apply is refused."""
    jobs = [replicated["template"]["spec"] for replicated in spec["replicatedJobs"]]
    claims = spec.get("volumeClaimPolicies", [])
    holders = {
        "completionMode": jobs,
        "restartPolicy": [job["template"]["spec"] for job in jobs],
        "name": spec.get("failurePolicy", {}).get("rules", []),
        "retentionPolicy": claims,
        "status": [template for policy in claims for template in policy["templates"]],
    }
    yield from (field for field, objects in holders.items() if any(field not in o for o in objects))


def with_bare_launcher(config_map: dict[str, Any]) -> dict[str, Any]:
    """A hostfile may name the launcher by its address, as Trainer does, or by its hostname."""
    data = dict(config_map.get("data", {}))
    if "hostfile" in data:
        data["hostfile"] = re.sub(r"(-launcher-\d+-\d+)\.\S+", r"\1", data["hostfile"])
    return {**config_map, "data": data}


def compare_object(want: dict[str, Any], got: dict[str, Any], name: str) -> Iterator[str]:
    """Top-level labels and annotations may be a superset; key material is checked for its form."""
    want, got = dict(want), dict(got)
    want_meta, got_meta = want.pop("metadata"), dict(got.pop("metadata"))
    for field in ("labels", "annotations"):
        found = got_meta.pop(field, None) or {}
        got_meta[field] = {k: v for k, v in found.items() if k in want_meta.get(field, {})}
    yield from differences({"labels": {}, "annotations": {}, **want_meta}, got_meta, f"{name}.metadata")
    if "volcano.sh" in want["apiVersion"] and "minResources" not in got["spec"]:
        want["spec"] = {k: v for k, v in want["spec"].items() if k != "minResources"}  # it would stay booked
    if want["kind"] == "ConfigMap":
        want, got = with_bare_launcher(want), with_bare_launcher(got)
    if want["kind"] == "Secret":
        patterns, data = want.pop("data"), got.pop("data", {})
        yield from differences(sorted(patterns), sorted(data), f"{name}.data keys")
        for key in patterns.keys() & data.keys():
            if not re.match(patterns[key], base64.b64decode(data[key]).decode()):
                yield f"{name}.data.{key}: does not match {patterns[key]!r}"
    yield from differences(normal(want), normal(got), name)


def compare(want: list[dict[str, Any]], got: list[dict[str, Any]]) -> Iterator[str]:
    def by_name(objects: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
        return {f"{o['kind']}/{o['metadata']['name']}": o for o in objects if o and o["kind"] in KINDS}

    wanted, found = by_name(want), by_name(got)
    yield from differences(sorted(wanted), sorted(found), "objects")
    for name in wanted.keys() & found.keys():
        yield from compare_object(wanted[name], found[name], name)
